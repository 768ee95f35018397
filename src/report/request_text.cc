#include "report/request_text.h"

#include <fmt/format.h>

#include "analysis/basics/statistics.h"
#include "analysis/spans/requests.h"
#include "base/text.h"
#include "report/cause_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// Of the time of the requests that are on time.
constexpr double kShareOfRequestWorthTelling = 0.1;

std::string ListShares(std::initializer_list<std::pair<Duration, const char*>> times, Duration whole) {
  std::vector<std::string> parts;
  for (const auto& [time, what] : times) {
    if (time > Scaled(whole, kShareOfRequestWorthTelling))
      parts.push_back(fmt::format("{:.0f}% {}", 100 * Ratio(time, whole), what));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string TellOfOrdinaryRequests(const Frames& frames, const FrameStream& stream) {
  Duration whole = 0;
  Duration unread = 0;
  Duration at_back_ends = 0;
  for (const uint32_t number : stream.frames) {
    const Frame& frame = frames.all[number];
    if (frame.status != Frame::Status::kOnTime || !frame.request) continue;
    const Request& request = frames.requests->all()[*frame.request];
    whole = CappedSum(whole, request.range.length());
    unread = CappedSum(unread, request.unread());
    at_back_ends = CappedSum(at_back_ends, frames.requests->TimeAtBackEnds(request));
  }
  if (whole == 0) return {};
  return fmt::format(" Those on time spend {}.", ListShares({{unread, "waiting to be read"},
                                                             {whole - unread - at_back_ends, "in the server"},
                                                             {at_back_ends, "with its back ends"}},
                                                            whole));
}

std::string TellOfLateRequests(const Explanation& explanation) {
  const StreamSummary& main = explanation.streams.front();
  if (main.judged == 0) return {};
  const Frames& frames = explanation.frames;
  std::string text =
      main.late == 0 ? " None was late"
                     : fmt::format(" {} {} late", FormatCount(main.late), main.late == 1 ? "was" : "were");
  if (frames.budget) return fmt::format("{} against a budget of {}.", text, FormatDuration(*frames.budget));
  const FrameStream& stream = frames.streams.front();
  Duration typical = 0;
  for (const uint32_t number : stream.frames) typical = std::max(typical, frames.all[number].typical);
  const Duration limit = typical + stream.harmless;
  const bool tells_unread = frames.requests != nullptr && limit > spans::kLongUnread;
  return fmt::format("{}, which here means over {}{}; a budget sets a limit of your own.", text,
                     FormatDuration(limit),
                     tells_unread ? ", or unread for " + FormatDuration(spans::kLongUnread) : "");
}

std::string TellOfUnanswered(const Frames& frames) {
  size_t count = 0;
  std::pair<Duration, size_t> longest;
  for (size_t number = 0; number < frames.all.size(); ++number) {
    const Frame& frame = frames.all[number];
    if (!frame.request) continue;
    if (const Request& request = frames.requests->all()[*frame.request];
        request.is_answered() || request.is_cut)
      continue;
    ++count;
    longest = std::max(longest, {frame.range.length(), number});
  }
  if (count == 0) return {};
  return fmt::format(" {} got no reply before the connection or the trace ended: request {} had waited {}.",
                     Counted(count, "request"), longest.second, FormatDuration(longest.first));
}

std::string PeerOf(const Cause& cause) {
  const char* role = cause.request.kind == Whereabouts::Kind::kAtBackEnd ? "the back end" : "the client";
  return cause.request.peer.empty() ? role : fmt::format("{} {}", role, cause.request.peer);
}

bool IsWithPeer(const Cause& cause) { return cause.request.kind >= Whereabouts::Kind::kAtBackEnd; }

// Whoever took the core is to blame, wherever the request was.
bool IsOfRival(const Cause& cause) { return cause.kind == CauseKind::kContention; }

std::string LeadOf(const Cause& cause) {
  if (IsWithPeer(cause)) return fmt::format("It waited for {}. ", PeerOf(cause));
  const std::optional<RequestAhead>& ahead = cause.request.ahead;
  if (!ahead) return cause.request.kind == Whereabouts::Kind::kUnread ? "It waited to be read. " : "";
  if (ahead->count > 1) return fmt::format("It queued behind {}. ", Counted(ahead->count, "other request"));
  return fmt::format("It queued behind request {}, which {}took {}. ", ahead->frame,
                     ahead->client.empty() ? "" : fmt::format("came from {} and ", ahead->client),
                     FormatDuration(ahead->length));
}

}  // namespace

std::string VerdictOfRequests(const Explanation& explanation, size_t stream) {
  const StreamSummary& summary = explanation.streams[stream];
  const FrameStream& of = explanation.frames.streams[stream];
  if (summary.judged == 0) return fmt::format("No request of {} is whole, so none is judged.", of.name);
  return fmt::format("{} served {}: p50 is {}, p99 {} and the worst {}.{}", of.name,
                     Counted(summary.judged, "request"), FormatDuration(summary.p50),
                     FormatDuration(summary.p99), FormatDuration(summary.longest),
                     TellOfOrdinaryRequests(explanation.frames, of));
}

std::string VerdictOfRequests(const Explanation& explanation) {
  std::string text = VerdictOfRequests(explanation, 0) + TellOfLateRequests(explanation);
  if (const size_t others = explanation.late_frames.size() - explanation.streams.front().late; others > 0)
    text += fmt::format(" {} of other servers or ports {} late.", Counted(others, "request"),
                        others == 1 ? "was" : "were");
  return text + TellOfUnanswered(explanation.frames);
}

std::string_view CaveatOnRequests() {
  return "A request is taken to be what a client sends before the server's next reply. That does not hold "
         "for pipelining, HTTP/2 or messages that the server pushes, and each round of a TLS handshake "
         "counts as one. For those, name the function that serves one request: `stallscope record --probe "
         "FUNCTION -- PROGRAM`, and then `stallscope explain FILE --requests --frames FUNCTION`.";
}

std::string TextForRequest(const Trace& trace, const Cause& cause, const std::string& text) {
  const PathSegment& longest = cause.longest;
  if (longest.evidence == Evidence::kPeer)
    return fmt::format("It waited {} for {}, whose work the trace does not show", FormatDuration(cause.time),
                       PeerOf(cause));
  if (longest.evidence == Evidence::kPutAside && cause.request.kind == Whereabouts::Kind::kAtClient)
    return fmt::format("It waited {} for {}", FormatDuration(cause.time), PeerOf(cause));
  if (longest.evidence != Evidence::kPutAside) return LeadOf(cause) + text;
  return fmt::format("{}For {}, {} {}", LeadOf(cause), FormatDuration(cause.time),
                     NameIn(trace, cause, cause.thread), DescribeWaitOfRequest(trace, longest));
}

std::string AdviceForRequest(const Trace& trace, const Cause& cause, const std::string& advice) {
  const Whereabouts& where = cause.request;
  if (IsOfRival(cause)) return advice;
  if (where.kind == Whereabouts::Kind::kAtClient)
    return "The server did not cause this. Look at the client, or at the network on the way to it.";
  if (cause.longest.evidence == Evidence::kPeer)
    return "Look at the network on the way to that back end, or record the back end itself with `stallscope "
           "record --requests --pid PID`.";
  if (cause.longest.evidence == Evidence::kPutAside)
    return fmt::format(
        "Look at what the handler in {} awaits: a timer, a queue, or a limit on concurrent work.",
        NameIn(trace, cause, cause.thread));
  if (where.kind == Whereabouts::Kind::kAtBackEnd) return "The delay is in the back end. " + advice;
  if (!where.ahead || (cause.waiter && cause.waiter->is_on_lock)) return advice;
  if (where.ahead->count > 1)
    return "Requests came faster than they were served. Make each cheaper, or serve more of them at once.";
  return "Shorten or avoid the request ahead, or have others served meanwhile: do its work in pieces, or on "
         "another thread or server.";
}

std::string ReasonForRequest(const Trace& trace, const Cause& cause) {
  const Whereabouts& where = cause.request;
  if (IsOfRival(cause)) return {};
  if (where.kind == Whereabouts::Kind::kAtBackEnd) return PeerOf(cause) + " was slow";
  if (where.kind == Whereabouts::Kind::kAtClient) return "the client was slow";
  const std::string who = NameIn(trace, cause, cause.thread);
  if (cause.longest.evidence == Evidence::kPutAside)
    return fmt::format("{} waited for {}", who,
                       cause.longest.state == PathState::kSleep ? "a timer" : "an event");
  if (!where.ahead || (cause.waiter && cause.waiter->is_on_lock)) return {};
  return fmt::format("{} was busy with {}",
                     cause.waiter ? trace.ThreadName(cause.waiter->thread, cause.longest.range.start) : who,
                     where.ahead->count > 1 ? "other requests" : "another request");
}

std::string_view TitleForRequest(const Cause& cause) {
  if (IsOfRival(cause)) return {};
  if (IsWithPeer(cause))
    return cause.request.kind == Whereabouts::Kind::kAtBackEnd ? "A back end" : "The client";
  return cause.request.ahead ? "Queued behind a request" : "";
}

std::string DescribeWaitOfRequest(const Trace& trace, const PathSegment& segment) {
  if (segment.evidence == Evidence::kPutAside)
    return segment.state == PathState::kSleep
               ? "had put the request aside, and idled or served others until a timer woke it"
               : "had put the request aside, and idled or served others; no event says what the request "
                 "awaited";
  const Connection& connection = trace.sockets->connections[static_cast<ConnectionId>(segment.detail)];
  return fmt::format("waited for {}{}{}", connection.is_accepted ? "the client" : "the back end",
                     connection.peer == StringId::kEmpty ? "" : " at ", trace.strings[connection.peer]);
}

}  // namespace stallscope
