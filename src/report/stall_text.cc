#include "report/stall_text.h"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/cause_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

constexpr std::string_view kWasBusy = "was busy";

std::string WhatHappened(const Trace& trace, const Frame& stall, const Cause& cause) {
  if (cause.meanwhile)
    return fmt::format("was blocked while thread {} ran", trace.TidOf(cause.meanwhile->thread));
  const bool is_own = cause.thread == stall.thread;
  if (is_own && (cause.kind == CauseKind::kCpu || cause.longest.evidence == Evidence::kNotCovered))
    return std::string(kWasBusy);
  return cause.waiter ? "waited for " + NameIn(trace, cause, cause.thread) : "was held up";
}

std::string NameOfStalled(const Trace& trace, const FrameStream& stream, const Frame& stall) {
  const int32_t tid = trace.TidOf(stall.thread);
  if (stream.is_in_front && tid != trace.PidOf(stream.process))
    return fmt::format("The UI thread of {} (thread {})", trace.ProcessName(stream.process), tid);
  const std::string number = fmt::format("thread {}", tid);
  return stream.name.ends_with(number) ? stream.name : fmt::format("{} ({})", stream.name, number);
}

const Frame& StallAt(const Explanation& stalls, size_t late) {
  return stalls.frames.all[stalls.late_frames[late].frame];
}

std::string TellOfEndlessStall(const Trace& trace, const Explanation& stalls, const Finding& finding) {
  const Frame& stall = StallAt(stalls, finding.late.front());
  const std::string because = BecauseOf(trace, stalls.CauseOf(finding));
  return fmt::format("{} hung at {} s{}{}", NameOfStalled(trace, stalls.frames.streams[stall.stream], stall),
                     SecondsInto(trace, stall.range.start), because.empty() ? "" : " ", because);
}

// "about 1.4 s", or "up to 2.098 s" where they differ much.
std::string LengthOfEach(const Explanation& stalls, const Finding& finding) {
  constexpr double kAlike = 1.5;
  std::vector<Duration> lengths;
  lengths.reserve(finding.late.size());
  for (const size_t late : finding.late) lengths.push_back(StallAt(stalls, late).range.length());
  const auto [shortest, longest] = std::ranges::minmax(lengths);
  if (longest > Scaled(shortest, kAlike)) return "up to " + FormatDuration(longest);
  const Duration typical = std::accumulate(lengths.begin(), lengths.end(), Duration{0}) / std::ssize(lengths);
  return "about " + (typical >= kSecond && typical < 10 * kSecond
                         ? fmt::format("{:.1f} s", Ratio(typical, kSecond))
                         : FormatDuration(typical));
}

// ", mostly in `decode`", if the samples or the wait's stack say so of the longest.
std::string MostlyIn(const Cause& cause, Duration whole) {
  const code::GrownCode& ran = cause.meanwhile ? cause.meanwhile->ran : cause.ran;
  const bool has_run = !ran.place.empty();
  const code::Place& place = has_run ? ran.place : cause.blocked.where.place;
  if (place.empty() || ran.is_guess || (has_run ? ran.time : cause.blocked.time) <= whole / 2) return {};
  const std::string function = QuotedBriefly(place.function);
  const std::string call = QuotedBriefly(place.call);
  if (place.function.empty() || place.call.empty() || call == function)
    return ", mostly in " + (place.function.empty() ? call : function);
  return fmt::format(", mostly in calls from {} to {}", function, call);
}

// The busy stretches of the thread that ran during each of the finding's stalls; or null.
const Finding* StretchesBehind(const Explanation& stalls, const Finding& finding) {
  const Cause& cause = stalls.CauseOf(finding);
  if (!cause.meanwhile) return nullptr;
  const auto found = std::ranges::find_if(stalls.findings, [&](const Finding& other) {
    if (stalls.CauseOf(other).kind != CauseKind::kCpu || other.late.size() <= finding.late.size() ||
        StallAt(stalls, other.late.front()).thread != cause.meanwhile->thread)
      return false;
    std::set<size_t> met;
    for (const size_t late : finding.late) {
      const TimeRange wait = stalls.late_frames[late].causes.front().longest.range;
      const auto stretch = std::ranges::find_if(other.late, [&](size_t each) {
        return wait.ClippedTo(StallAt(stalls, each).range).length() > wait.length() / 2;
      });
      if (stretch != other.late.end()) met.insert(*stretch);
    }
    return met.size() == finding.late.size();
  });
  return found == stalls.findings.end() ? nullptr : &*found;
}

