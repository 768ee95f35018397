#include "analysis/causes/findings.h"

#include "analysis/basics/statistics.h"
#include "analysis/causes/shared_engine.h"
#include "analysis/causes/thresholds.h"
#include "analysis/causes/unexplained.h"

namespace stallscope {
namespace {

struct Fix {
  uint32_t stream = 0;
  CauseKind kind = CauseKind::kUnknown;
  CauseDetail detail = CauseDetail::kNone;
  ProcessId process = kNone<ProcessId>;
  ActivityName activity;
  std::string function;
  std::string call;
  std::string holder;  // The cgroup, or whoever took a core.
  bool is_under_lock = false;
  bool is_open = false;
  bool is_queued = false;  // Behind another request.
  bool is_put_aside = false;

  auto operator<=>(const Fix&) const = default;
};

// One loop often draws all of a program's windows, so they share their findings.
uint32_t FirstWindowOf(const Frames& frames, uint32_t stream) {
  const auto key = [](const FrameStream& each) { return std::pair(each.source, each.process); };
  if (frames.streams[stream].source != FrameStream::Source::kSwaps) return stream;
  return std::ranges::find(frames.streams, key(frames.streams[stream]), key) - frames.streams.begin();
}

// Other programs' frames do not hide the target's, nor do tasks count as frames.
uint32_t FirstOfItsStanding(const Frames& frames, uint32_t stream) {
  const auto key = [](const FrameStream& each) {
    return std::tuple(each.unit, each.is_target, each.is_in_front);
  };
  return std::ranges::find(frames.streams, key(frames.streams[stream]), key) - frames.streams.begin();
}

Fix FixFor(const Trace& trace, const Frames& frames, const Frame& frame, const Cause& cause) {
  using enum CauseKind;
  if (IsUnexplained(cause) && !frame.is_open) return {FirstOfItsStanding(frames, frame.stream)};
  Fix fix{FirstWindowOf(frames, frame.stream), cause.kind, cause.detail};
  fix.is_open = frame.is_open;
  // Whatever these strike is chance.
  if (cause.detail == CauseDetail::kRecording || cause.detail == CauseDetail::kSlowerCore ||
      cause.detail == CauseDetail::kStolenTime)
    return fix;
  fix.is_queued = cause.request.ahead.has_value();
  fix.is_put_aside = cause.longest.evidence == Evidence::kPutAside;
  if (cause.detail == CauseDetail::kPlatform) {
    fix.holder = std::to_string(static_cast<int>(cause.fault));
    return fix;
  }
  if (cause.kind == kThrottled || cause.kind == kStopped) {
    // Without the sender's pid: each `kill` has another.
    fix.holder =
        cause.object().substr(0, cause.kind == kStopped ? cause.object().rfind(" (") : std::string::npos);
    return fix;
  }
  // It holds up all the others, in whichever collective comes next.
  if (cause.awaited_rank != kNone<ShareId>)
    return {.kind = cause.kind,
            .process = trace.ProcessOf(cause.thread, frame.range.end),
            .holder = cause.object()};
  if (cause.taken_core != kNoCpu) {
    fix.holder = trace.ThreadName(cause.thread, frame.range.end);
    return fix;
  }
  fix.activity = cause.activity;
  // The many processes of one build or server are one cause.
  if (cause.kind == kContention || cause.kind == kInversion) return fix;
  if (cause.request.kind == Whereabouts::Kind::kAtClient) return {.stream = fix.stream, .kind = kIo};
  fix.holder = cause.request.peer;
  if (const ProcessId sharer = SharerOfEngine(trace.gpu, cause); sharer != kNone<ProcessId>)
    fix.holder = trace.ProcessName(sharer);
  fix.process = trace.ProcessOf(cause.thread, frame.range.end);
  // A server's workers are alike, whichever thread or process each is.
  if (cause.unit == Unit::kRequest && fix.process == cause.program) fix.process = kNone<ProcessId>;
  fix.is_under_lock = cause.waiter && cause.waiter->is_on_lock;
  // A wait that is found by the waiter alone goes by the waiter's place.
  const code::Place& place =
      cause.place().empty() && cause.waiter ? cause.waiter->where.place : cause.place();
  fix.function = place.function + place.source;
  // Running time goes by its function alone: chance decides whether one call has most of it.
  if (cause.ran.place.function.empty()) fix.call = place.call.substr(0, place.call.find("+0x"));
  return fix;
}

// Late frames, by their places in the explanation.
struct Share {
  Duration excess = 0;
  std::vector<size_t> late;
};

class Grouper {
 public:
  Grouper(const Trace& trace, const Frames& frames, const std::vector<LateFrame>& late_frames)
      : frames_(frames), late_frames_(late_frames) {
    for (const LateFrame& late : late_frames)
      fixes_.push_back(FixFor(trace, frames, frames.all[late.frame], late.causes.front()));
  }

