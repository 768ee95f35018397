#include "analysis/path/path_steps.h"

#include <map>
#include <tuple>

#include "analysis/basics/statistics.h"
#include "analysis/path/folding.h"
#include "analysis/path/thresholds.h"
#include "base/text.h"

namespace stallscope {
namespace {

// A segment, or the part of one that does or does not keep a pace.
struct PathPiece {
  const PathSegment* segment;
  TimeRange range;
  bool is_pacing = false;
};
using PathPieces = std::span<const PathPiece>;

std::vector<PathPiece> CutIntoPieces(std::span<const PathSegment> segments, const PacingTime& pacing) {
  std::vector<PathPiece> pieces;
  pieces.reserve(segments.size());
  for (const PathSegment& segment : segments) {
    const auto [start, end] = segment.range;
    const bool may_pace =
        pacing && (segment.state == PathState::kSleep || segment.state == PathState::kRunning);
    const Time cut = start + (may_pace ? std::clamp<Duration>(pacing(segment), 0, end - start) : 0);
    if (cut > start) pieces.push_back({&segment, {start, cut}, true});
    if (cut < end) pieces.push_back({&segment, {cut, end}});
  }
  return pieces;
}

// What one sentence can tell.
struct Doing {
  PathState state;
  Evidence sort;  // Only where it changes the meaning of the state.
  bool is_pacing;
  ThreadId thread;
  ThreadId holder;  // Of the core, where holders are told apart.

  Doing OfAnyThread() const { return {state, sort, is_pacing, kNone<ThreadId>, kNone<ThreadId>}; }
  auto operator<=>(const Doing&) const = default;
};

// Of whom a sentence tells: for contention not the thread that is charged, but the one kept waiting.
ThreadId ActorOf(const PathSegment& segment) {
  return segment.state == PathState::kContention ? segment.walked : segment.thread;
}

Doing DoingOf(const PathPiece& piece, bool by_holder) {
  const PathSegment& segment = *piece.segment;
  const Evidence evidence = segment.evidence;
  const bool is_sort = evidence == Evidence::kStopped || evidence == Evidence::kThrottled ||
                       evidence == Evidence::kLaunch || evidence == Evidence::kHandOver ||
                       evidence == Evidence::kGpuJobAhead;
  return {segment.state, is_sort ? evidence : Evidence::kNone, piece.is_pacing, ActorOf(segment),
          by_holder && segment.state == PathState::kContention ? segment.thread : kNone<ThreadId>};
}

// Groups the pieces by what they do. Threads that have less than `least` of it share a group; with 0, none
// do, and neither do a core's holders.
class DoingGroups {
 public:
  DoingGroups(PathPieces pieces, Duration least) : by_holder_(least == 0) {
    std::map<Doing, Duration> times;
    for (const PathPiece& piece : pieces) times[DoingOf(piece, by_holder_)] += piece.range.length();
    std::map<Doing, size_t> numbers;
    for (const auto& [doing, time] : times) {
      const auto [entry, is_new] =
          numbers.try_emplace(time < least ? doing.OfAnyThread() : doing, numbers.size());
      group_of_[doing] = entry->second;
      if (is_new) threads_.emplace_back();
      threads_[entry->second][doing.thread] += time;
    }
  }

  size_t size() const { return threads_.size(); }
  size_t Of(const PathPiece& piece) const { return group_of_.at(DoingOf(piece, by_holder_)); }
  const std::map<ThreadId, Duration>& ThreadsOf(size_t group) const { return threads_[group]; }

 private:
  bool by_holder_;
  std::map<Doing, size_t> group_of_;
  std::vector<std::map<ThreadId, Duration>> threads_;
};

std::vector<PathTotal> AddUpPieces(const Trace& trace, PathPieces pieces, Duration least) {
  const DoingGroups groups(pieces, least);
  std::vector<PathTotal> totals(groups.size());
  std::vector<ThreadId> leaders(groups.size());
  std::vector<std::map<StringId, ZoneTime>> zones(groups.size());
  for (size_t group = 0; group < groups.size(); ++group) {
    const std::map<ThreadId, Duration>& threads = groups.ThreadsOf(group);
    leaders[group] = LargestOf(threads).first;
    totals[group].other_threads = threads.size() - 1;
  }
  for (const PathPiece& piece : pieces) {
    const size_t group = groups.Of(piece);
    PathTotal& total = totals[group];
    total.time += piece.range.length();
    total.is_pacing = piece.is_pacing;
    if (const ZoneId zone = piece.segment->zone; zone != kNone<ZoneId>)
      zones[group].try_emplace(trace.zones.all[zone].name, ZoneTime{zone}).first->second.time +=
          piece.range.length();
    if (ActorOf(*piece.segment) != leaders[group]) continue;
    if (total.ranges.empty() || piece.range.length() > total.longest.range.length()) {
      total.longest = *piece.segment;
      total.longest.range = piece.range;
    }
    if (total.ranges.empty() || total.ranges.back().end < piece.range.start)
      total.ranges.push_back(piece.range);
    total.ranges.back().end = piece.range.end;
  }
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const auto& [name, zone] : zones[group]) totals[group].zones.push_back(zone);
    std::ranges::stable_sort(totals[group].zones, std::greater(), &ZoneTime::time);
  }
  std::ranges::stable_sort(totals, std::greater(), &PathTotal::time);
  return totals;
}

