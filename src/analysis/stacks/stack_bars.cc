#include "analysis/stacks/stack_bars.h"

#include <algorithm>

#include "analysis/basics/statistics.h"
#include "analysis/stacks/thresholds.h"
#include "analysis/waits/wait_stacks.h"

namespace stallscope::stacks {
namespace {

// A stretch with one stack.
struct Sighting {
  TimeRange range;
  uint32_t node = 0;
  bool continues = false;  // Nothing but a lost core or a short wait parts it from the sample before.
};

class SightingFinder {
 public:
  SightingFinder(const Trace& trace, ThreadId thread, Duration period, Depth depth, CallTrie& trie,
                 const BarVisitor& visit)
      : trace_(trace),
        thread_(thread),
        period_(period),
        depth_(depth),
        trie_(trie),
        visit_(visit),
        reader_(trace) {}

  std::vector<Sighting> Find(std::span<const Sample* const> samples) {
    const auto take_before = [&](Time ts) {
      const auto end = std::ranges::lower_bound(samples, ts, {}, &Sample::ts);
      return std::span(std::exchange(samples, {end, samples.end()}).begin(), end);
    };
    const size_t runs = trace_.scheduling.RunCount(thread_);
    for (size_t number = 0; runs > 0 && number <= runs; ++number) {
      const Wait wait = WaitBefore(trace_, thread_, number);
      const Time resumed = wait.after ? wait.after->range.start : kMaxTime;
      // Samples where the switches have no run show that some are missing.
      const std::span<const Sample* const> stray = take_before(resumed);
      AddSamples(stray, std::nullopt);
      if (stray.empty()) AddWait(wait);
      if (!wait.after) break;
      if (wait.after->broken) {
        unseen_ = kMaxTime;
      } else {
        AddSamples(take_before(wait.after->range.end), wait.after->range);
      }
    }
    AddSamples(samples, std::nullopt);
    return std::move(sightings_);
  }

 private:
  uint32_t NodeOf(const Sample& sample) {
    const code::CallChain& chain = reader_.Read(sample);
    const auto [entry, is_new] = sample_nodes_.try_emplace(&chain);
    if (is_new) entry->second = trie_.Extend(0, chain, depth_);
    return entry->second;
  }

  void Add(Sighting sighting) {
    if (!sightings_.empty())
      sighting.range.start = std::max(sighting.range.start, sightings_.back().range.end);
    if (!sighting.range.empty()) sightings_.push_back(sighting);
  }

  void AddWait(const Wait& wait) {
    const Time end = trace_.threads[thread_].end;
    TimeRange range{wait.before ? wait.known_since : std::max(wait.known_since, trace_.info.range.start),
                    wait.after ? wait.after->range.start : (end == kNoTime ? trace_.info.range.end : end)};
    const bool may_have_run = wait.runnable != kNoTime && !IsSeen(trace_, wait, {wait.runnable, range.end});
    if (may_have_run) range.end = wait.runnable;
    // Beyond missing events the thread may be in another wait than the one that the stack is of.
    const StackWalk* walk = FindBlockingWalk(trace_, wait);
    const bool is_from_start = walk != nullptr && walk->taken == StackWalk::Taken::kAtSwitchOut;
    if (walk != nullptr && !(is_from_start ? wait.known_since > wait.since : may_have_run)) {
      if (!range.empty()) visit_.off_core(range);
      // How the kernel switches threads is the same in every wait.
      Add({range, trie_.Extend(0, reader_.Read(*walk), std::max(depth_, Depth::kUserSpace))});
      unseen_ = kMaxTime;
    } else if (!wait.is_whole || !wait.before) {
      unseen_ = kMaxTime;
    } else if (!wait.preempted) {
      const Time woken = wait.runnable == kNoTime ? range.end : wait.runnable;
      unseen_ = CappedSum(unseen_, std::max<Duration>(0, woken - range.start));
    }
    if (unseen_ > 2 * period_) {
      unsettled_.clear();
    } else if (!range.empty()) {
      unsettled_.push_back(range);
    }
  }

  void AddSamples(std::span<const Sample* const> samples, std::optional<TimeRange> run) {
    if (samples.empty() && run) unseen_ = CappedSum(unseen_, run->length());
    const TimeRange bounds = run.value_or(kAllTime);
    for (size_t i = 0; i < samples.size(); ++i) {
      const Time ts = samples[i]->ts;
      const bool is_first = i == 0;
      const bool is_last = i + 1 == samples.size();
      // The same from either side, so that neighbours touch.
      const auto halfway = [&](size_t other) {
        const Time low = std::min(ts, samples[other]->ts);
        return low + (std::max(ts, samples[other]->ts) - low) / 2;
      };
      TimeRange range{is_first ? bounds.start : halfway(i - 1), is_last ? bounds.end : halfway(i + 1)};
      if (ts - range.start > period_) range.start = ts - period_ / 2;
      if (range.end - ts > period_) range.end = ts + period_ / 2;
      const bool continues = is_first && run && CappedSum(unseen_, ts - run->start) <= 2 * period_;
      Add({range, NodeOf(*samples[i]), continues});
      if (continues) std::ranges::for_each(unsettled_, std::cref(visit_.off_core));
      unsettled_.clear();
      if (is_last) unseen_ = run ? run->end - ts : kMaxTime;
    }
  }

