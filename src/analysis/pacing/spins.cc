#include "analysis/pacing/spins.h"

#include <numeric>
#include <unordered_map>

#include "analysis/basics/statistics.h"
#include "analysis/code/function_names.h"
#include "analysis/code/use.h"
#include "analysis/pacing/thresholds.h"
#include "analysis/waits/waits.h"

namespace stallscope::pacing {
namespace {

// A place in each turn that lies between two exact events: the edges of zones and of the swap, and wake-ups.
struct Spot {
  StringId zone;
  std::optional<StringId> next_zone;  // None at the end of the turn, and before the swap.
  bool is_in_swap = false;

  auto operator<=>(const Spot&) const = default;
};

struct Reading {
  bool is_named = false;
  bool reads_clock = false;  // Or yields, as such a loop may between its looks.
  bool yields = false;
  const code::Routine* function = nullptr;  // The program's own that does so, if any is known.
};

struct SampleReading {
  Time ts;
  Reading reading;
};

// What the samples say of one spot.
struct ClockLoop {
  bool has_names = false;
  bool is_found = false;
  const code::Routine* function = nullptr;
  double share = 0;

  bool Has(const SampleReading& sample) const {
    return sample.reading.reads_clock && sample.reading.function == function;
  }
};

std::vector<Time> EdgesOf(const Pauses& pauses, Time TimeRange::* edge) {
  std::vector<Time> times;
  for (const Pause& pause : pauses) times.push_back(pause.range.*edge);
  return times;
}

class SpinFinder {
 public:
  SpinFinder(const Trace& trace, const Cadence& cadence, const std::vector<Time>& wakes)
      : trace_(trace), cadence_(cadence), wakes_(wakes), stacks_(trace) {}

  Spins Find(bool has_other_cap) {
    const size_t turns = cadence_.beats.size() - 1;
    const size_t first = (turns - std::min(turns, kTurnsSearched)) / 2;
    const size_t end = std::min(turns, first + kTurnsSearched);
    for (const auto& [spot, pieces] : CutTurns(first, end, std::nullopt)) {
      std::vector<Duration> lengths(pieces.size());
      std::ranges::transform(pieces, lengths.begin(), &Pause::length);
      if (pieces.size() < (end - first) / 2 || Median(lengths) < Scaled(cadence_.turn, kShortestSpin))
        continue;
      const std::vector<Time> ends = EdgesOf(pieces, &TimeRange::end);
      Rhythm rhythm = FindRhythm(pieces, cadence_, kNoiseOfSpin);
      const bool ends_it = rhythm.certainty == Rhythm::Certainty::kCap && EndsOnTheBeat(pieces);
      const bool is_punctual = Spread(Gaps(ends)) <= Scaled(cadence_.turn, kPunctual);
      const bool lies_in_it = !has_other_cap && spot.zone == StringId::kEmpty && HoldsTheBeat(pieces);
      if ((!ends_it && !lies_in_it) || IsBlockedIn(pieces)) continue;
      const ClockLoop loop = FindClockLoop(pieces);
      if (ends_it ? !loop.is_found && (loop.has_names || !is_punctual)
                  : !loop.is_found || loop.share >= 1 - kLeastClockShare)
        continue;
      if (!ends_it)
        rhythm = {Rhythm::Certainty::kCap, Median(Gaps(ends)), Scaled(cadence_.turn, kMostTolerance)};
      rhythm.spins = true;
      Pauses spins = Narrow(CutTurns(0, turns, spot)[spot], loop, rhythm);
      return {rhythm, std::move(spins)};
    }
    return {};
  }

 private:
  // Each spot's longest piece in each turn, from the last wake-up in it.
  std::map<Spot, Pauses> CutTurns(size_t first, size_t end, std::optional<Spot> only) const {
    std::map<Spot, Pauses> spots;
    for (size_t turn = first; turn < end; ++turn) {
      const Time start = cadence_.beats[turn];
      const Time swap = cadence_.swaps.empty() ? kMaxTime : std::max(start, cadence_.swaps[turn + 1]);
      std::optional<StringId> next;
      for (Time now = cadence_.beats[turn + 1]; now > start;) {
        const Zones::Piece piece = trace_.zones.InnermostBefore(cadence_.thread, now);
        const Spot spot{NameOfZone(trace_, piece.zone), now == swap ? std::nullopt : next, now > swap};
        const Time since = std::max(piece.since, spot.is_in_swap ? swap : start);
        if (!only || spot == *only) {
          const auto woken = std::ranges::upper_bound(wakes_, now);
          const Pause own({woken == wakes_.begin() ? since : std::max(since, woken[-1]), now}, now,
                          piece.zone);
          Pauses& pieces = spots[spot];
          if (pieces.empty() || pieces.back().range.end <= start) pieces.push_back(own);
          if (own.length > pieces.back().length) pieces.back() = own;
        }
        next = spot.zone;
        now = since;
      }
    }
    return spots;
  }

