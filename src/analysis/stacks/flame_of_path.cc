// From a path's tally, and those of usual frames, to a flame.
#include "analysis/basics/statistics.h"
#include "analysis/causes/study.h"
#include "analysis/stacks/flame.h"
#include "analysis/stacks/stack_tally.h"
#include "analysis/stacks/thresholds.h"

namespace stallscope::stacks {
namespace {

using Work = StackTally::Work;

class FlameMaker {
 public:
  FlameMaker(TallyTree& tree, const StackTally& tally, std::span<const Cause> causes)
      : tree_(tree), tally_(tally), causes_(causes) {
    tree_.NameSharedTasks();
    for (const auto& [key, work] : tally.work) {
      Share(key.place, work, work.time, CoveredBySamples(work),
            [&](uint32_t node, Duration time, int64_t samples) {
              Amount& amount = At(node);
              amount.time += time;
              amount.sampled += samples > 0 ? time : 0;
              amount.samples += samples;
              amount.in_cause += key.cause == 0 ? time : 0;
            });
    }
    for (const auto& [key, time] : tally.waits) {
      At(key.first).time += time;
      At(key.first).in_cause += key.second == 0 ? time : 0;
    }
  }

  // `paths` is of `path_count` usual frames. `own` is of the late path's threads in `turn_count` of them,
  // since work that is usually off the path has a usual length all the same.
  void Compare(const StackTally& paths, size_t path_count, const StackTally& own, size_t turn_count) {
    const auto per_path = [&](Duration time) { return time / static_cast<Duration>(path_count); };
    std::map<uint32_t, Duration> on_path;  // This and the next are by place.
    std::map<uint32_t, Duration> allowed;
    for (const auto& [key, work] : paths.work) on_path[key.place] += per_path(work.time);
    const std::map<StackTally::WorkKey, Duration> allowances = FindAllowances(own, turn_count);
    for (const auto& [key, time] : allowances) allowed[key.place] += time;
    for (const auto& [key, work] : paths.work) {
      if (allowed[key.place] < on_path[key.place])
        AddUsual(key.place, work, per_path(work.time), per_path(CoveredBySamples(work)));
    }
    for (const auto& [key, time] : allowances) {
      const auto usual = own.work.find({key.place, key.thread, StackTally::kNoCause});
      if (allowed[key.place] < on_path[key.place]) continue;
      const Work& work = usual == own.work.end() ? Work{} : usual->second;
      AddUsual(key.place, work, time, Scaled(time, Ratio(CoveredBySamples(work), work.time)));
    }
    for (const auto& [key, time] : paths.waits) At(key.first).usual += per_path(time);
    for (size_t cause = 0; cause < causes_.size(); ++cause) AllowUsualWaits(cause);
    usual_frames_ = turn_count;
  }

  Flame Finish(Unit unit) {
    const std::vector<CallTrie::Node>& nodes = tree_.trie.nodes;
    amounts_.resize(nodes.size());
    for (const uint32_t node : tree_.rounding)
      amounts_[node].rounded = std::max<Duration>(0, amounts_[node].time - amounts_[node].usual);
    Flame flame{.nodes = std::vector<Flame::Node>(nodes.size()), .usual_frames = usual_frames_, .unit = unit};
    for (size_t node = 0; node < nodes.size(); ++node) flame.nodes[node].self = amounts_[node].time;
    for (size_t node = nodes.size(); node-- > 0;) {
      const Amount& amount = amounts_[node];
      flame.nodes[node] = {nodes[node].parent,     nodes[node].call, amount.time,
                           flame.nodes[node].self, amount.samples,   amount.usual};
      if (node > 0) amounts_[nodes[node].parent].Add(amount);
    }
    flame.calls = std::move(tree_.trie.calls);
    flame.LinkChildren();
    flame.unnamed_code = tree_.reader.UnnamedSites();
    if (!causes_.empty()) flame.cause = FindCause(flame);
    if (flame.cause != 0) MarkCause(flame);
    if (flame.is_compared()) MarkGrowth(flame);
    return flame;
  }

 private:
  struct Amount {
    Duration time = 0;
    Duration sampled = 0;  // Of `time`.
    int64_t samples = 0;
    Duration in_cause = 0;  // In the stretches of the first cause.
    Duration usual = 0;
    Duration usual_sampled = 0;
    Duration rounded = 0;  // More than usual, but only to round the frame up.

