#include "analysis/spans/lateness.h"

#include <unordered_map>

#include "analysis/basics/statistics.h"
#include "analysis/graph/flips.h"
#include "analysis/spans/pauses.h"
#include "analysis/spans/periods.h"
#include "analysis/spans/settling.h"
#include "analysis/spans/slowdowns.h"
#include "analysis/spans/sources.h"
#include "analysis/spans/unlike_steps.h"

namespace stallscope::spans {
namespace {

// Jitter is there all the time. The longer frames are a spell of trouble if four fifths of them lie in under
// half of the run, and there are too many for that to be chance.
bool AreOneSpell(const std::vector<Frame*>& frames, Duration least_excess) {
  std::vector<Time> starts;
  for (const Frame* frame : frames) {
    if (frame->range.length() - frame->typical > least_excess) starts.push_back(frame->range.start);
  }
  return std::ssize(starts) >= 3 * kFewestOnSlope &&
         Quantile(starts, 0.9) - Quantile(starts, 0.1) <
             (frames.back()->range.end - frames.front()->range.start) / 2;
}

// By how much a frame of swaps may exceed a typical one. A swap is timed in the program, and not at the
// display that evens it out, so each preemption shows.
Duration FindHarmless(const std::vector<Frame*>& frames) {
  if (frames.empty()) return 0;
  std::vector<Duration> lengths;
  std::vector<Duration> excesses;
  for (const Frame* frame : frames) {
    lengths.push_back(frame->range.length());
    excesses.push_back(frame->range.length() - frame->typical);
  }
  const Duration typical = Median(lengths);
  const bool is_paced = typical >= kFastestRefresh && Spread(excesses) < Scaled(typical, kPacedSpread) &&
                        Quantile(excesses, 0.9) < Scaled(typical, kPacedTail);
  Duration harmless =
      std::max({kFastestRefresh, Scaled(typical, kLeastExcess), is_paced ? 0 : kOrdinaryRefresh - typical});
  // Jitter is a slope: below any of its frames lie many more that were nearly as long. Hitches stand apart
  // from it.
  std::ranges::sort(excesses);
  const auto between = [&](Duration low, Duration high) {
    return std::ranges::upper_bound(excesses, high) - std::ranges::upper_bound(excesses, low);
  };
  const int64_t many =
      std::max(kFewestOnSlope, (frames.back()->range.end - frames.front()->range.start) / kSecond);
  while (harmless < kMostJitter &&
         between(harmless / 2, harmless) >= std::max(many, between(harmless, 2 * harmless)) &&
         !AreOneSpell(frames, harmless / 2))
    harmless = std::min(kMostJitter, Scaled(harmless, kStepOnSlope));
  return harmless;
}

bool MissedDeadline(const Frame& frame) {
  return frame.verdict == FrameVerdict::kNone ? frame.range.end > frame.deadline
                                              : frame.verdict != FrameVerdict::kOnTime;
}

class Judge {
 public:
  Judge(const Trace& trace, Frames& frames) : trace_(trace), frames_(frames), stacks_(trace) {
    for (const Present& present : trace.gpu.presents) {
      if (!present.is_composed() || present.flip == kNone<FlipId>) continue;
      Time& earliest = first_ready_.try_emplace(present.flip, kMaxTime).first->second;
      earliest = std::min(earliest, ReadyTimeOf(trace, present));
    }
  }

  void JudgeStream(FrameStream& stream) {
    if (stream.unit == Unit::kRequest) return JudgeRequests(frames_, stream);
    stream_ = &stream;
    if (stream.unit == Unit::kStep && stream.stands_alone && !frames_.budget)
      return JudgeUnlikeSteps(trace_, stream.process, Judged());
    is_compositor_ =
        std::ranges::any_of(Judged(), [this](const Frame* frame) { return IsComposing(*frame); });
    if (stream.source == FrameStream::Source::kSwaps) {
      Measure(Judged());
      MarkLate(std::nullopt);
      const bool exits =
          stream.process != kNone<ProcessId> && trace_.processes[stream.process].end != kNoTime;
      MarkStartUpAndShutdown(judged_, harmless_, exits);
      for (Frame* frame : judged_) frame->typical = 0;
    }
    const bool may_keep_beat = stream.source == FrameStream::Source::kZones &&
                               (stream.unit == Unit::kFrame || stream.unit == Unit::kCallback);
    if (may_keep_beat && !stream.stands_alone) AddDeadlinesOfBeat(trace_, frames_, stream);
    for (int judgings = 1; judgings <= kMostJudgings; ++judgings) {
      JudgePace(stream);
      if (judgings == kMostJudgings || !SetIdleFramesAside()) break;
    }
  }