std::string BriefOnFinding(const Trace& trace, const Explanation& stalls, const Finding& finding) {
  const Frame& worst = StallAt(stalls, finding.late.front());
  const std::string who = NameOfStalled(trace, stalls.frames.streams[worst.stream], worst);
  const Cause& cause = stalls.CauseOf(finding);
  if (worst.is_open) return TellOfEndlessStall(trace, stalls, finding);
  const std::string length =
      finding.late.size() == 1
          ? "for " + FormatDuration(worst.range.length())
          : fmt::format("{} times, for {} each", finding.late.size(), LengthOfEach(stalls, finding));
  const std::string place = MostlyIn(cause, worst.range.length());
  if (cause.meanwhile)
    return fmt::format("{} was blocked {}, while thread {} ran{}", who, length,
                       trace.TidOf(cause.meanwhile->thread), place);
  const std::string what = WhatHappened(trace, worst, cause);
  if (what == kWasBusy) {
    const bool is_one_zone =
        worst.zone != kNone<ZoneId> && std::ranges::all_of(finding.late, [&](size_t late) {
          return trace.ZoneName(StallAt(stalls, late).zone) == trace.ZoneName(worst.zone);
        });
    return fmt::format(
        "{} {} {}{}", who, what, length,
        place.empty() && is_one_zone ? ", in " + QuotedBriefly(trace.ZoneName(worst.zone)) : place);
  }
  const std::string because = BecauseOf(trace, cause);
  return fmt::format("{} was held up {}{}", who, length,
                     because.empty() ? ", and the trace does not show why" : ", " + because);
}

}  // namespace

std::string BriefOnStalls(const Trace& trace, const Explanation& stalls) {
  const Finding& finding = stalls.findings.front();
  const Frame& worst = StallAt(stalls, finding.late.front());
  const std::string who = NameOfStalled(trace, stalls.frames.streams[worst.stream], worst);
  if (const Finding* busy = StretchesBehind(stalls, finding)) {
    const Frame& longest = StallAt(stalls, busy->late.front());
    return fmt::format("{} was blocked during {} of {} stretches of {} in which thread {} ran{}", who,
                       finding.late.size(), busy->late.size(), LengthOfEach(stalls, *busy),
                       trace.TidOf(longest.thread), MostlyIn(stalls.CauseOf(*busy), longest.range.length()));
  }
  return BriefOnFinding(trace, stalls, finding);
}

FindingText TextOfStalls(const Trace& trace, const Explanation& stalls, const Finding& finding) {
  const Frame& worst = stalls.frames.all[stalls.WorstOf(finding).frame];
  const Cause& cause = stalls.CauseOf(finding);
  const size_t count = finding.late.size();
  const std::string who = NameOfStalled(trace, stalls.frames.streams[worst.stream], worst);
  const std::string what = WhatHappened(trace, worst, cause);
  const std::string at = SecondsInto(trace, worst.range.start);
  const std::string length = FormatDuration(worst.range.length());
  if (worst.is_open)
    return {TellOfEndlessStall(trace, stalls, finding) + ".", TextOf(trace, cause) + ".",
            AdviceOn(trace, cause)};
  if (count == 1)
    return {fmt::format("{} {}, for {} from {} s.", who, what, length, at), TextOf(trace, cause) + ".",
            AdviceOn(trace, cause), BriefOnFinding(trace, stalls, finding) + "."};
  return {fmt::format("{} {}: {} times, for {} in all.", who, what, FormatCount(count),
                      FormatDuration(finding.excess)),
          fmt::format("The worst lasted {} from {} s. {}.", length, at, TextOf(trace, cause)),
          AdviceOn(trace, cause), BriefOnFinding(trace, stalls, finding) + "."};
}

std::string NameOfProgram(const Trace& trace, const ProgramAtWork& program) {
  constexpr const char* kWhy[] = {"the recorded program", "the program in focus", "the busiest program"};
  return fmt::format("{}, {}",
                     program.process == kNone<ProcessId> ? trace.ThreadName(program.threads.front())
                                                         : trace.ProcessName(program.process),
                     kWhy[static_cast<size_t>(program.why)]);
}

std::string VerdictOf(const Trace& trace, const Stalls& stalls) {
  const ProgramAtWork& program = stalls.program;
  const std::string name = NameOfProgram(trace, program);
  const Explanation& explained = stalls.explained;
  if (explained.findings.empty())
    return fmt::format(
        "No thread of {}, was busy or held up for {} at a stretch. Its threads were busy for {} in all{}.",
        name, FormatDuration(spans::kLeastStall), FormatDuration(program.busy),
        trace.samples.empty() ? "" : ", and \"stallscope stacks\" shows where");
  return fmt::format("These are the longest stalls and busy stretches of {}. {}", name,
                     TextOfStalls(trace, explained, explained.findings.front()).headline);
}

}  // namespace stallscope
