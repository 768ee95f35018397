#include "analysis/spans/requests.h"

#include <numeric>

#include "analysis/spans/thresholds.h"
#include "analysis/waits/server_waits.h"
#include "base/sort.h"

namespace stallscope {
namespace {

// The peer that a write wakes often takes the writer's core. The call then returns long after it was done.
Time WhenWritten(const Scheduling& scheduling, const SocketCall& write) {
  Time done = write.ts;
  for (size_t runs = scheduling.RunsThrough(write.thread, write.ts); runs > 1; --runs) {
    const Run earlier = scheduling.RunOf(write.thread, runs - 2);
    if (write.since == kNoTime || earlier.range.end <= write.since || earlier.closing == nullptr ||
        earlier.closing->prev_state != LeaveState::kRunnable)
      break;
    done = earlier.range.end;
  }
  return done;
}

Time LastSeenAlive(const Trace& trace, const SocketCall& call) {
  const ProcessId process = trace.ProcessOf(call.thread, call.ts);
  const Time end = process == kNone<ProcessId> ? kNoTime : trace.processes[process].end;
  return end == kNoTime ? trace.info.range.end : end;
}

Time ArrivalOf(const SocketCall& read) { return read.since == kNoTime ? read.ts : read.since; }

Time StartOf(const SocketCall& write) { return write.since == kNoTime ? write.ts : write.since; }

// TLS ends a connection with an alert of two bytes, in a record whose size depends only on the cipher: 24
// in version 1.3, and in 1.2 it is 23 with ChaCha20, 31 with GCM, and the others with CBC.
bool HasSizeOfTlsAlert(const SocketCall& write) {
  constexpr uint32_t kSizes[] = {23, 24, 31, 53, 57, 69, 85};
  return std::ranges::count(kSizes, write.bytes) > 0;
}

// The last time before `ts` that the thread was blocked, if that ended after `after`.
std::optional<Wait> LastBlocking(const Trace& trace, ThreadId thread, Time after, Time ts) {
  const size_t first = trace.scheduling.RunsThrough(thread, after);
  for (size_t runs = trace.scheduling.RunsThrough(thread, ts); runs > first; --runs) {
    if (const Wait wait = WaitBefore(trace, thread, runs - 1); !wait.preempted) return wait;
  }
  return std::nullopt;
}

Trip TripUntil(const Scheduling& scheduling, Time start, ThreadId asker, const SocketCall& read) {
  Trip trip{{start, ArrivalOf(read)}, read.ts, read.connection, asker, read.thread, read.sender};
  const size_t runs =
      read.sender == kNone<ThreadId> ? 0 : scheduling.RunsThrough(read.sender, trip.range.end);
  if (runs == 0) return trip;
  const Time last_ran = scheduling.RunOf(read.sender, runs - 1).range.end;
  trip.follows_sender = last_ran >= trip.range.end - spans::kLongestDelivery;
  if (trip.follows_sender) trip.range.end = std::min(trip.range.end, last_ran);
  return trip;
}

// Where two overlap, the one that ended first keeps the time.
void OrderTrips(Request& request) {
  std::ranges::stable_sort(request.trips, {}, [](const Trip& trip) { return trip.range.end; });
  Time free_from = request.first_read;
  for (Trip& trip : request.trips) {
    trip.range = {std::max(trip.range.start, free_from), std::min(trip.range.end, request.range.end)};
    if (trip.range.start < trip.range.end) free_from = trip.read = std::min(trip.read, request.range.end);
  }
  std::erase_if(request.trips, [](const Trip& trip) { return trip.range.start >= trip.range.end; });
}

}  // namespace

// On a connection that the server made: a first write, and the reads before the next write.
struct Requests::Exchange {
  uint32_t write = 0;
  std::vector<uint32_t> reads;
};

// What is known of one connection while its calls are read.
struct Requests::Talk {
  uint32_t latest = kNoRequest;      // A request, or an exchange.
  uint32_t last_write = kNoRequest;  // The call that is the last of all.
  bool is_closed = false;            // In the end.
  uint64_t replied = 0;              // Bytes, to the latest request.
  bool is_reply_over = false;
};

// A thread's, so far.
struct Requests::LastReads {
  Time from_client = 0;
  Time from_back_end = 0;
};

Requests::Requests(const Trace& trace)
    : sockets_(trace.sockets),
      served_(sockets_->calls.size(), kNoRequest),
      of_threads_(trace.threads.size()) {
  for (uint32_t call = 0; call < served_.size(); ++call)
    of_threads_[Index(sockets_->calls[call].thread)].push_back(call);
  ShareOut(trace, ReadConnections(trace));
  for (Request& request : all_) {
    request.is_cut = request.is_cut || OverlapsAny(sockets_->gaps, request.range);
    OrderTrips(request);
  }
}

std::vector<Requests::Exchange> Requests::ReadConnections(const Trace& trace) {
  const std::vector<SocketCall>& calls = sockets_->calls;
  // Another thread may read the answer to a write before that write has returned.
  std::vector<uint32_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  SortRuns(order, [&](uint32_t number) {
    const SocketCall& call = calls[number];
    return call.kind == SocketCall::Kind::kWrite ? StartOf(call) : call.ts;
  });
  std::vector<Exchange> exchanges;
  std::vector<LastReads> last_reads(trace.threads.size());
  std::vector<Talk> talks(sockets_->connections.size());
  for (const uint32_t number : order) {
    Talk& talk = talks[Index(calls[number].connection)];
    if (calls[number].kind == SocketCall::Kind::kWrite) talk.last_write = number;
    talk.is_closed = calls[number].kind == SocketCall::Kind::kClose;
  }
  for (const uint32_t number : order) {
    const SocketCall& call = calls[number];
    Talk& talk = talks[Index(call.connection)];
    uint32_t& last = talk.latest;
    const bool is_accepted = sockets_->connections[call.connection].is_accepted;
    LastReads& reads = last_reads[Index(call.thread)];
    if (call.kind == SocketCall::Kind::kRead)
      (is_accepted ? reads.from_client : reads.from_back_end) = call.ts;
    if (is_accepted) {
      AddToRequest(trace, number, talk, reads);
    } else if (call.kind == SocketCall::Kind::kRead && last != kNoRequest) {
      exchanges[last].reads.push_back(number);
    } else if (call.kind == SocketCall::Kind::kWrite &&
               (last == kNoRequest || !exchanges[last].reads.empty())) {
      last = static_cast<uint32_t>(exchanges.size());
      exchanges.push_back({number, {}});
    }
  }
  std::erase_if(exchanges, [](const Exchange& exchange) { return exchange.reads.empty(); });
  return exchanges;
}

// Whether a write that follows a reply is no part of it: a farewell, a push or a heartbeat.
bool Requests::IsUnasked(const Trace& trace, const SocketCall& write, const Talk& talk,
                         const LastReads& reads) const {
  const std::vector<SocketCall>& calls = sockets_->calls;
  const TimeRange pause{all_[talk.latest].range.end, StartOf(write)};
  if (pause.length() < spans::kLeastPauseInReply) return false;
  if (talk.is_closed && &write == &calls[talk.last_write] && HasSizeOfTlsAlert(write)) return true;
  if (talk.replied >= spans::kLeastBulkReply || reads.from_back_end > pause.start) return false;
  const std::optional<Wait> wait = LastBlocking(trace, write.thread, pause.start, pause.end);
  if (!wait) return false;
  return reads.from_client > std::max(pause.start, wait->since) ||
         (pause.length() >= spans::kLeastPauseBeforeHeartbeat && IsIdleInLoop(trace, *wait));
}

void Requests::AddToRequest(const Trace& trace, uint32_t call, Talk& talk, const LastReads& reads) {
  using enum SocketCall::Kind;
  uint32_t& latest = talk.latest;
  const SocketCall& made = sockets_->calls[call];
  if (made.kind == kRead && (latest == kNoRequest || all_[latest].is_answered())) {
    served_[call] = latest = static_cast<uint32_t>(all_.size());
    talk.replied = 0;
    talk.is_reply_over = false;
    const Time start = std::min(made.ts, std::max(ArrivalOf(made), trace.info.range.start));
    all_.push_back({.range = {start, std::max(made.ts, LastSeenAlive(trace, made))},
                    .first_read = made.ts,
                    .connection = made.connection,
                    .reader = made.thread,
                    .client = made.sender,
                    .is_cut = ArrivalOf(made) < start});
    return;
  }
  if (latest == kNoRequest) return;  // A greeting, or the reply to what came before the trace.
  Request& request = all_[latest];
  if (made.kind == kClose) {
    if (!request.is_answered()) request.range.end = made.ts;
    return;
  }
  // Only writes get here once it is answered.
  talk.is_reply_over = talk.is_reply_over || (request.is_answered() && IsUnasked(trace, made, talk, reads));
  if (talk.is_reply_over) return;
  served_[call] = latest;
  if (made.kind == kWrite) {
    talk.replied += made.bytes;
    if (talk.replied >= spans::kLeastBulkReply)
      request.bulk_from = std::min(request.bulk_from, StartOf(made));
    request.range.end = std::max(request.first_read, WhenWritten(trace.scheduling, made));
    request.writer = made.thread;
    return;
  }
  // Only bytes that came after all before them were read can have been waited for.
  const Trip* last = request.trips.empty() ? nullptr : &request.trips.back();
  request.trips.push_back(TripUntil(trace.scheduling, last == nullptr ? request.first_read : last->read,
                                    last == nullptr ? request.reader : last->reader, made));
}

// No id ties an exchange to a request. A server replies as soon as it has its back end's answer, so each goes
// to the request that ends soonest after it, of those that hold it and were not with another back end.
void Requests::ShareOut(const Trace& trace, std::vector<Exchange> exchanges) {
  if (exchanges.empty()) return;
  const std::vector<SocketCall>& calls = sockets_->calls;
  std::ranges::sort(exchanges, std::greater(),
                    [](const Exchange& exchange) { return exchange.reads.back(); });
  std::vector<bool> reads_requests(trace.threads.size());
  for (const Request& request : all_) reads_requests[Index(request.reader)] = true;
  std::vector<uint32_t> by_end(all_.size());
  std::iota(by_end.begin(), by_end.end(), 0);
  SortRuns(by_end, [&](uint32_t number) { return all_[number].range.end; });
  std::vector<Time> free_until(all_.size(), kMaxTime);
  // Those that end after the exchange in hand, the soonest last.
  std::map<ThreadId, std::vector<uint32_t>> of_readers;
  std::map<ProcessId, std::vector<uint32_t>> of_processes;
  for (const Exchange& exchange : exchanges) {
    const SocketCall& write = calls[exchange.write];
    const SocketCall& read = calls[exchange.reads.back()];
    for (; !by_end.empty() && all_[by_end.back()].range.end >= read.ts; by_end.pop_back()) {
      const Request& request = all_[by_end.back()];
      of_readers[request.reader].push_back(by_end.back());
      of_processes[trace.ProcessOf(request.reader, request.first_read)].push_back(by_end.back());
    }
    // A thread that reads requests itself asks for its own.
    std::vector<uint32_t>& open = reads_requests[Index(write.thread)]
                                      ? of_readers[write.thread]
                                      : of_processes[trace.ProcessOf(write.thread, write.ts)];
    const Time asked = WhenWritten(trace.scheduling, write);
    for (size_t place = open.size(), tried = 0; place-- > 0 && tried < spans::kMostOwnersTried;) {
      const uint32_t number = open[place];
      if (all_[number].first_read > read.ts) {
        open.erase(open.begin() + static_cast<std::ptrdiff_t>(place));
        continue;
      }
      ++tried;
      if (all_[number].first_read > asked || free_until[number] < read.ts) continue;
      // While a piece of the answer lies unread, the back end is not what is waited for.
      const SocketCall* before = &write;
      for (const uint32_t piece : exchange.reads) {
        all_[number].trips.push_back(
            TripUntil(trace.scheduling, before == &write ? asked : before->ts, before->thread, calls[piece]));
        served_[piece] = number;
        before = &calls[piece];
      }
      free_until[number] = asked;
      served_[exchange.write] = number;
      break;
    }
  }
}

Duration Requests::TimeAtBackEnds(const Request& request) const {
  Duration time = 0;
  for (const Trip& trip : request.trips)
    time += trip.connection == request.connection ? 0 : trip.range.length();
  return time;
}

std::span<const uint32_t> Requests::CallsAfter(ThreadId thread, Time ts) const {
  const std::vector<uint32_t>& own = of_threads_[Index(thread)];
  return {std::ranges::upper_bound(own, ts, {}, [&](uint32_t call) { return sockets_->calls[call].ts; }),
          own.end()};
}

std::vector<PathLeg> Requests::LegsOf(uint32_t number) const {
  const Request& request = all_[number];
  std::vector<PathLeg> legs;
  Time reached = request.range.start;
  const auto add = [&](Time until, PathLeg leg) {
    if (until <= reached) return;
    leg.range = {std::exchange(reached, until), until};
    legs.push_back(leg);
  };
  const auto add_work = [&](Time until, ThreadId thread) {
    bool is_shared = false;
    for (const uint32_t call : CallsAfter(thread, reached)) {
      if (is_shared || sockets_->calls[call].ts >= until) break;
      is_shared = served_[call] != number && sockets_->calls[call].connection != request.connection;
    }
    add(until, {.thread = thread, .is_shared = is_shared});
  };
  add(request.first_read, {.thread = request.reader, .is_shared = true});
  for (const Trip& trip : request.trips) {
    add_work(trip.range.start, trip.asker);
    add(trip.range.end, {.thread = trip.follows_sender ? trip.sender : kNone<ThreadId>,
                         .waiter = trip.reader,
                         .connection = Index(trip.connection),
                         .is_shared = true});
    add(trip.read, {.thread = trip.reader, .is_shared = true});
  }
  add_work(request.range.end, request.thread());
  return legs;
}

// Between two calls a thread works on what it has just read, or on what it is about to write. Where those are
// two requests, the calls cannot tell.
uint32_t Requests::ServedBefore(ThreadId thread, std::span<const uint32_t> later_calls) const {
  const std::vector<uint32_t>& own = of_threads_[Index(thread)];
  const auto request_of = [&](size_t place, SocketCall::Kind kind) {
    return place < own.size() && sockets_->calls[own[place]].kind == kind ? served_[own[place]] : kNoRequest;
  };
  const size_t next = own.size() - later_calls.size();
  const uint32_t read = request_of(next - 1, SocketCall::Kind::kRead);
  const uint32_t written = request_of(next, SocketCall::Kind::kWrite);
  if (read == kNoRequest || written == kNoRequest) return std::min(read, written);
  return read == written ? read : kNoRequest;
}

std::map<uint32_t, Duration> Requests::TimeServing(ThreadId thread, std::span<const TimeRange> ranges) const {
  std::map<uint32_t, Duration> times;
  for (TimeRange rest : ranges) {
    for (std::span later = CallsAfter(thread, rest.start); rest.start < rest.end;) {
      const Time until = later.empty() ? rest.end : std::min(rest.end, sockets_->calls[later.front()].ts);
      if (const uint32_t number = ServedBefore(thread, later); number != kNoRequest) {
        const Request& request = all_[number];
        const Duration time = std::min(until, request.range.end) - std::max(rest.start, request.first_read);
        if (time > 0) times[number] += time;
      }
      rest.start = until;
      if (!later.empty()) later = later.subspan(1);
    }
  }
  return times;
}

Error NoRequests(const Trace& trace) {
  if (trace.sockets == nullptr)
    return Error{
        "the trace has no calls on sockets; record with \"stallscope record --requests\", or name the zone "
        "that is a request, as in \"stallscope explain FILE --requests --frames ZONE\""};
  return Error{
      "the recorded program served no request on a TCP or Unix socket that it had accepted. If it uses UDP "
      "or io_uring, record with \"stallscope record --probe FUNCTION\", and then run \"stallscope explain "
      "FILE --requests --frames FUNCTION\""};
}

}  // namespace stallscope