 private:
  void JudgePace(FrameStream& stream) {
    stream.slowdowns.clear();
    const std::vector<Frame*> judged = Judged();
    for (Frame* frame : judged) frame->slowdown = Frame::kNoSlowdown;
    // Slowdowns are changes of pace, which such frames do not keep.
    const PaceStudy paces = stream.stands_alone ? PaceStudy{} : StudyPaces(trace_, stream, judged);
    stream.change = paces.change;
    std::vector<Frame*> others;
    auto next = judged.begin();
    for (const SlowStretch& stretch : paces.stretches) {
      const auto first = judged.begin() + static_cast<std::ptrdiff_t>(stretch.first);
      const auto end = judged.begin() + static_cast<std::ptrdiff_t>(stretch.end);
      Measure({first, end});
      if (!MarkSlowdown(stretch)) continue;
      others.insert(others.end(), next, first);
      next = end;
    }
    others.insert(others.end(), next, judged.end());
    Measure(std::move(others));
    stream.harmless = harmless_;
    MarkLate(frames_.budget);
  }

  // A zone holds its own work, and so is never long for want of any.
  bool SetIdleFramesAside() {
    bool has_any = false;
    for (Frame* frame : Judged()) {
      if (!frame->is_late() || frame->has_deadline() || frame->zone != kNone<ZoneId> || stream_->stands_alone)
        continue;
      const Duration pause = FindPause(trace_, stacks_, frame->thread, frame->range);
      const Duration allowed =
          frames_.budget.value_or(frame->typical + std::max(harmless_, kOrdinaryRefresh));
      if (pause == 0 || frame->range.length() - pause > allowed) continue;
      frame->status = Frame::Status::kIdle;
      frame->typical = 0;
      frame->slowdown = Frame::kNoSlowdown;
      has_any = true;
    }
    return has_any;
  }

  std::vector<Frame*> Judged() {
    std::vector<Frame*> judged;
    for (const uint32_t number : stream_->frames) {
      if (frames_.all[number].is_judged()) judged.push_back(&frames_.all[number]);
    }
    return judged;
  }

  // Takes these frames by themselves, and gives each its typical length and its spread.
  void Measure(std::vector<Frame*> frames) {
    judged_ = std::move(frames);
    spreads_.clear();
    std::vector<Duration> window;  // Sorted.
    for (size_t i = 0, entering = 0; i < judged_.size(); ++i) {
      for (; entering < std::min(judged_.size(), i + kNearbyFrames + 1); ++entering)
        window.insert(std::ranges::upper_bound(window, LengthOf(entering)), LengthOf(entering));
      if (i > kNearbyFrames) window.erase(std::ranges::lower_bound(window, LengthOf(i - kNearbyFrames - 1)));
      const Duration typical = judged_[i]->typical = window[(window.size() - 1) / 2];
      // On the calmer side, so that many late frames cannot hide one another.
      spreads_.push_back(
          std::min(typical - window[(window.size() - 1) / 4], window[window.size() * 3 / 4] - typical));
    }
    harmless_ = stream_->source == FrameStream::Source::kSwaps ? FindHarmless(judged_) : 0;
  }

  // Of the frames that were measured last. False, and none is marked, if most of them are not late after all.
  bool MarkSlowdown(const SlowStretch& stretch) {
    const auto is_late = [&](const Frame* frame) {
      Frame compared = *frame;
      compared.typical = stretch.slowdown.before;
      if (frames_.budget) return IsOverBudget(compared);
      return frame->has_deadline() ? MissedDeadline(*frame)
                                   : compared.range.length() > stretch.limit && !HadNothingToShow(compared);
    };
    Slowdown slowdown = stretch.slowdown;
    slowdown.frames = std::ranges::count_if(judged_, is_late);
    // Every other frame of 40 a second on a display of 60 Hz is on time.
    if (slowdown.frames <= judged_.size() / 3) return false;
    for (size_t i = 0; i < judged_.size(); ++i) {
      Frame& frame = *judged_[i];
      frame.status = is_late(&frame) ? Frame::Status::kLate : Frame::Status::kOnTime;
      if (frame.is_late()) {
        frame.stands_out = StandsOut(i);
        frame.slowdown = static_cast<uint32_t>(stream_->slowdowns.size());
      }
      frame.typical = slowdown.before;
    }
    stream_->slowdowns.push_back(slowdown);
    return true;
  }