  // Under any cap, work and the wait for that cap make up for one another. The limiter is the one that ends
  // on the beat.
  static bool EndsOnTheBeat(const Pauses& pieces) {
    const std::vector<Duration> ends = Gaps(EdgesOf(pieces, &TimeRange::end));
    const Duration noise = std::max(kNoiseOfSpin, Scaled(Spread(ends), kSpreadsToCount));
    const auto count_off_beat = [noise](const std::vector<Duration>& gaps) {
      return std::ranges::count_if(
          gaps, [&, beat = Median(gaps)](Duration gap) { return std::abs(gap - beat) > noise; });
    };
    return count_off_beat(Gaps(EdgesOf(pieces, &TimeRange::start))) >
           Scaled(count_off_beat(ends) + 1, kStartsOffBeat);
  }

  // Work follows the spin, so neither edge is punctual. But they do not drift, and no cap ends at the start.
  bool HoldsTheBeat(const Pauses& pieces) const {
    const std::vector<Time> ends = EdgesOf(pieces, &TimeRange::end);
    return !cadence_.swaps.empty() && cadence_.pacer == kNone<ProcessId> && KeepToGrid(ends) &&
           Scaled(Deviation(Gaps(EdgesOf(pieces, &TimeRange::start))), kStartsOffBeat) >=
               Deviation(Gaps(ends));
  }

  bool IsBlockedIn(const Pauses& pieces) const {
    const Scheduling& scheduling = trace_.scheduling;
    std::vector<Duration> blocked;
    std::vector<Duration> lengths;
    for (const Pause& piece : pieces) {
      blocked.push_back(0);
      lengths.push_back(piece.length);
      const size_t last = scheduling.RunsThrough(cadence_.thread, piece.range.end - 1);
      for (size_t number = scheduling.RunsThrough(cadence_.thread, piece.range.start); number < last;
           ++number) {
        const Wait wait = WaitBefore(trace_, cadence_.thread, number);
        if (wait.since != kNoTime) blocked.back() += std::max(wait.runnable, wait.since) - wait.since;
      }
    }
    return Median(blocked) > Scaled(Median(lengths), kBlockedInSpin);
  }

  Reading Read(const Sample& sample) {
    const code::CallChain& chain = stacks_.Read(sample);
    const auto [entry, is_new] = readings_.try_emplace(&chain);
    Reading& reading = entry->second;
    for (size_t i = 0; is_new && i < chain.calls.size() && !reading.reads_clock; ++i) {
      const code::Routine& routine = *chain.calls[i];
      if (routine.owner == code::Owner::kKernel) break;
      reading.is_named = reading.is_named || routine.is_named;
      reading.yields = code::Yields(routine.name);
      reading.reads_clock = reading.yields || (routine.is_named && code::TellsTheTime(routine.name));
      if (!reading.reads_clock && routine.owner == code::Owner::kProgram) reading.function = &routine;
    }
    return reading;
  }

  std::vector<SampleReading> SamplesIn(TimeRange range) {
    std::vector<SampleReading> found;
    for (auto sample = std::ranges::lower_bound(trace_.samples, range.start, {}, &Sample::ts);
         sample != trace_.samples.end() && sample->ts < range.end; ++sample) {
      if (sample->thread == cadence_.thread && !sample->in_interrupt)
        found.push_back({sample->ts, Read(*sample)});
    }
    return found;
  }