    Duration growth() const { return time - usual - rounded; }
    void Add(const Amount& other) {
      for (Duration Amount::* part : {&Amount::time, &Amount::sampled, &Amount::samples, &Amount::in_cause,
                                      &Amount::usual, &Amount::usual_sampled, &Amount::rounded})
        this->*part = CappedSum(this->*part, other.*part);
    }
  };

  Amount& At(uint32_t node) {
    if (node >= amounts_.size()) amounts_.resize(tree_.trie.nodes.size());
    return amounts_[node];
  }

  // No sample stands for more than two periods; or for more than one, where the thread may not have run.
  Duration CoveredBySamples(const Work& work) const {
    return std::min(work.time,
                    Scaled(tree_.period, static_cast<double>(work.count * (work.is_seen ? 2 : 1))));
  }

  // The samples share `covered` to the nanosecond. The rest of `time` is the place's own.
  template <typename Visit>
  void Share(uint32_t place, const Work& work, Duration time, Duration covered, Visit visit) {
    int64_t done = 0;
    Duration given = 0;
    for (const auto& [node, count] : work.samples) {
      const Duration through = std::min(covered, Scaled(covered, Ratio(done += count, work.count)));
      visit(node, through - std::exchange(given, through), count);
    }
    if (given >= time) return;
    const char* running = tree_.trace.samples.empty() ? "[running]" : "[running, not sampled]";
    const bool is_zone = tree_.trie.CallAt(place).kind == Call::Kind::kZone;
    visit(is_zone ? place
                  : tree_.trie.Child(place, {work.is_seen ? running : "[outside all zones and samples]"}),
          time - given, 0);
  }

  void AddUsual(uint32_t place, const Work& work, Duration time, Duration covered) {
    Share(place, work, time, covered, [&](uint32_t node, Duration part, int64_t samples) {
      At(node).usual += part;
      At(node).usual_sampled += samples > 0 ? part : 0;
    });
  }

  // A cause's work gets the usual time that its finding states. Other work gets what its thread usually does
  // there, but no more than is on this path.
  std::map<StackTally::WorkKey, Duration> FindAllowances(const StackTally& own, size_t turn_count) const {
    std::map<StackTally::WorkKey, Duration> allowances;
    std::vector<Duration> usual_sums(causes_.size());
    std::vector<Duration> late_sums(causes_.size());
    for (const auto& [key, work] : tally_.work) {
      const auto usual = own.work.find({key.place, key.thread, StackTally::kNoCause});
      const Duration time =
          usual == own.work.end() ? 0 : usual->second.time / static_cast<Duration>(turn_count);
      allowances[key] = key.cause == StackTally::kNoCause ? std::min(time, work.time) : time;
      if (key.cause == StackTally::kNoCause) continue;
      usual_sums[key.cause] += time;
      late_sums[key.cause] += work.time;
    }
    for (auto& [key, time] : allowances) {
      if (key.cause == StackTally::kNoCause || causes_[key.cause].activity.kind != Activity::Kind::kCpu)
        continue;
      time = Scaled(causes_[key.cause].usual, usual_sums[key.cause] > 0
                                                  ? Ratio(time, usual_sums[key.cause])
                                                  : Ratio(tally_.work.at(key).time, late_sums[key.cause]));
    }
    return allowances;
  }

  // A wait or a GPU job, too, may usually be off the path.
  void AllowUsualWaits(size_t cause) {
    if (causes_[cause].activity.kind == Activity::Kind::kCpu) return;
    Duration late = 0;
    Duration lacking = causes_[cause].usual;
    for (const auto& [key, time] : tally_.waits) {
      late += key.second == cause ? time : 0;
      lacking -= key.second == cause ? At(key.first).usual : 0;
    }
    for (const auto& [key, time] : tally_.waits) {
      // One that usual frames do not have at all is new, whatever else they wait for.
      const bool is_new = !causes_[cause].blocked.where.empty() && causes_[cause].blocked.usual == 0;
      if (key.second == cause && lacking > 0 && !is_new)
        At(key.first).usual += Scaled(lacking, Ratio(time, late));
    }
  }