  void MarkLate(std::optional<Duration> budget) {
    for (size_t i = 0; i < judged_.size(); ++i) {
      const bool is_late = budget ? IsOverBudget(*judged_[i]) : IsLate(i);
      judged_[i]->status = is_late ? Frame::Status::kLate : Frame::Status::kOnTime;
    }
  }

  bool IsLate(size_t index) const {
    const Frame& frame = *judged_[index];
    return frame.has_deadline() ? MissedDeadline(frame)
                                : judged_.size() >= kFewestToJudge && StandsOut(index);
  }

  Duration LengthOf(size_t index) const { return judged_[index]->range.length(); }

  bool IsComposing(const Frame& frame) const {
    return first_ready_.contains(frame.flip) &&
           (frame.present == kNone<PresentId> || !trace_.gpu.presents[frame.present].is_composed());
  }

  bool IsOverBudget(const Frame& frame) const {
    return frame.range.length() > Scaled(*frames_.budget, frame.flip == kNone<FlipId> ? 1 : kBudgetOfFlips) &&
           !HadNothingToShow(frame);
  }

  // A compositor flips only when a window has changed.
  bool HadNothingToShow(const Frame& frame) const {
    return is_compositor_ && (!IsComposing(frame) || frame.range.end - first_ready_.at(frame.flip) <
                                                         Scaled(frame.typical, kRefreshesToCompose));
  }

  // As 24 frames a second do on a display of 60 Hz.
  bool Alternates(size_t index) const {
    size_t alike = 0;
    for (const size_t other : {index - 6, index - 4, index - 2, index + 2, index + 4, index + 6}) {
      if (other < judged_.size() &&
          std::abs(LengthOf(other) - LengthOf(index)) < Scaled(LengthOf(index), kCadence) &&
          LengthOf(other + (other < index ? 1 : -1)) < Scaled(LengthOf(index), 1 - kCadence)) {
        ++alike;
      }
    }
    return alike >= 5 || (alike >= 3 && (index < 6 || index + 6 >= judged_.size()));
  }

  // The others launch their work while that of the step before still runs, which the first cannot.
  Duration LeadOfFirstStep() const {
    if (stream_->unit != Unit::kStep || judged_.size() < 2) return 0;
    const auto zone_of = [this](size_t index) { return trace_.zones.all[judged_[index]->zone].range; };
    if (judged_[0]->job == kNone<GpuJobId> || judged_[0]->range.start > zone_of(0).start) return 0;
    return std::min(judged_[1]->range.start - zone_of(1).start, zone_of(1).length());
  }

  bool StandsOut(size_t index) const {
    const Frame& frame = *judged_[index];
    const Duration excess = frame.range.length() - frame.typical - (index == 0 ? LeadOfFirstStep() : 0);
    if (excess <=
        std::max({Scaled(frame.typical, kLeastExcess), Scaled(spreads_[index], kSpreads), harmless_}))
      return false;
    // A flip that was merely logged late makes the frame next to it short by as much. So does a swap that
    // still caught its refresh.
    const bool is_swap = stream_->source == FrameStream::Source::kSwaps;
    if ((is_swap || frame.flip != kNone<FlipId>) && excess < frame.typical / 2) {
      for (const size_t other : {index - 1, index + 1}) {
        if (other < judged_.size() && frame.typical - LengthOf(other) > excess / 2) return false;
      }
    }
    return !Alternates(index) && !HadNothingToShow(frame);
  }

  const Trace& trace_;
  Frames& frames_;
  code::StackReader stacks_;
  std::unordered_map<FlipId, Time> first_ready_;  // Of the windows' pictures that a compositor's flip showed.
  FrameStream* stream_ = nullptr;
  std::vector<Frame*> judged_;
  std::vector<Duration> spreads_;  // As judged_.
  Duration harmless_ = 0;          // Of judged_.
  bool is_compositor_ = false;
};

}  // namespace

void JudgeFrames(const Trace& trace, Frames& frames) {
  Judge judge(trace, frames);
  for (FrameStream& stream : frames.streams) judge.JudgeStream(stream);
}

}  // namespace stallscope::spans