  // Of the functions that read the clock much, the one that comes last.
  ClockLoop FindClockLoop(const Pauses& pieces) {
    ClockLoop loop;
    std::vector<std::vector<SampleReading>> samples;
    std::map<const code::Routine*, std::vector<Duration>> before_end;
    Duration reads = 0;
    Duration yields = 0;
    Duration all = 0;
    for (const Pause& piece : pieces) {
      for (const auto& [ts, reading] : samples.emplace_back(SamplesIn(piece.range))) {
        ++all;
        loop.has_names = loop.has_names || reading.is_named;
        if (!reading.reads_clock) continue;
        ++reads;
        yields += reading.yields ? 1 : 0;
        before_end[reading.function].push_back(piece.range.end - ts);
      }
    }
    Duration nearest = kMaxTime;
    Duration own = 0;
    for (const auto& [function, times] : before_end) {
      if (Ratio(std::ssize(times), reads) < kShareOfClockReads || Median(times) >= nearest) continue;
      std::tie(nearest, own, loop.function) = std::tuple(Median(times), std::ssize(times), function);
    }
    Duration spanned = 0;
    for (const std::vector<SampleReading>& some : samples) spanned += std::ssize(SpinAmong(some, loop));
    loop.share = Ratio(own, all);
    loop.is_found = own >= static_cast<Duration>(kFewestClockSamples) && loop.share >= kLeastClockShare &&
                    Ratio(own, spanned) >= kSolidSpin && Ratio(reads - yields, reads) >= kLooksAmongYields;
    return loop;
  }

  // From the loop's first sample to its last.
  static std::span<const SampleReading> SpinAmong(std::span<const SampleReading> samples,
                                                  const ClockLoop& loop) {
    while (!samples.empty() && !loop.Has(samples.front())) samples = samples.subspan(1);
    while (!samples.empty() && !loop.Has(samples.back())) samples = samples.first(samples.size() - 1);
    return samples;
  }

  TimeRange SpinIn(TimeRange piece, const ClockLoop& loop, Duration period) {
    // A spin that fills its piece has exact edges, as long as the frame is on time.
    if (!loop.is_found || (loop.share >= kPureSpin && piece.length() <= period)) return piece;
    const std::vector<SampleReading> samples = SamplesIn(piece);
    const std::span<const SampleReading> spin = SpinAmong(samples, loop);
    if (spin.empty()) return {};
    const auto between = [](const SampleReading* earlier) {
      return std::midpoint(earlier[0].ts, earlier[1].ts);
    };
    return {spin.data() == samples.data() ? piece.start : between(spin.data() - 1),
            &spin.back() == &samples.back() ? piece.end : between(&spin.back())};
  }

  Pauses Narrow(const Pauses& pieces, const ClockLoop& loop, Rhythm& rhythm) {
    Pauses spins;
    std::vector<Duration> lengths;
    for (size_t i = 0; i < pieces.size(); ++i) {
      const TimeRange piece = pieces[i].range;
      const bool follows = i > 0 && cadence_.BeatsThrough(piece.end - 1) ==
                                        cadence_.BeatsThrough(pieces[i - 1].range.end - 1) + 1;
      const Time deadline = (follows ? pieces[i - 1].range.end : piece.start) + rhythm.period;
      TimeRange spin = SpinIn(piece, loop, rhythm.period);
      if (spin.end > deadline + rhythm.tolerance) spin.end = deadline;
      if (spin.empty()) continue;
      spins.emplace_back(spin, spin.end, pieces[i].zone);
      lengths.push_back(spin.length());
    }
    rhythm.length = Median(lengths);
    if (!spins.empty()) rhythm.zone = spins[spins.size() / 2].zone;
    return spins;
  }

  const Trace& trace_;
  const Cadence& cadence_;
  const std::vector<Time>& wakes_;
  code::StackReader stacks_;
  std::unordered_map<const code::CallChain*, Reading> readings_;
};

}  // namespace

Spins FindSpins(const Trace& trace, const Cadence& cadence, const std::vector<Time>& wakes,
                bool has_other_cap) {
  if (cadence.beats.size() <= kFewestTurnsToSpin || trace.scheduling.RunCount(cadence.thread) == 0 ||
      trace.handovers.StallsOf(cadence.thread) != nullptr ||
      Spread(Gaps(cadence.beats)) > Scaled(cadence.turn, kUnsteadyFrames))
    return {};
  return SpinFinder(trace, cadence, wakes).Find(has_other_cap);
}

}  // namespace stallscope::pacing
