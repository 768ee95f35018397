// Who woke a thread, and whom it woke.
#include <fmt/core.h>

#include <map>

#include "analysis/path/path_steps.h"
#include "base/text.h"
#include "report/concurrency_text.h"
#include "report/priority_text.h"
#include "report/words.h"
#include "timeline/details/sections.h"

namespace stallscope::details {
namespace {

constexpr size_t kMostWaitsListed = 4;
constexpr size_t kMostWokenListed = 8;
constexpr size_t kMostPreemptionsPassed = 1000;

// "woken by Loader", "slept until woken by the timer".
std::string WhyItWaited(const Trace& trace, const Blocking& blocking, TimeRange range) {
  const Wait& wait = blocking.wait;
  if (!wait.preempted && wait.runnable != kNoTime) range.end = wait.runnable;
  range.start = std::min(range.start, range.end - 1);
  return concurrency::WhyOf(trace, {.thread = wait.thread, .range = range, .blocking = blocking});
}

std::optional<Link> LinkOfAwaited(const WakeCause& cause) {
  if (cause.evidence == Evidence::kGpuJob) return RefOf(static_cast<GpuJobId>(cause.detail));
  if (cause.evidence == Evidence::kFlip) return RefOf(static_cast<FlipId>(cause.detail));
  if (cause.evidence == Evidence::kDiskRequest) return static_cast<DiskRequestId>(cause.detail);
  return std::nullopt;
}

// The number of the last wait up to `number` in which the thread had not merely lost its core.
std::optional<size_t> LastBlocking(const Trace& trace, ThreadId thread, size_t number) {
  for (size_t passed = 0; passed <= std::min(number, kMostPreemptionsPassed); ++passed) {
    if (!WaitBefore(trace, thread, number - passed).preempted) return number - passed;
  }
  return std::nullopt;
}

// The next link of a chain.
void TellOfWakersWait(const Trace& trace, ThreadId waker, Time ts, Section& section) {
  const size_t runs = trace.scheduling.RunsThrough(waker, ts);
  const std::optional<size_t> number = runs == 0 ? std::nullopt : LastBlocking(trace, waker, runs - 1);
  if (!number || !WaitBefore(trace, waker, *number).is_whole) return;
  const Spot wait = SpotOfWait(trace, waker, *number);
  section.Say(Text(trace.ThreadName(waker, ts) + " had itself ")
                  .Add("waited " + FormatDuration(wait.range.length()), wait)
                  .Add(fmt::format(", until {} before.", FormatDuration(ts - wait.range.end))));
}

void TellOfEnder(const Trace& trace, const Blocking& blocking, TimeRange range, Section& section) {
  const Wait& wait = blocking.wait;
  const WakeCause& cause = blocking.cause;
  const bool has_waker = cause.waker != kNone<ThreadId> && wait.wake;
  if (!has_waker || cause.state != PathState::kUnknown) {
    Text text(Capitalised(WhyItWaited(trace, blocking, range)), LinkOfAwaited(cause));
    if (const ThreadId rival = PreemptorOf(wait); rival != kNone<ThreadId>)
      text.LinkName(trace.ThreadName(rival, wait.since), SpotOfMoment(trace, rival, wait.since));
    section.Say(text.Add(wait.wake ? fmt::format(". That ended at {}.", TimeOf(trace, wait.wake->ts)) : "."));
  }
  if (!has_waker) return;
  const Time ts = wait.wake->ts;
  section.Say(NameAt(trace, cause.waker, ts, wait.thread)
                  .Add(wait.wake->wake.kind == WakeKind::kCreated ? " created it" : " woke it")
                  .Append(InZoneAt(trace, cause.waker, ts))
                  .Add(fmt::format(" at {}{}.", TimeOf(trace, ts), cause.inferred ? " (inferred)" : "")));
}

std::string ComparePriorities(const Trace& trace, const PathSegment& contention) {
  const std::string rivals = DescribePriority(trace, contention.priority);
  return contention.priority == contention.walked_priority
             ? "both " + rivals
             : fmt::format("{}, against {}", rivals, DescribePriority(trace, contention.walked_priority));
}

void TellOfCore(const Trace& trace, const Wait& wait, Section& section) {
  if (wait.runnable == kNoTime || !wait.after) return;
  const TimeRange ready{wait.runnable, wait.after->range.start};
  if (ready.empty()) return section.Say(Text(fmt::format("It ran at once, on CPU {}.", wait.after->cpu)));
  std::vector<PathTotal> rivals = AddUp(trace, FindOwnStates(trace, wait.thread, ready));
  if (rivals.empty() || rivals.front().longest.state == PathState::kUnknown) return;
  const PathSegment most = rivals.front().longest;
  std::erase_if(rivals, [](const PathTotal& total) { return total.longest.state != PathState::kContention; });
  Text text(fmt::format("It {}waited {} for a core", wait.preempted ? "" : "then ",
                        FormatDuration(ready.length())));
  if (most.evidence == Evidence::kThrottled) {
    text.Add(", held back by a limit on its CPU time");
  } else if (!rivals.empty()) {
    const PathSegment& held = rivals.front().longest;
    text.Add(rivals.front().time == ready.length()
                 ? ", behind "
                 : fmt::format(", {} of it behind ", FormatDuration(rivals.front().time)))
        .Append(NameAt(trace, held.thread, held.range.start, wait.thread))
        .Add(fmt::format(" on CPU {} ({})", held.cpu, ComparePriorities(trace, held)));
    // Then the sentence before, that it was preempted, says nothing more.
    if (held.thread == PreemptorOf(wait)) section.rows.clear();
    if (rivals.size() > 1) text.Add(", and behind " + Counted(rivals.size() - 1, "other thread"));
  } else if (most.state == PathState::kReady) {
    text.Add(fmt::format(", while CPU {} came out of idle", most.cpu));
  }
  section.Say(text.Add("."));
}

void NoteMissingWaker(const Trace& trace, const Blocking& blocking, Description& description) {
  if (blocking.wait.preempted || !blocking.wait.after) return;
  const bool is_unnamed = blocking.cause.evidence == Evidence::kUnnamedInterrupt;
  const Missing* missing = trace.FindMissing(is_unnamed ? Data::kInterrupts : Data::kWakeUps);
  if (missing != nullptr && (is_unnamed || !blocking.wait.wake))
    description.Note(
        fmt::format("What woke it is not known, because {}. To see that, {}.", missing->why, missing->fix));
}

// "2 ms earlier, Loader had woken the thread out of a wait of 5 ms."
void TellOfLastWake(const Trace& trace, ThreadId thread, size_t number, Time ts, Section& section) {
  const std::optional<size_t> blocked = LastBlocking(trace, thread, number);
  if (!blocked) return;
  const Wait wait = WaitBefore(trace, thread, *blocked);
  const Spot spot = SpotOfWait(trace, thread, *blocked);
  const ThreadId waker = CauseOf(trace, wait).waker;
  const bool has_waker = waker != kNone<ThreadId> && wait.wake;
  if (!has_waker && !wait.is_whole) return;
  Text text(fmt::format("{} earlier, ", FormatDuration(ts - (has_waker ? wait.wake->ts : spot.range.end))));
  if (has_waker) {
    text.Append(NameAt(trace, waker, wait.wake->ts, thread))
        .Add(wait.wake->wake.kind == WakeKind::kCreated ? " had created the thread"
                                                        : " had woken the thread");
  } else {
    text.Add("the thread had come");
  }
  if (wait.is_whole) text.Add(" out of ").Add("a wait of " + FormatDuration(spot.range.length()), spot);
  section.Say(text.Add("."));
}

// "woken by Loader, then 4 ms for a core".
Text TellInShort(const Trace& trace, const Blocking& blocking, TimeRange range) {
  constexpr int kPartWorthTelling = 5;
  const Wait& wait = blocking.wait;
  Text text(WhyItWaited(trace, blocking, range));
  if (const ThreadId waker = blocking.cause.waker; waker != kNone<ThreadId> && wait.wake)
    text.LinkName(trace.ThreadName(waker, wait.wake->ts), SpotOfMoment(trace, waker, wait.wake->ts));
  if (const ThreadId rival = PreemptorOf(wait); rival != kNone<ThreadId>)
    text.LinkName(trace.ThreadName(rival, wait.since), SpotOfMoment(trace, rival, wait.since));
  if (wait.wake && wait.is_whole && range.end - wait.runnable > range.length() / kPartWorthTelling)
    text.Add(fmt::format(", then {} for a core", FormatDuration(range.end - wait.runnable)));
  return text;
}

class WokenList {
 public:
  explicit WokenList(const Trace& trace) : trace_(trace) {}

