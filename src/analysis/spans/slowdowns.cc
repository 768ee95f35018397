#include "analysis/spans/slowdowns.h"

#include <numeric>

#include "analysis/basics/statistics.h"
#include "analysis/spans/standstill.h"

namespace stallscope::spans {
namespace {

struct Block {
  size_t first = 0;
  size_t end = 0;
  Duration level = 0;
  Duration noise = 0;
};

// A length that frames on time have had, in one stretch or in several.
class KeptPace {
 public:
  // How far above its level a block is still of this pace.
  Duration band() const { return std::max(Scaled(level, kLeastExcess), Scaled(noise, kNoisesApart)); }
  bool Holds(Duration other) const { return other <= level + band() && other >= level - band(); }

  void Add(const Block& block, Duration block_time) {
    if (time < kTimeThatFixesPace && first_levels_.size() < kBlocksThatFixPace) {
      first_levels_.push_back(block.level);
      first_noises_.push_back(block.noise);
      first_level_ = Median(first_levels_);
      noise = Median(first_noises_);
    }
    time = CappedSum(time, block_time);
    mean_ += (static_cast<double>(block.level) - mean_) / static_cast<double>(++blocks_);
    level = std::min<Duration>(first_level_, std::llround(mean_));
    // By what a display could show of it, so that neither a long load nor a short race counts for much.
    weight += std::min(block.level, kOrdinaryRefresh);
    if (block.level <= level + band() / 4 || blocks_ == 1) calm_end = block.end;
  }

  Duration level = 0;
  Duration noise = 0;
  Duration time = 0;
  Duration weight = 0;
  size_t calm_end = 0;  // Of the last block that had not begun to rise.
  PaceChange onset;

 private:
  std::vector<Duration> first_levels_;
  std::vector<Duration> first_noises_;
  Duration first_level_ = 0;
  double mean_ = 0;
  size_t blocks_ = 0;
};

class PaceReader {
 public:
  PaceReader(const Trace& trace, const FrameStream& stream, std::span<Frame* const> frames)
      : trace_(trace),
        stream_(stream),
        frames_(frames),
        block_size_(std::clamp(frames.size() / kFewestBlocks, kShortestBlock, kBlock)) {}

  PaceStudy Read() {
    if (frames_.size() < 2 * kSteadyFrames) return {};
    CutIntoBlocks();
    for (size_t next = 0; next < blocks_.size();) {
      if (paces_.empty() || !IsSlow(blocks_[next])) {
        Credit(blocks_[next++]);
        continue;
      }
      size_t end = next + 1;
      while (end < blocks_.size() && blocks_[end].level > usual().level + Allowance() / 2) ++end;
      const SlowStretch stretch = Bound(next, end);
      if (stretch.end - stretch.first <= block_size_ || IsDrawnOnDemand(stretch)) {
        next = end;
      } else if (IsAnotherScene(stretch, end)) {
        const size_t left = usual_;
        next = std::min(next + 1, end - 1);  // The first may be half of either scene.
        usual_ = Credit(blocks_[next++]);
        paces_[usual_].onset.ts = std::min(paces_[usual_].onset.ts, stretch.slowdown.range.start);
        paces_[left].weight = 0;
      } else {
        study_.stretches.push_back(stretch);
        next = end;
        while (next < blocks_.size() && blocks_[next].end <= stretch.end) ++next;
      }
    }
    FindChange();
    return std::move(study_);
  }

 private:
  const KeptPace& usual() const { return paces_[usual_]; }
  Duration LengthOf(size_t index) const { return frames_[index]->range.length(); }
  // With the next frame, which evens out a cadence and a frame that catches up.
  Duration PairAt(size_t index) const {
    const size_t first = std::min(index, frames_.size() - 2);
    return std::midpoint(LengthOf(first), LengthOf(first + 1));
  }
  TimeRange RangeOf(size_t first, size_t end) const {
    return {frames_[first]->range.start, frames_[end - 1]->range.end};
  }
  Duration MedianOf(size_t first, size_t end) const {
    std::vector<Duration> pairs;
    for (size_t index = first; index < std::max(first + 1, end - 1); ++index) pairs.push_back(PairAt(index));
    return Median(std::move(pairs));
  }