std::vector<const code::CallChain*> SamplesWithin(const Trace& trace, const code::StackReader& stacks,
                                                  ThreadId thread, std::span<const TimeRange> ranges) {
  std::vector<const code::CallChain*> chains;
  auto sample = trace.samples.begin();
  for (const TimeRange range : ranges) {
    for (sample = std::ranges::lower_bound(sample, trace.samples.end(), range.start, {}, &Sample::ts);
         sample != trace.samples.end() && sample->ts < range.end + fold::kSampleAfterRun; ++sample) {
      if (sample->thread == thread && !sample->in_interrupt) chains.push_back(&stacks.Read(*sample));
    }
  }
  return chains;
}

void FindCodeOfPart(const Trace& trace, const code::StackReader& stacks, StepPart& part) {
  const PathSegment& longest = part.longest;
  if (longest.thread == kNone<ThreadId> || longest.evidence == Evidence::kStopped) return;
  if (longest.state == PathState::kRunning) {
    part.ran =
        code::FindGrownCode({part.time, SamplesWithin(trace, stacks, longest.thread, part.ranges)}, {});
  } else if (longest.state == PathState::kSleep || longest.state == PathState::kIo ||
             longest.state == PathState::kUnknown) {
    std::vector<code::WaitsAtPlace> waits = AddUpWaits(trace, stacks, longest.thread, part.ranges);
    if (!waits.empty() && waits.front().time >= Scaled(part.time, fold::kPlaceOfPart))
      part.blocked = std::move(waits.front());
  }
}

class StepMaker {
 public:
  StepMaker(const Trace& trace, const CriticalPath& path, const code::StackReader& stacks)
      : trace_(trace),
        path_(path),
        stacks_(stacks),
        shortest_(Scaled(path.target.range.length(), fold::kShortestStep)) {}

  std::vector<PathStep> Make(PathPieces pieces) {
    const DoingGroups groups(pieces, shortest_);
    std::vector<FoldItem> items;
    items.reserve(pieces.size());
    for (const PathPiece& piece : pieces) items.push_back({piece.range.length(), groups.Of(piece)});
    size_t first = 0;
    for (const size_t end : Fold(items)) {
      steps_.push_back(MakeStep(pieces.subspan(first, end - first)));
      first = end;
    }
    for (size_t i = 0; i < steps_.size(); ++i) FindHandOver(i);
    return std::move(steps_);
  }

 private:
  std::span<const PathLink> LinksWithin(Time from, Time through) const {
    return {std::ranges::lower_bound(path_.links, from, {}, &PathLink::ts),
            std::ranges::upper_bound(path_.links, std::max(from, through), {}, &PathLink::ts)};
  }

  static Time StartOf(const StepPart& part) { return part.ranges.front().start; }
  static Time EndOf(const StepPart& part) { return part.ranges.back().end; }

  PathStep MakeStep(PathPieces pieces) const {
    PathStep step{{pieces.front().range.start, pieces.back().range.end}};
    const Duration least = std::max<Duration>(1, Scaled(step.range.length(), fold::kPartOfStep));
    Duration told = 0;
    for (PathTotal& total : AddUpPieces(trace_, pieces, least)) {
      const bool is_small = total.time < std::max(least, shortest_) / 2;
      if (told >= Scaled(step.range.length(), fold::kMostOfStep) || step.parts.size() == fold::kMostParts ||
          (told > 0 && is_small))
        break;
      told += total.time;
      StepPart& part = step.parts.emplace_back(StepPart{std::move(total)});
      if (part.longest.state == PathState::kContention) FindRivals(pieces, part);
      FindCodeOfPart(trace_, stacks_, part);
    }
    step.is_scattered = told < step.range.length() / 2;
    std::ranges::sort(step.parts, {}, StartOf);
    for (size_t i = 0; i < step.parts.size(); ++i) {
      step.alternates |=
          step.parts[i].other_threads > 0 || (i > 0 && StartOf(step.parts[i]) < EndOf(step.parts[i - 1]));
    }
    step.hand_overs =
        std::ranges::count_if(LinksWithin(step.range.start, step.range.end - 1),
                              [](const PathLink& link) { return link.kind != PathLink::Kind::kTookCore; });
    return step;
  }

  static void FindRivals(PathPieces pieces, StepPart& part) {
    std::map<ThreadId, std::pair<Duration, const PathPiece*>> rivals;  // With the longest.
    for (const PathPiece& piece : pieces) {
      if (piece.segment->state != PathState::kContention || piece.segment->walked != part.longest.walked)
        continue;
      auto& [time, longest] = rivals[piece.segment->thread];
      time += piece.range.length();
      if (longest == nullptr || piece.range.length() > longest->range.length()) longest = &piece;
    }
    const auto [time, longest] =
        std::ranges::max_element(rivals, {}, [](const auto& entry) { return entry.second.first; })->second;
    std::tie(part.rivals, part.rival_time, part.longest) = std::tuple(rivals.size(), time, *longest->segment);
  }