  void Scan(const Cpu& cpu, TimeRange range, const WakeTest& test) {
    for (size_t row = cpu.wakes.CountBefore(range.start);
         row < cpu.wakes.size() && cpu.wakes.ts[row] <= range.end; ++row) {
      const Wake& wake = cpu.wakes.rows[row];
      const Time ts = cpu.wakes.ts[row];
      if (wake.target == kNone<ThreadId> || wake.target == ThreadId::kIdle) continue;
      const size_t number = trace_.scheduling.RunsThrough(wake.target, ts - 1);
      const Wait wait = WaitBefore(trace_, wake.target, number);
      const bool ended_it = wait.wake && wait.wake->ts == ts && wait.wake->cpu == cpu.index &&
                            wait.wake->wake.kind == wake.kind;
      if (!ended_it || !test(wait, CauseOf(trace_, wait))) continue;
      Woken& woken = by_thread_[wake.target];
      const Duration waited = wait.before ? ts - wait.since : 0;
      if (woken.count++ == 0 || waited > woken.longest)
        woken = {wake.target, woken.count, number, waited, ts};
    }
  }

  Section Tell() const {
    std::vector<Woken> all;
    all.reserve(by_thread_.size());
    for (const auto& [thread, woken] : by_thread_) all.push_back(woken);
    std::ranges::stable_sort(all, std::greater(),
                             [](const Woken& woken) { return std::pair(woken.count, woken.longest); });
    Section section{"It woke"};
    for (const Woken& woken : std::span(all).first(std::min(all.size(), kMostWokenListed))) {
      Text text(ThreadLabel(trace_, woken.thread, woken.ts), SpotOfWait(trace_, woken.thread, woken.number));
      if (woken.count > 1) text.Add(", " + Counted(woken.count, "time"));
      if (woken.count == 1 && woken.longest > 0)
        text.Add(", which had waited " + FormatDuration(woken.longest));
      section.Say(text);
    }
    if (all.size() > kMostWokenListed)
      section.Say(Text("and " + Counted(all.size() - kMostWokenListed, "other thread")));
    return section;
  }