  std::vector<Finding> Group() {
    std::map<std::pair<uint32_t, uint32_t>, std::vector<size_t>> slowed;
    for (size_t index = 0; index < late_frames_.size(); ++index) {
      const Frame& frame = FrameOf(index);
      if (frame.is_slowed()) slowed[{frame.stream, frame.slowdown}].push_back(index);
      if (!frame.is_slowed()) Add(index, fixes_[index]);
    }
    for (const auto& [key, late] : slowed)
      AddSlowdown(frames_.streams[key.first].slowdowns[key.second], late);
    std::vector<Finding> findings;
    for (auto& [fix, finding] : by_fix_) {
      std::ranges::sort(finding.late);
      std::ranges::stable_sort(finding.late, std::greater(),
                               [&](size_t index) { return late_frames_[index].causes.front().excess; });
      if (!finding.slowdowns.empty()) PutTypicalFirst(fix, finding);
      findings.push_back(std::move(finding));
    }
    std::ranges::stable_sort(findings, std::greater(), [&](const Finding& finding) {
      const Frame& frame = FrameOf(finding.late.front());
      const FrameStream& stream = frames_.streams[frame.stream];
      const bool is_stuck = frame.is_hang() || (frame.is_open && stream.unit == Unit::kStall);
      return std::tuple(stream.is_target, stream.is_in_front, is_stuck, finding.excess);
    });
    return findings;
  }

 private:
  const Frame& FrameOf(size_t index) const { return frames_.all[late_frames_[index].frame]; }

  void Add(size_t index, const Fix& fix) {
    Finding& finding = by_fix_[fix];
    finding.excess = CappedSum(finding.excess, late_frames_[index].excess);
    finding.late.push_back(index);
  }

  // Where little grows in each frame, chance decides some first causes. Only a hitch on top keeps its own.
  void AddSlowdown(const Slowdown& slowdown, const std::vector<size_t>& late) {
    const bool all_stand_out =
        std::ranges::all_of(late, [&](size_t index) { return FrameOf(index).stands_out; });
    const auto is_hitch = [&](size_t index) {
      return !all_stand_out && FrameOf(index).stands_out &&
             FrameOf(index).range.length() > threshold::kOverrunFactor * slowdown.during;
    };
    std::map<Fix, Share> shares;
    Duration total = 0;
    for (const size_t index : late) {
      if (is_hitch(index)) continue;
      Share& share = shares[fixes_[index]];
      share.excess = CappedSum(share.excess, late_frames_[index].excess);
      share.late.push_back(index);
      total = CappedSum(total, late_frames_[index].excess);
    }
    const auto largest = [&] {
      return std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second.excess; });
    };
    const Fix fix = shares.extract(largest()).key();
    for (const size_t index : late) Add(index, is_hitch(index) ? fixes_[index] : fix);
    Finding& finding = by_fix_[fix];
    // Windows that one loop draws slow down together.
    if (std::ranges::none_of(finding.slowdowns,
                             [&](const Slowdown& other) { return other.range.Overlaps(slowdown.range); }))
      finding.slowdowns.push_back(slowdown);
    if (shares.empty()) return;
    const Share& next = largest()->second;
    if (next.excess >= Scaled(total, threshold::kOtherCauseOfSlowdown) && next.late.size() > 1 &&
        (!finding.others || next.late.size() > finding.others->second))
      finding.others = {next.late[next.late.size() / 2], next.late.size()};
  }

  void PutTypicalFirst(const Fix& fix, Finding& finding) const {
    std::ranges::sort(finding.slowdowns, {}, [](const Slowdown& slowdown) { return slowdown.range.start; });
    std::vector<size_t> alike;
    std::ranges::copy_if(finding.late, std::back_inserter(alike),
                         [&](size_t index) { return FrameOf(index).is_slowed() && fixes_[index] == fix; });
    const auto typical = std::ranges::find(finding.late, alike[alike.size() / 2]);
    std::rotate(finding.late.begin(), typical, typical + 1);
  }

  const Frames& frames_;
  const std::vector<LateFrame>& late_frames_;
  std::vector<Fix> fixes_;  // As late_frames_.
  std::map<Fix, Finding> by_fix_;
};

}  // namespace

std::vector<Finding> GroupIntoFindings(const Trace& trace, const Frames& frames,
                                       const std::vector<LateFrame>& late_frames) {
  return Grouper(trace, frames, late_frames).Group();
}

}  // namespace stallscope
