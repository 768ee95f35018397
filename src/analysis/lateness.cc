#include "analysis/lateness.h"

#include <unordered_map>

#include "analysis/flips.h"
#include "analysis/statistics.h"

namespace stallscope {
namespace {

constexpr size_t kNearbyFrames = 50;  // On each side.
constexpr size_t kFewestToJudge = 3;
// A late frame is a fifth longer than is typical, and further off than its neighbours' noise could take it.
constexpr double kLeastExcess = 0.2;
constexpr double kSpreads = 6;

class Judge {
 public:
  Judge(const Trace& trace, Frames& frames) : trace_(trace), frames_(frames) {
    for (const Present& present : trace.gpu.presents) {
      if (!present.is_composed() || present.flip == kNone<FlipId>) continue;
      Time& earliest = first_ready_.try_emplace(present.flip, kMaxTime).first->second;
      earliest = std::min(earliest, ReadyTimeOf(trace, present));
    }
  }

  void JudgeStream(const FrameStream& stream) {
    judged_.clear();
    for (const uint32_t number : stream.frames) {
      if (frames_.all[number].is_judged()) judged_.push_back(&frames_.all[number]);
    }
    const auto composing =
        std::ranges::count_if(judged_, [this](const Frame* frame) { return IsComposing(*frame); });
    is_compositor_ = composing > 0;
    std::vector<Duration> window;  // Sorted.
    for (size_t i = 0, entering = 0; i < judged_.size(); ++i) {
      for (; entering < std::min(judged_.size(), i + kNearbyFrames + 1); ++entering)
        window.insert(std::ranges::upper_bound(window, LengthOf(entering)), LengthOf(entering));
      if (i > kNearbyFrames) window.erase(std::ranges::lower_bound(window, LengthOf(i - kNearbyFrames - 1)));
      Frame& frame = *judged_[i];
      frame.typical = window[(window.size() - 1) / 2];
      // On the calmer side, so that many late frames cannot hide one another.
      const Duration spread = std::min(frame.typical - window[(window.size() - 1) / 4],
                                       window[window.size() * 3 / 4] - frame.typical);
      if (frames_.budget ? IsOverBudget(frame) : window.size() >= kFewestToJudge && StandsOut(i, spread))
        frame.status = Frame::Status::kLate;
    }
  }

 private:
  Duration LengthOf(size_t index) const { return judged_[index]->range.length(); }

  bool IsComposing(const Frame& frame) const {
    return first_ready_.contains(frame.flip) &&
           (frame.present == kNone<PresentId> || !trace_.gpu.presents[frame.present].is_composed());
  }

  // A flip is logged a little after its vsync, by a varying amount.
  bool IsOverBudget(const Frame& frame) const {
    return frame.range.length() > Scaled(*frames_.budget, frame.flip == kNone<FlipId> ? 1 : 1.02) &&
           !HadNothingToShow(frame);
  }

  // A compositor flips only when a window has changed, and then takes up to two refreshes.
  bool HadNothingToShow(const Frame& frame) const {
    return is_compositor_ && (!IsComposing(frame) ||
                              frame.range.end - first_ready_.at(frame.flip) < Scaled(frame.typical, 2.5));
  }

  // As 24 frames a second do on a display of 60 Hz.
  bool Alternates(size_t index) const {
    size_t alike = 0;
    for (const size_t other : {index - 6, index - 4, index - 2, index + 2, index + 4, index + 6}) {
      if (other < judged_.size() && std::abs(LengthOf(other) - LengthOf(index)) < LengthOf(index) / 10 &&
          LengthOf(other + (other < index ? 1 : -1)) < Scaled(LengthOf(index), 0.9)) {
        ++alike;
      }
    }
    return alike >= 5 || (alike >= 3 && (index < 6 || index + 6 >= judged_.size()));
  }

  bool StandsOut(size_t index, Duration spread) const {
    const Frame& frame = *judged_[index];
    const Duration excess = frame.range.length() - frame.typical;
    if (excess <= std::max(Scaled(frame.typical, kLeastExcess), Scaled(spread, kSpreads))) return false;
    // A flip that was merely logged late makes the frame next to it short by as much.
    if (frame.flip != kNone<FlipId> && excess < frame.typical / 2) {
      for (const size_t other : {index - 1, index + 1}) {
        if (other < judged_.size() && frame.typical - LengthOf(other) > excess / 2) return false;
      }
    }
    return !Alternates(index) && !HadNothingToShow(frame);
  }

  const Trace& trace_;
  Frames& frames_;
  std::unordered_map<FlipId, Time> first_ready_;  // Of the windows' pictures that a compositor's flip showed.
  std::vector<Frame*> judged_;
  bool is_compositor_ = false;
};

}  // namespace

void JudgeFrames(const Trace& trace, Frames& frames) {
  Judge judge(trace, frames);
  for (const FrameStream& stream : frames.streams) judge.JudgeStream(stream);
}

}  // namespace stallscope
