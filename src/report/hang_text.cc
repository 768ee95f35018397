#include "report/hang_text.h"

#include <fmt/format.h>

#include "report/cause_text.h"
#include "report/place_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

std::string NameOfStuck(const Trace& trace, const Cause& cause, const Stuck& stuck) {
  const Time at = cause.longest.range.start;
  const auto is_namesake = [&](const Stuck& other) {
    return other.thread != stuck.thread &&
           trace.ThreadName(other.thread, at) == trace.ThreadName(stuck.thread, at);
  };
  return std::ranges::any_of(cause.stuck->threads, is_namesake)
             ? fmt::format("{} (thread {})", trace.ThreadName(stuck.thread, at), trace.TidOf(stuck.thread))
             : NameIn(trace, cause, stuck.thread);
}

std::string DescribeStuck(const Trace& trace, const Cause& cause, const Stuck& stuck) {
  const std::string time = FormatDuration(stuck.time);
  const ZoneId zone = trace.zones.InnermostBefore(stuck.thread, cause.longest.range.end).zone;
  const std::string in_zone = zone == kNone<ZoneId> ? "" : fmt::format(" in {}", trace.ZoneName(zone));
  const std::string where = stuck.where.empty() ? in_zone : code::InPlace(stuck.where);
  switch (stuck.state) {
    case Stuck::State::kRunning:
      return "was still running" + (cause.ran.place.empty() ? in_zone : code::InPlace(cause.ran.place));
    case Stuck::State::kWaking:
      return "kept waking and waiting again" + where;
    case Stuck::State::kEnded:
      return "had ended";
    case Stuck::State::kUnseen:
      return "is not seen to do anything";
    default:
      if (stuck.where.kind == WaitKind::kStopped)
        return fmt::format("had been stopped for {}{}", time,
                           stuck.where.object.empty() ? "" : " by " + stuck.where.object);
      return fmt::format("had been {} for {}{}", stuck.where.kind == WaitKind::kSleep ? "asleep" : "waiting",
                         time, where);
  }
}

}  // namespace

std::string_view TitleOfHang(const Cause& cause) {
  if (cause.kind == CauseKind::kDeadlock) return "A deadlock";
  return cause.kind == CauseKind::kStopped ? "Stopped" : "A wait that did not end";
}

std::string TextOfHang(const Trace& trace, const Cause& cause) {
  const Standstill& standstill = *cause.stuck;
  const std::vector<Stuck>& threads = standstill.threads;
  std::vector<std::string> sentences;
  for (size_t i = 0; i < threads.size(); ++i) {
    sentences.push_back(NameOfStuck(trace, cause, threads[i]) + " " +
                        DescribeStuck(trace, cause, threads[i]));
    if (threads[i].link == Stuck::Link::kNone) continue;
    const std::string next =
        NameOfStuck(trace, cause, threads[i + 1 < threads.size() ? i + 1 : *standstill.cycle_from]);
    if (threads[i].link == Stuck::Link::kHeldBy) sentences.back() += fmt::format(", which {} held", next);
    if (threads[i].link == Stuck::Link::kJoins) sentences.back() += fmt::format(", for {} to end", next);
    if (threads[i].link == Stuck::Link::kUsuallyWokenBy)
      sentences.back() += fmt::format("; it is usually {} that ends this wait", next);
  }
  if (standstill.is_deadlock()) {
    std::vector<std::string> cycle;
    for (const Stuck& stuck : std::span(threads).subspan(*standstill.cycle_from))
      cycle.push_back(NameOfStuck(trace, cause, stuck));
    sentences.push_back(
        cycle.size() == 1
            ? fmt::format("That is a deadlock: {} waits for itself", cycle.front())
            : fmt::format("That is a deadlock: {} waits for {}, which waits for {}", cycle.front(),
                          fmt::join(cycle.begin() + 1, cycle.end(), ", which waits for "), cycle.front()));
  } else if (!standstill.cycle_from && cause.kind == CauseKind::kUnknown &&
             threads.back().state == Stuck::State::kBlocked) {
    sentences.emplace_back(threads.back().where.kind == WaitKind::kLock
                               ? "The trace does not show who held that lock"
                           : threads.back().where.empty()
                               ? "The trace does not show for what, so it may also have had nothing to draw"
                               : "The trace does not show who should end that wait");
  }
  return fmt::to_string(fmt::join(sentences, ". "));
}

std::string ReasonOfHang(const Trace& trace, const Cause& cause) {
  const Stuck& first = cause.stuck->threads.front();
  const std::string who = NameOfStuck(trace, cause, first);
  if (cause.kind == CauseKind::kDeadlock) return "of a deadlock";
  if (first.where.kind == WaitKind::kStopped) return who + " was stopped";
  if (first.link == Stuck::Link::kHeldBy || first.where.kind == WaitKind::kLock)
    return who + " waited for a lock";
  if (cause.waiter) return fmt::format("{} waited for {}", who, NameIn(trace, cause, cause.thread));
  if (first.awaits_reply) return who + " waited for the window system";
  if (cause.kind == CauseKind::kSleep) return who + " slept";
  if (cause.kind == CauseKind::kIo) return who + " waited for I/O";
  return first.where.empty() ? "" : who + " was never woken";
}

std::string AdviceOnHang(const Trace& trace, const Cause& cause) {
  const Standstill& standstill = *cause.stuck;
  const Stuck& last = standstill.threads.back();
  const std::string who = NameOfStuck(trace, cause, last);
  if (cause.kind == CauseKind::kDeadlock) {
    const std::span cycle = std::span(standstill.threads).subspan(*standstill.cycle_from);
    if (std::ranges::count(cycle, Stuck::Link::kJoins, &Stuck::link) > 0)
      return "Release the lock before the join.";
    return cycle.size() == 1 ? "Do not take that lock twice, or make it recursive."
                             : "Take these locks in the same order everywhere, or take them together.";
  }
  if (standstill.cycle_from)
    return "These threads seem to wait for one another. Look for a wake-up that was missed or never sent.";
  if (cause.kind == CauseKind::kStopped)
    return "The program did not cause this. Find out why it was stopped, and let it go on.";
  if (standstill.threads.size() > 1 &&
      standstill.threads[standstill.threads.size() - 2].link == Stuck::Link::kHeldBy)
    return fmt::format("Have {} release the lock before {}.", who,
                       last.state == Stuck::State::kEnded ? "it ends" : "this");
  if (last.state == Stuck::State::kEnded) return fmt::format("Find out why {} ended.", who);
  if (last.state == Stuck::State::kRunning)
    return fmt::format("Find out why {} does not get past that.", who);
  if (last.awaits_reply)
    return "Look at the X server or the compositor. One may also hold back a window that is hidden.";
  if (cause.kind == CauseKind::kSleep) return "Remove the sleep, or find out why it is so long.";
  if (last.where.empty())
    return "Record stacks at switches, or use `stallscope record`, to see what it waits for.";
  return "Find what should end that wait and why it does not come, or give the wait a timeout.";
}

}  // namespace stallscope