  void CutIntoBlocks() {
    for (size_t done = 0; done < frames_.size(); done += block_size_) {
      const size_t first = std::min(done, frames_.size() - block_size_);
      std::vector<Duration> pairs;
      std::vector<Duration> steps;
      for (size_t index = first; index < first + block_size_; ++index) {
        pairs.push_back(PairAt(index));
        steps.push_back(std::abs(PairAt(index + 2) - pairs.back()));
      }
      blocks_.push_back({first, first + block_size_, Quantile(std::move(pairs), kLevelOfBlock),
                         Quantile(std::move(steps), 0.5)});
    }
  }

  size_t Credit(const Block& block) {
    size_t nearest = paces_.size();
    const auto distance = [&](size_t pace) { return std::abs(paces_[pace].level - block.level); };
    for (size_t pace = 0; pace < paces_.size(); ++pace) {
      if (paces_[pace].Holds(block.level) && (nearest == paces_.size() || distance(pace) < distance(nearest)))
        nearest = pace;
    }
    if (!paces_.empty() && usual().Holds(block.level) && block.level >= usual().level) nearest = usual_;
    if (nearest == paces_.size()) {
      const PaceChange onset{frames_[block.first]->range.start, paces_.empty() ? 0 : usual().level};
      paces_.emplace_back().onset = onset;
    }
    paces_[nearest].Add(block, RangeOf(block.first, block.end).length());
    if (paces_[nearest].weight > usual().weight) usual_ = nearest;
    return nearest;
  }

  // As for a single frame, swaps that nothing paces miss no refresh while they keep up with an ordinary
  // display.
  Duration Allowance() const {
    const KeptPace& pace = usual();
    if (stream_.source != FrameStream::Source::kSwaps) return pace.band();
    const bool is_paced = pace.level >= kFastestRefresh && pace.noise < Scaled(pace.level, kPacedSpread);
    return std::max({pace.band(), kFastestRefresh, is_paced ? 0 : kSlowestAt60 - pace.level});
  }

  bool IsSlow(const Block& block) const {
    const bool are_tasks = stream_.source == FrameStream::Source::kZones &&
                           usual().noise > Scaled(usual().level, kUnsteadyShare);
    return block.level > Scaled(usual().level + Allowance(), are_tasks ? kTimesUnsteadyZones : 1);
  }

  // From `from` toward `to`, the furthest frame up to which the slow ones most outnumber the others.
  size_t Reach(size_t from, size_t to, Duration limit) const {
    size_t best = from;
    int64_t behind = 0;
    for (size_t index = from; index != to && behind < static_cast<int64_t>(block_size_);) {
      index = to > from ? index + 1 : index - 1;
      behind += PairAt(index) > limit ? -1 : 1;
      if (behind < 0) std::tie(best, behind) = std::pair(index, 0);
    }
    return best;
  }

  SlowStretch Bound(size_t first_block, size_t end_block) const {
    const Duration limit = usual().level + usual().noise + Allowance() / 2;
    const size_t earliest = study_.stretches.empty() ? 0 : study_.stretches.back().end;
    const auto middle_of = [&](size_t block) {
      return std::max(earliest, blocks_[block].first + block_size_ / 2);
    };
    size_t first = Reach(middle_of(first_block), earliest, limit);
    size_t end = std::min(Reach(middle_of(end_block - 1), frames_.size() - 1, limit) + 2, frames_.size());
    // A frame at its edge belongs to the side that it is more like.
    const auto halfway = [&](size_t from, size_t to) {
      return std::max(limit, std::midpoint(usual().level, MedianOf(from, to)));
    };
    const Duration at_first = halfway(first, std::min(end, first + block_size_));
    const Duration at_last = halfway(std::max(first + block_size_, end) - block_size_, end);
    while (first + 1 < end && LengthOf(first) <= at_first) ++first;
    while (first + 1 < end && LengthOf(end - 1) <= at_last) --end;

    const size_t edge = std::min(block_size_, end - first);
    Slowdown slowdown{.range = RangeOf(first, end),
                      .during = MedianOf(first, end),
                      .at_first = MedianOf(first, first + edge),
                      .at_last = MedianOf(end - edge, end),
                      .lasts = end + kLastFrames >= frames_.size()};
    CompareWithBefore(std::min(first, usual().calm_end), slowdown);
    return {first, end, limit, slowdown};
  }