  uint32_t FindByName(const Flame& flame, const std::string& name, bool is_zone) const {
    uint32_t best = 0;
    for (const uint32_t node : flame.children) {
      const Call& call = flame.CallAt(node);
      const bool fits = (is_zone ? call.kind == Call::Kind::kZone : call.is_code()) && call.name == name;
      if (fits && amounts_[node].in_cause > 0 &&
          (best == 0 || amounts_[node].growth() > amounts_[best].growth()))
        best = node;
    }
    return best;
  }

  // The function, call or zone that the finding names; or else whatever has most of the cause's time.
  uint32_t FindCause(const Flame& flame) const {
    const Cause& cause = causes_.front();
    const bool is_in_zone = cause.activity.kind == Activity::Kind::kCpu ||
                            cause.detail == CauseDetail::kInZone || cause.detail == CauseDetail::kOffCore;
    for (const uint32_t named :
         {FindByName(flame, cause.function(), false), FindByName(flame, cause.place().call, false),
          is_in_zone ? FindByName(flame, cause.activity.name, true) : 0}) {
      if (named != 0) return named;
    }
    uint32_t node = 0;
    for (uint32_t outer = UINT32_MAX; outer != node && amounts_[0].in_cause > 0;) {
      outer = node;
      for (const uint32_t child : flame.ChildrenOf(outer)) {
        // Neither samples that the finding does not name nor what only ran meanwhile are the cause.
        const Call& call = flame.CallAt(child);
        if ((amounts_[child].samples > 0 && call.is_code()) || (outer != 0 && call.kind == Call::Kind::kTask))
          continue;
        if (amounts_[child].in_cause >= Scaled(amounts_[0].in_cause, threshold::kMostOfCause)) node = child;
      }
    }
    return node;
  }

  void MarkCause(Flame& flame) const {
    const uint32_t call = flame.nodes[flame.cause].call;
    std::vector<bool> is_inside(flame.nodes.size());
    for (uint32_t id = 1; id < flame.nodes.size(); ++id) {
      Flame::Node& node = flame.nodes[id];
      node.is_cause = node.call == call && amounts_[id].in_cause > 0 && !is_inside[node.parent];
      is_inside[id] = node.is_cause || is_inside[node.parent];
    }
    for (uint32_t id = flame.cause; id != 0; id = flame.nodes[id].parent) {
      if (flame.nodes[id].is_cause) flame.cause = id;
    }
  }

  void MarkGrowth(Flame& flame) const {
    Duration most = 0;
    for (const Amount& amount : amounts_) most = std::max(most, amount.growth());
    for (uint32_t id = 0; id < amounts_.size(); ++id) {
      const Amount& amount = amounts_[id];
      const bool is_cause = flame.nodes[id].is_cause;
      const bool matters = amount.growth() >= Scaled(most, threshold::kWorthMarking) ||
                           amount.growth() >= Scaled(amount.time, threshold::kMostlyNew);
      if (amount.growth() <= 0 || (!is_cause && !matters)) continue;
      code::Certainty certainty = code::Certainty::kSure;
      // The time of a zone or a thread is known exactly, however few samples share it.
      if (flame.CallAt(id).is_code() && amount.sampled - amount.usual_sampled > amount.growth() / 2) {
        const auto samples = static_cast<double>(amount.samples);
        certainty = code::CertaintyOf(samples, samples * Ratio(amount.usual_sampled, amount.sampled));
      }
      if (certainty == code::Certainty::kChance && !is_cause) continue;
      flame.nodes[id].growth = amount.growth();
      flame.nodes[id].is_guess = certainty != code::Certainty::kSure;
    }
  }