  // Without the rounds that come back to a thread.
  std::vector<PathLink> ChainFrom(ThreadId start, Time from, Time through) const {
    std::vector<PathLink> chain;
    std::map<ThreadId, size_t> lengths{{start, 0}};
    for (const PathLink& link : LinksWithin(from, through)) {
      if (link.kind == PathLink::Kind::kTookCore || link.from != (chain.empty() ? start : chain.back().to))
        continue;
      chain.push_back(link);
      const size_t length = lengths.try_emplace(link.to, chain.size()).first->second;
      for (; chain.size() > length; chain.pop_back()) {
        if (chain.back().to != link.to) lengths.erase(chain.back().to);
      }
    }
    return chain;
  }

  bool HasPartUpTo(size_t last, ThreadId thread) const {
    return std::ranges::any_of(std::span(steps_).first(last + 1), [&](const PathStep& step) {
      return std::ranges::any_of(step.parts,
                                 [&](const StepPart& part) { return part.longest.walked == thread; });
    });
  }

  void FindHandOver(size_t number) {
    const StepPart& last = *std::ranges::max_element(steps_[number].parts, {}, EndOf);
    const Time through =
        number + 1 < steps_.size() ? StartOf(steps_[number + 1].parts.front()) : path_.target.range.end;
    HandOver& then = steps_[number].then;
    if (last.other_threads > 0) return;
    then.links = ChainFrom(last.longest.walked, EndOf(last), through);
    // The GPU's part tells of the one, and the kernel's workers only pass things on.
    then.links.erase(std::ranges::find(then.links, PathLink::Kind::kRequested, &PathLink::kind),
                     then.links.end());
    while (!then.links.empty() && trace_.threads[then.links.back().to].in_kernel) then.links.pop_back();
    for (size_t i = 0; i < then.links.size(); ++i) {
      const PathLink& link = then.links[i];
      if (link.kind != PathLink::Kind::kReadied || trace_.threads[link.to].in_kernel) continue;
      const Wait wait = WaitBefore(trace_, link.to, trace_.scheduling.RunsThrough(link.to, link.ts - 1));
      if (wait.since == kNoTime || wait.preempted || link.ts - wait.since < shortest_) continue;
      code::WaitPlace where = PlaceOfWait(trace_, stacks_, wait);
      if (where.kind != WaitKind::kLock && link.to != path_.target.thread && !HasPartUpTo(number, link.to))
        continue;
      std::tie(then.awaited, then.waited, then.where) = std::tuple(i, link.ts - wait.since, std::move(where));
      return;
    }
  }

  const Trace& trace_;
  const CriticalPath& path_;
  const code::StackReader& stacks_;
  Duration shortest_;
  std::vector<PathStep> steps_;
};

}  // namespace

std::vector<PathTotal> AddUp(const Trace& trace, std::span<const PathSegment> segments,
                             const PacingTime& pacing) {
  return AddUpPieces(trace, CutIntoPieces(segments, pacing), 0);
}

std::vector<StepPart> FindLargestParts(const Trace& trace, std::span<const PathSegment> segments,
                                       const code::StackReader& stacks) {
  Duration whole = 0;
  for (const PathSegment& segment : segments) whole += segment.range.length();
  std::vector<StepPart> parts;
  Duration told = 0;
  for (PathTotal& total : AddUpPieces(trace, CutIntoPieces(segments, {}), kMaxTime)) {
    if (told > 0 && (told >= Scaled(whole, whole_command::kMostTold) || parts.size() == fold::kMostParts ||
                     total.time < Scaled(whole, whole_command::kLeastTold)))
      break;
    told += total.time;
    StepPart& part = parts.emplace_back(StepPart{std::move(total)});
    Duration of_leader = 0;
    for (const TimeRange range : part.ranges) of_leader += range.length();
    // The samples are those of one thread.
    if (part.longest.state != PathState::kRunning || of_leader >= Scaled(part.time, fold::kMostOfStep))
      FindCodeOfPart(trace, stacks, part);
    // Nobody will look up an address in a program that their command merely calls.
    const code::Place& place = part.ran.place;
    const bool is_only_main = part.ran.parts.empty() && place.call.empty() &&
                              LowerCase(SplitOnce(place.function, '(').first).ends_with("main");
    if (!place.unnamed_module.empty() || part.ran.is_guess || is_only_main) part.ran = {};
    part.ran.place.caller.clear();
    if (!part.blocked.where.place.unnamed_module.empty())
      part.blocked.where.place = {.call = part.blocked.where.place.call};
  }
  return parts;
}

std::vector<PathStep> FoldIntoSteps(const Trace& trace, const CriticalPath& path, const PacingTime& pacing,
                                    const code::StackReader& stacks) {
  return StepMaker(trace, path, stacks).Make(CutIntoPieces(path.segments, pacing));
}

}  // namespace stallscope