  void CompareWithBefore(size_t end, Slowdown& slowdown) const {
    std::vector<Duration> lengths;
    auto earlier = study_.stretches.rbegin();
    for (size_t index = end; index > 0 && lengths.size() < kFramesBefore;) {
      if (earlier != study_.stretches.rend() && earlier->end >= index) {
        index = std::min(index, earlier++->first);
        continue;
      }
      if (lengths.empty()) slowdown.compared_until = frames_[index - 1]->range.end;
      lengths.push_back(LengthOf(--index));
    }
    slowdown.before = lengths.empty() ? usual().level : Median(std::move(lengths));
  }

  bool IsDrawnOnDemand(const SlowStretch& stretch) const {
    if (stretch.slowdown.during < kNoAnimation) return false;
    const code::StackReader stacks(trace_);
    return std::ranges::all_of(std::array{1, 2, 3}, [&](size_t quarter) {
      const Frame& frame = *frames_[stretch.first + (stretch.end - stretch.first) * quarter / 4];
      return IdlesInEventLoop(trace_, stacks, frame.thread, frame.range);
    });
  }

  bool BeginsWithLoad(const SlowStretch& stretch) const {
    const Duration load = std::max(kLeastLoad, Scaled(stretch.slowdown.during, kTimesLoad));
    for (size_t index = stretch.first - std::min(stretch.first, kSteadyFrames);
         index < std::min(stretch.end, stretch.first + kSteadyFrames); ++index) {
      if (LengthOf(index) > load) return true;
    }
    return false;
  }

  // Whether it is the faster frames that were the exception: a splash screen, a menu or a pause.
  bool IsAnotherScene(const SlowStretch& stretch, size_t end_block) const {
    const Slowdown& slowdown = stretch.slowdown;
    const Duration pace = slowdown.at_first;
    const bool was_racing = usual().level < kRacing && pace >= Scaled(usual().level, kTimesRacing);
    const bool is_capped_at_30 = std::abs(Ratio(slowdown.during, 2 * kOrdinaryRefresh) - 1) < kPacedSpread;
    const bool returns =
        !slowdown.lasts && usual().Holds(blocks_[std::min(end_block + 1, blocks_.size() - 1)].level);
    if (was_racing && (pace <= kSlowestAt60 || (is_capped_at_30 && !returns))) return true;

    const auto is_kept = [&](const KeptPace& other) {
      return other.time >= kKeptPace && other.Holds(pace) && other.onset.ts < usual().onset.ts;
    };
    if (usual().level < kLightScene && pace <= kSlowestAt30 && std::ranges::any_of(paces_, is_kept))
      return true;

    const TimeRange whole = RangeOf(0, frames_.size());
    const Duration opening = slowdown.range.start - whole.start;
    const bool is_born =
        stream_.process != kNone<ProcessId> && trace_.processes[stream_.process].start != kNoTime;
    const bool may_be_splash = was_racing || (is_born && opening < kLongestSplash);
    if (may_be_splash && slowdown.range.length() > opening && BeginsWithLoad(stretch)) return true;

    if (returns) return false;
    const Duration brief = pace > kSlowestAt30 ? (is_born ? kFirstMoments : 0)
                                               : (is_born || was_racing ? kOpening : kMomentOfTrace);
    return stretch.first < kSteadyFrames ||
           (opening < brief && slowdown.range.length() > Scaled(opening, kTimesOpening) &&
            (is_born || pace > kOrdinaryRefresh / 2));
  }

  void FindChange() {
    Duration longest = kKeptPace;
    for (const KeptPace& pace : paces_) {
      const Duration before = pace.onset.before;
      if (pace.time < longest || before == 0 || pace.level < Scaled(before, kChangeWorthTelling) ||
          pace.level < before + kFastestRefresh)
        continue;
      longest = pace.time;
      study_.change = {pace.onset.ts, before, pace.level};
    }
  }

  const Trace& trace_;
  const FrameStream& stream_;
  std::span<Frame* const> frames_;
  size_t block_size_;
  std::vector<Block> blocks_;
  std::vector<KeptPace> paces_;
  size_t usual_ = 0;  // The pace with the most weight.
  PaceStudy study_;
};

}  // namespace

PaceStudy StudyPaces(const Trace& trace, const FrameStream& stream, std::span<Frame* const> judged) {
  return PaceReader(trace, stream, judged).Read();
}

}  // namespace stallscope::spans