  const Trace& trace_;
  ThreadId thread_;
  Duration period_;
  Depth depth_;
  CallTrie& trie_;
  const BarVisitor& visit_;
  code::StackReader reader_;
  std::unordered_map<const code::CallChain*, uint32_t> sample_nodes_;
  std::vector<Sighting> sightings_;
  Duration unseen_ = kMaxTime;        // Running or blocked, since the last sample.
  std::vector<TimeRange> unsettled_;  // Waits since then, which the next sample may yet bring under a bar.
};

// Which calls get no row, so that those which tell the thread's doings apart fit in `rows`.
std::vector<bool> ChooseSkipped(const CallTrie& trie, const std::vector<Sighting>& sightings, size_t rows) {
  struct Subtree {
    Duration time = 0;
    uint32_t heaviest = 0;
    size_t height = 1;  // Along the heaviest calls.
    size_t row = 0;     // Of its callees.
  };
  std::vector<Subtree> subtrees(trie.nodes.size());
  // A wait counts as one sample does, or else all of a mostly idle thread would be skipped for its sake.
  for (const Sighting& sighting : sightings) ++subtrees[sighting.node].time;
  for (auto node = static_cast<uint32_t>(subtrees.size() - 1); node > 0; --node) {
    Subtree& own = subtrees[node];
    if (own.heaviest != 0 && subtrees[own.heaviest].time >= Scaled(own.time, threshold::kWorthARow))
      own.height += subtrees[own.heaviest].height;
    Subtree& parent = subtrees[trie.nodes[node].parent];
    parent.time += own.time;
    if (parent.heaviest == 0 || own.time > subtrees[parent.heaviest].time) parent.heaviest = node;
  }
  std::vector<bool> skipped(subtrees.size());
  for (uint32_t node = 1; node < subtrees.size(); ++node) {
    Subtree& own = subtrees[node];
    const size_t row = subtrees[trie.nodes[node].parent].row;
    const Call& call = trie.CallAt(node);
    const bool is_everywhere = own.time >= Scaled(subtrees[0].time, threshold::kOnlyPassesOn);
    const bool passes_on = subtrees[own.heaviest].time >= Scaled(own.time, threshold::kOnlyPassesOn);
    // The function that called a library says more than what that did next.
    const bool enters_library = call.owner == code::Owner::kProgram && call.kind == Call::Kind::kFunction &&
                                trie.CallAt(own.heaviest).owner != code::Owner::kProgram;
    const bool lacks_room = row + own.height > rows && (is_everywhere || (passes_on && !enters_library));
    skipped[node] = own.heaviest != 0 && (lacks_room || (row == 0 && call.name == "main"));
    own.row = row + (skipped[node] ? 0 : 1);
  }
  return skipped;
}

class BarMerger {
 public:
  BarMerger(const CallTrie& trie, std::vector<bool> skipped, size_t rows, const BarVisitor& visit)
      : trie_(trie), skipped_(std::move(skipped)), rows_(rows), visit_(visit) {}

  // A call that is skipped still gets a bar for the time that is its own.
  void Add(TimeRange range, uint32_t leaf, bool is_own_time) {
    stack_.clear();
    for (uint32_t node = leaf; node != 0; node = trie_.nodes[node].parent) {
      if (!skipped_[node] || (node == leaf && is_own_time)) stack_.push_back(node);
    }
    std::ranges::reverse(stack_);
    stack_.resize(std::min(stack_.size(), rows_));
    size_t shared = 0;
    while (range.start == end_ && shared < std::min(open_.size(), stack_.size()) &&
           open_[shared].second == stack_[shared])
      ++shared;
    CloseFrom(shared);
    for (size_t row = shared; row < stack_.size(); ++row) open_.emplace_back(range.start, stack_[row]);
    end_ = range.end;
  }

  void CloseFrom(size_t first) {
    for (size_t row = first; row < open_.size(); ++row)
      visit_.bar(row, {open_[row].first, end_}, open_[row].second);
    open_.resize(first);
  }

 private:
  const CallTrie& trie_;
  std::vector<bool> skipped_;
  size_t rows_;
  const BarVisitor& visit_;
  std::vector<std::pair<Time, uint32_t>> open_;  // By row.
  std::vector<uint32_t> stack_;
  Time end_ = kNoTime;
};

}  // namespace

BarCalls FindStackBars(const Trace& trace, ThreadId thread, std::span<const Sample* const> samples,
                       Duration period, std::optional<size_t> rows, const BarVisitor& visit) {
  CallTrie trie;
  const std::vector<Sighting> sightings =
      SightingFinder(trace, thread, period, rows ? Depth::kOutline : Depth::kWhole, trie, visit)
          .Find(samples);
  BarMerger merger(trie, rows ? ChooseSkipped(trie, sightings, *rows) : std::vector<bool>(trie.nodes.size()),
                   rows.value_or(SIZE_MAX), visit);
  const Sighting* before = nullptr;
  for (const Sighting& sighting : sightings) {
    if (sighting.continues && before != nullptr && before->range.end < sighting.range.start) {
      merger.Add({before->range.end, sighting.range.start}, trie.CommonCaller(before->node, sighting.node),
                 before->node == sighting.node);
    }
    merger.Add(sighting.range, sighting.node, true);
    before = &sighting;
  }
  merger.CloseFrom(0);
  return {std::move(trie.nodes), std::move(trie.calls)};
}

}  // namespace stallscope::stacks