 private:
  // The rest is of its longest wait.
  struct Woken {
    ThreadId thread = kNone<ThreadId>;
    size_t count = 0;
    size_t number = 0;
    Duration longest = 0;
    Time ts = 0;
  };

  const Trace& trace_;
  std::map<ThreadId, Woken> by_thread_;
};

Section ListSubmittedJobs(const Trace& trace, ThreadId thread, TimeRange range) {
  std::vector<std::pair<Duration, GpuJobId>> jobs;
  for (const GpuJob& job : trace.gpu.jobs) {
    if (job.thread == thread && range.Contains(job.submitted))
      jobs.emplace_back(job.started == kNoTime || job.ended == kNoTime ? 0 : job.ended - job.started,
                        trace.gpu.jobs.IdOf(job));
  }
  std::ranges::stable_sort(jobs, std::greater(), [](const auto& job) { return job.first; });
  Section section{"It submitted " + Counted(jobs.size(), "GPU job"), Section::Kind::kTable};
  jobs.resize(std::min(jobs.size(), kMostWaitsListed));
  for (const auto& [time, id] : jobs)
    section.rows.push_back(
        {Text(time > 0 ? FormatDuration(time) : ""), Text(NameOfJob(trace, id), RefOf(id))});
  return section;
}

Section ListSentFlows(const Trace& trace, ThreadId thread, TimeRange range) {
  const std::vector<Flow>& flows = trace.handovers.flows;
  Section section{"It passed work to"};
  for (auto flow = std::ranges::lower_bound(flows, range.start, {}, &Flow::sent);
       flow != flows.end() && flow->sent < range.end && section.rows.size() < kMostWokenListed; ++flow) {
    if (flow->from == thread && flow->to != kNone<ThreadId>)
      section.Say(NameAt(trace, flow->to, flow->received, thread)
                      .Add(fmt::format(", {} later", FormatDuration(flow->received - flow->sent))));
  }
  return section;
}

}  // namespace

void AddWhatEndedWait(const Trace& trace, ThreadId thread, size_t number, Description& description) {
  const Blocking blocking = BlockingReader(trace).Before(thread, number);
  const Wait& wait = blocking.wait;
  const TimeRange range = SpotOfWait(trace, thread, number).range;
  Section section{wait.preempted ? "Who had its core" : "Who woke it"};
  TellOfEnder(trace, blocking, range, section);
  TellOfCore(trace, wait, section);
  if (wait.preempted) TellOfLastWake(trace, thread, number, range.start, section);
  if (blocking.cause.waker != kNone<ThreadId> && wait.wake)
    TellOfWakersWait(trace, blocking.cause.waker, wait.wake->ts, section);
  description.Add(std::move(section));
  NoteMissingWaker(trace, blocking, description);
}

void AddWhoStarted(const Trace& trace, ThreadId thread, Time ts, Description& description) {
  Section section{"Before it"};
  for (const Flow& flow : trace.handovers.flows) {
    if (flow.to == thread && flow.received == ts && flow.from != kNone<ThreadId>)
      section.Say(NameAt(trace, flow.from, flow.sent, thread)
                      .Add(fmt::format(" passed it this work {} earlier.", FormatDuration(ts - flow.sent))));
  }
  if (const size_t runs = trace.scheduling.RunsThrough(thread, ts); runs > 0)
    TellOfLastWake(trace, thread, runs - 1, ts, section);
  description.Add(std::move(section));
}

void AddLongestWaits(const Trace& trace, ThreadId thread, TimeRange range, Description& description) {
  const Scheduling& scheduling = trace.scheduling;
  if (scheduling.RunCount(thread) == 0) return;
  std::vector<std::pair<Duration, size_t>> waits;
  for (size_t number = scheduling.RunsThrough(thread, range.start),
              last = scheduling.RunsThrough(thread, range.end);
       number <= last; ++number) {
    const TimeRange part = SpotOfWait(trace, thread, number).range.ClippedTo(range);
    if (!part.empty()) waits.emplace_back(part.length(), number);
  }
  Section section{waits.size() == 1 ? "Its one wait"
                                    : fmt::format("The longest of its {}", Counted(waits.size(), "wait")),
                  Section::Kind::kTable};
  std::ranges::stable_sort(waits, std::greater(), [](const auto& wait) { return wait.first; });
  waits.resize(std::min(waits.size(), kMostWaitsListed));
  BlockingReader reader(trace);
  for (const auto& [time, number] : waits) {
    const Spot spot = SpotOfWait(trace, thread, number);
    section.rows.push_back(
        {Text(FormatDuration(time), spot), TellInShort(trace, reader.Before(thread, number), spot.range)});
  }
  description.Add(std::move(section));
}

void AddWhatItStarted(const Trace& trace, ThreadId thread, TimeRange range, Description& description) {
  const Scheduling& scheduling = trace.scheduling;
  WokenList woken(trace);
  for (size_t number = std::max<size_t>(scheduling.RunsThrough(thread, range.start), 1) - 1,
              end = scheduling.RunsThrough(thread, range.end - 1);
       number < end; ++number) {
    const Run run = scheduling.RunOf(thread, number);
    woken.Scan(scheduling.cpus[run.cpu], run.range.ClippedTo(range),
               [&](const Wait&, const WakeCause& cause) { return cause.waker == thread; });
  }
  description.Add(woken.Tell());
  description.Add(ListSubmittedJobs(trace, thread, range));
  description.Add(ListSentFlows(trace, thread, range));
}

void AddWoken(const Trace& trace, TimeRange range, const WakeTest& test, Description& description) {
  WokenList woken(trace);
  for (const Cpu& cpu : trace.scheduling.cpus) woken.Scan(cpu, range, test);
  description.Add(woken.Tell());
}

}  // namespace stallscope::details
