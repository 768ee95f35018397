#include "analysis/causes/findings.h"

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

  auto operator<=>(const Fix&) const = default;
};

// One loop often draws all of a program's windows, so they share their findings.
uint32_t FirstWindowOf(const Frames& frames, uint32_t stream) {
  const auto key = [](const FrameStream& each) { return std::pair(each.source, each.process); };
  if (frames.streams[stream].source != FrameStream::Source::kSwaps) return stream;
  return std::ranges::find(frames.streams, key(frames.streams[stream]), key) - frames.streams.begin();
}

Fix FixFor(const Trace& trace, const Frames& frames, const Frame& frame, const Cause& cause) {
  using enum CauseKind;
  Fix fix{FirstWindowOf(frames, frame.stream), cause.kind, cause.detail};
  // Whatever these strike is chance.
  if (cause.detail == CauseDetail::kRecording || cause.detail == CauseDetail::kSlowerCore ||
      cause.detail == CauseDetail::kStolenTime || cause.kind == kStopped)
    return fix;
  if (cause.kind == kThrottled) {
    fix.holder = cause.object();
    return fix;
  }
  if (cause.taken_core != kNoCpu) {
    fix.holder = trace.ThreadName(cause.thread, frame.range.end);
    return fix;
  }
  fix.activity = cause.activity;
  // The many processes of one build or server are one cause.
  if (cause.kind == kContention || cause.kind == kInversion) return fix;
  fix.process = trace.ProcessOf(cause.thread, frame.range.end);
  fix.is_under_lock = cause.waiter && cause.waiter->is_on_lock;
  // A wait that is found by the waiter alone goes by the waiter's place.
  const code::Place& place =
      cause.place().empty() && cause.waiter ? cause.waiter->where.place : cause.place();
  fix.function = place.function;
  // Running time goes by its function alone: chance decides whether one call has most of it.
  if (cause.ran.place.function.empty()) fix.call = place.call.substr(0, place.call.find("+0x"));
  return fix;
}

}  // namespace

std::vector<Finding> GroupIntoFindings(const Trace& trace, const Frames& frames,
                                       const std::vector<LateFrame>& late_frames) {
  std::map<Fix, Finding> by_fix;
  for (size_t index = 0; index < late_frames.size(); ++index) {
    const LateFrame& late = late_frames[index];
    Finding& finding = by_fix[FixFor(trace, frames, frames.all[late.frame], late.causes.front())];
    finding.excess = CappedSum(finding.excess, late.excess);
    finding.late.push_back(index);
  }
  std::vector<Finding> findings;
  for (auto& [fix, finding] : by_fix) {
    std::ranges::stable_sort(finding.late, std::greater(),
                             [&](size_t index) { return late_frames[index].causes.front().excess; });
    findings.push_back(std::move(finding));
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::excess);
  return findings;
}

}  // namespace stallscope
