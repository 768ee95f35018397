// The requests that a server's calls on its sockets show, and where each was at any moment.
// docs/guides/server.md has the rules. Finding them costs a few sorts of the calls.
#pragma once

#include <map>
#include <span>

#include "analysis/path/critical_path.h"
#include "model/sockets.h"

namespace stallscope {

// A stretch in which a request was with a peer: a back end had it, or its client had more to send.
struct Trip {
  TimeRange range;  // Until the peer's bytes arrived.
  Time read = 0;    // When those were read.
  ConnectionId connection{};
  ThreadId asker = kNone<ThreadId>;
  ThreadId reader = kNone<ThreadId>;
  ThreadId sender = kNone<ThreadId>;  // If the peer is on this machine.
  bool follows_sender = false;        // It was at work when its bytes arrived, so its path leads to them.
};

struct Request {
  TimeRange range;  // From the arrival of its first bytes to the last write of its reply.
  Time first_read = 0;
  ConnectionId connection{};
  ThreadId reader = kNone<ThreadId>;
  ThreadId writer = kNone<ThreadId>;  // kNone if it got no reply. It then ends with its connection.
  ThreadId client = kNone<ThreadId>;  // If that is on this machine.
  Time bulk_from = kMaxTime;          // From here on, its reply may have filled the socket's buffer.
  bool is_cut = false;                // By the start of the trace, or by a loss.
  std::vector<Trip> trips;            // In order, and disjoint.

  bool is_answered() const { return writer != kNone<ThreadId>; }
  ThreadId thread() const { return is_answered() ? writer : reader; }
  Duration unread() const { return first_read - range.start; }
};

class Requests {
 public:
  // The trace must have sockets.
  explicit Requests(const Trace& trace);

  // By their first reads.
  const std::vector<Request>& all() const { return all_; }
  const Connection& ConnectionOf(const Request& request) const {
    return sockets_->connections[request.connection];
  }
  Duration TimeAtBackEnds(const Request& request) const;

  std::vector<PathLeg> LegsOf(uint32_t number) const;
  // How much of these ranges the thread gave to each request, as far as its calls tell.
  std::map<uint32_t, Duration> TimeServing(ThreadId thread, std::span<const TimeRange> ranges) const;

 private:
  static constexpr uint32_t kNoRequest = UINT32_MAX;
  struct Exchange;
  struct Talk;
  struct LastReads;

  std::vector<Exchange> ReadConnections(const Trace& trace);
  void AddToRequest(const Trace& trace, uint32_t call, Talk& talk, const LastReads& reads);
  bool IsUnasked(const Trace& trace, const SocketCall& write, const Talk& talk, const LastReads& reads) const;
  void ShareOut(const Trace& trace, std::vector<Exchange> exchanges);
  // From the first that returned after `ts`.
  std::span<const uint32_t> CallsAfter(ThreadId thread, Time ts) const;
  uint32_t ServedBefore(ThreadId thread, std::span<const uint32_t> later_calls) const;

  std::shared_ptr<const Sockets> sockets_;
  std::vector<Request> all_;
  std::vector<uint32_t> served_;                   // By call: its request, or kNoRequest.
  std::vector<std::vector<uint32_t>> of_threads_;  // Each one's calls, in order.
};

// Says how to get some.
Error NoRequests(const Trace& trace);

}  // namespace stallscope