  TallyTree& tree_;
  const StackTally& tally_;
  std::span<const Cause> causes_;
  std::vector<Amount> amounts_;  // By node. Until Finish, without the children's.
  size_t usual_frames_ = 0;
};

// The middle half by length, whose mean is near the median that a finding goes by. In order.
std::vector<uint32_t> ChooseTypical(const StreamStudy& study, std::span<const size_t> neighbours) {
  std::vector<uint32_t> numbers;
  for (const size_t index : neighbours) numbers.push_back(study.stream.frames[index]);
  std::ranges::stable_sort(numbers, {},
                           [&](uint32_t number) { return study.frames.all[number].range.length(); });
  const std::ptrdiff_t quarter = std::ssize(numbers) / 4;
  numbers = {numbers.begin() + quarter, numbers.end() - quarter};
  std::ranges::sort(numbers);
  return numbers;
}

void KeepNamedPlaceApart(std::span<const Cause> causes, TallyTree& tree) {
  if (causes.empty()) return;
  tree.trie.KeepApart(causes.front().place().function);
  tree.trie.KeepApart(causes.front().place().call);
}

Flame PlainFlame(const Trace& trace, const CriticalPath& path, std::span<const Cause> causes) {
  const Activities activities(trace, {});
  const bool is_command = path.target.command != kNone<ProcessId>;
  TallyTree tree(trace, activities, is_command ? TallyTree::Tasks::kPrograms : TallyTree::Tasks::kEach);
  KeepNamedPlaceApart(causes, tree);
  StackTally tally(tree, true, causes);
  tally.Add(path.segments, kNone<ProcessId>);
  tally.AddWorkMeanwhile();
  return FlameMaker(tree, tally, causes).Finish(causes.empty() ? Unit::kFrame : causes.front().unit);
}

Flame FlameOfLateFrame(const Trace& trace, const CriticalPath& path, std::span<const Cause> causes,
                       const Frames* frames) {
  if (frames == nullptr || causes.empty() || causes.front().unit == Unit::kStall || !path.target.frame)
    return PlainFlame(trace, path, causes);
  const Frame& frame = frames->all[*path.target.frame];
  const FrameStream& stream = frames->streams[frame.stream];
  const Activities activities = ActivitiesOf(trace, *frames, stream);
  const StreamStudy study = SurveyStream(trace, *frames, stream, activities);
  const std::span<const size_t> neighbours =
      study.NeighboursOf(std::ranges::lower_bound(stream.frames, *path.target.frame) - stream.frames.begin());
  if (neighbours.empty()) return PlainFlame(trace, path, causes);

  TallyTree tree(trace, activities, TallyTree::Tasks::kPools);
  KeepNamedPlaceApart(causes, tree);
  std::vector<TimeRange> turns;
  for (const size_t index : neighbours) {
    turns.push_back(TurnAt(*frames, stream, index));
    if (frame.zone != kNone<ZoneId>) tree.TakeAsOne(study.FrameAt(index).zone, frame.zone);
  }
  JoinRanges(turns);
  StackTally late(tree, true, causes);
  late.Add(path.segments, stream.process);
  FlameMaker maker(tree, late, causes);

  StackTally paths(tree, true);
  const std::vector<uint32_t> typical = ChooseTypical(study, neighbours);
  for (const PathTarget& target : FindFrameTargets(trace, *frames, typical, activities))
    paths.Add(FindCriticalPath(trace, target).segments, stream.process);
  StackTally own(tree, false);
  std::set<ThreadId> threads;
  for (const auto& [key, work] : late.work) threads.insert(key.thread);
  for (const ThreadId thread : threads) {
    for (const TimeRange turn : turns) own.Add(FindOwnStates(trace, thread, turn), stream.process);
  }
  maker.Compare(paths, typical.size(), own, neighbours.size());
  return maker.Finish(stream.unit);
}

}  // namespace

Flame FlameOfFrame(const Trace& trace, const Explanation& explanation, size_t number) {
  const auto late = std::ranges::lower_bound(explanation.late_frames, number, {}, &LateFrame::frame);
  if (late == explanation.late_frames.end() || late->frame != number)
    return FlameOfPath(trace, FindCriticalPath(trace, FindFrameTarget(trace, explanation.frames, number)));
  return FlameOfLateFrame(trace, FindCriticalPath(trace, late->target), late->causes, &explanation.frames);
}

Flame FlameOfAccount(const Trace& trace, const PathAccount& account, const Frames* frames) {
  return FlameOfLateFrame(trace, account.path, account.causes, frames);
}

Flame FlameOfPath(const Trace& trace, const CriticalPath& path) { return PlainFlame(trace, path, {}); }

Flame FlameOfRange(const Trace& trace, std::span<const ThreadId> threads, TimeRange range) {
  const Activities activities(trace, {});
  TallyTree tree(trace, activities, TallyTree::Tasks::kEach);
  StackTally tally(tree, false);
  for (const ThreadId thread : threads) tally.Add(FindOwnStates(trace, thread, range), kNone<ProcessId>);
  return FlameMaker(tree, tally, {}).Finish(Unit::kFrame);
}

}  // namespace stallscope::stacks
