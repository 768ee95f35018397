// Where a request was while its cause lasted, and which other request it queued behind.
#include <fmt/core.h>

#include "analysis/basics/statistics.h"
#include "analysis/causes/rules.h"
#include "analysis/causes/thresholds.h"
#include "analysis/spans/requests.h"
#include "analysis/waits/waits.h"

namespace stallscope::rules {
namespace {

// As the recorder names the peer of a wait: "redis-server (812) at 127.0.0.1:6379".
std::string NameOfPeer(const Trace& trace, ConnectionId connection, ThreadId thread, Time at) {
  const std::string& address = trace.strings[trace.sockets->connections[connection].peer];
  const ProcessId process = trace.ProcessOf(thread, at);
  if (process == kNone<ProcessId>) return address;
  return fmt::format("{} ({}){}{}", trace.ProcessName(process), trace.PidOf(process),
                     address.empty() ? "" : " at ", address);
}

std::optional<RequestAhead> FindRequestAhead(const Inquiry& inquiry, const Cause& cause, ThreadId thread) {
  const Frames& frames = inquiry.study.frames;
  std::map<uint32_t, Duration> served = frames.requests->TimeServing(thread, cause.stretches);
  served.erase(*inquiry.study.FrameAt(inquiry.index).request);
  Duration whole = 0;
  for (const TimeRange stretch : cause.stretches) whole += stretch.length();
  Duration others = 0;
  for (const auto& [number, time] : served) others += time;
  if (others <= Scaled(whole, threshold::kMostOf)) return std::nullopt;
  const auto [number, most] = LargestOf(served);
  const Request& ahead = frames.requests->all()[number];
  const auto alike = std::ranges::equal_range(frames.all, ahead.range.start, {},
                                              [](const Frame& frame) { return frame.range.start; });
  const auto frame = std::ranges::find(alike, std::optional(number), &Frame::request);
  if (frame == alike.end()) return std::nullopt;
  return RequestAhead{static_cast<size_t>(frame - frames.all.begin()), ahead.range.length(),
                      most > Scaled(others, threshold::kMostOf) ? 1 : served.size(),
                      NameOfPeer(inquiry.trace, ahead.connection, ahead.client, ahead.range.start)};
}

// These befall a thread whatever it serves.
bool IsChance(const Cause& cause) {
  using enum CauseKind;
  return cause.kind == kContention || cause.kind == kInversion || cause.kind == kInterrupt ||
         cause.kind == kStopped || cause.kind == kThrottled || cause.detail == CauseDetail::kStolenTime ||
         cause.longest.state == PathState::kReady;
}

// The socket's buffer was full: its writer blocked on the network, or its loop went on to other things.
bool AwaitsRoom(const Trace& trace, const Request& request, const Cause& cause, Time at) {
  if (at < request.bulk_from || cause.thread != request.writer) return false;
  const PathSegment& wait = cause.longest;
  if (wait.evidence == Evidence::kPutAside) return wait.state != PathState::kSleep;
  return wait.state == PathState::kIo &&
         (wait.wait_kind == WaitKind::kPeer ||
          IsForEvents(trace,
                      WaitBefore(trace, cause.thread, trace.scheduling.RunsThrough(cause.thread, at))));
}

}  // namespace

void FindWhereabouts(const Inquiry& inquiry, Cause& cause) {
  using enum Whereabouts::Kind;
  const Trace& trace = inquiry.trace;
  const Frame& frame = inquiry.study.FrameAt(inquiry.index);
  const std::vector<PathLeg>& legs = inquiry.study.paths.frames[inquiry.index].target.legs;
  if (!frame.request || legs.empty() || cause.thread == kNone<ThreadId>) return;
  const Request& request = inquiry.study.frames.requests->all()[*frame.request];
  const Time at = cause.longest.range.start + cause.longest.range.length() / 2;
  Whereabouts& where = cause.request;
  // Where a loop idles says nothing of one request.
  if (cause.longest.evidence == Evidence::kPutAside || cause.longest.evidence == Evidence::kPeer)
    cause.blocked = {};
  const auto trip =
      std::ranges::find_if(request.trips, [&](const Trip& each) { return each.range.Contains(at); });
  if (trip != request.trips.end()) {
    where.kind = trip->connection == request.connection ? kAtClient : kAtBackEnd;
    where.peer = NameOfPeer(trace, trip->connection, trip->sender, trip->range.end);
    cause.waiter.reset();  // That the server waited for its peer is no news.
    return;
  }
  if (AwaitsRoom(trace, request, cause, at)) {
    where.kind = kAtClient;
    where.peer = NameOfPeer(trace, request.connection, request.client, request.range.start);
    return;
  }
  if (at < request.first_read) where.kind = kUnread;
  if (IsChance(cause) || cause.longest.evidence == Evidence::kPutAside) return;
  where.ahead = FindRequestAhead(inquiry, cause, cause.thread);
  const auto leg = std::ranges::find_if(legs, [&](const PathLeg& each) { return each.range.Contains(at); });
  if (!where.ahead && leg != legs.end() && leg->thread != cause.thread && leg->thread != kNone<ThreadId>)
    where.ahead = FindRequestAhead(inquiry, cause, leg->thread);
  const ProcessId process = trace.ProcessOf(cause.thread, at);
  if (where.ahead || where.kind == kUnread || process == kNone<ProcessId> || process == cause.program ||
      process != trace.ProcessOf(request.client, at))
    return;
  where.kind = kAtClient;
  where.peer = NameOfPeer(trace, request.connection, request.client, at);
}

}  // namespace stallscope::rules
