// Requests: a stream for each program and the port or path that it serves. Or the zones that the user named.
#include <fmt/core.h>

#include "analysis/basics/statistics.h"
#include "analysis/spans/requests.h"
#include "analysis/spans/sources.h"

namespace stallscope::spans {
namespace {

void MakeItOfRequests(FrameStream& stream) {
  stream.unit = Unit::kRequest;
  stream.stands_alone = true;
}

// One listener may have many addresses, but only one port.
std::string ServiceAt(std::string_view address) {
  const bool is_internet =
      address.find_first_of("0123456789[") == 0 && address.find(':') != std::string::npos;
  if (is_internet) return fmt::format(" on port {}", address.substr(address.rfind(':') + 1));
  return address.empty() ? "" : fmt::format(" on {}", address);
}

// A server's workers are one server, whether they are threads or processes.
void AddStreamsOf(const Requests& requests, Search& search) {
  const Trace& trace = search.trace;
  std::map<std::pair<ProcessId, StringId>, uint32_t> known;
  std::map<std::string, uint32_t> by_name;
  std::set<ProcessId> servers;
  std::vector<ProcessId> first_clients;
  search.frames.all.reserve(requests.all().size());
  for (uint32_t number = 0; number < requests.all().size(); ++number) {
    const Request& request = requests.all()[number];
    if (!request.is_answered() && request.range.length() < kLeastUnanswered) continue;
    const ProcessId process = trace.ProcessOf(request.reader, request.first_read);
    const auto [stream, is_new] = known.try_emplace({process, requests.ConnectionOf(request).local});
    if (is_new) {
      const std::string name = search.OwnerName(request.reader, request.first_read) +
                               ServiceAt(trace.strings[requests.ConnectionOf(request).local]);
      if (by_name.try_emplace(name, search.frames.streams.size()).second) {
        MakeItOfRequests(
            search.frames.streams[search.AddStream(FrameStream::Source::kRequests, name, process)]);
        first_clients.push_back(trace.ProcessOf(request.client, request.range.start));
      }
      stream->second = by_name[name];
      servers.insert(process);
    }
    const bool is_whole = request.is_answered() && !request.is_cut;
    search.frames.all.push_back({.range = request.range,
                                 .stream = stream->second,
                                 .thread = request.thread(),
                                 .status = is_whole ? Frame::Status::kOnTime : Frame::Status::kPartial,
                                 .request = number});
  }
  // A proxy comes before its back end.
  for (size_t stream = 0; stream < first_clients.size(); ++stream)
    search.frames.streams[stream].is_in_front = !servers.contains(first_clients[stream]);
}

}  // namespace

void AddRequests(Search& search) {
  const bool marks_frames = !search.trace.zones.frame_names.empty();
  if (search.trace.sockets == nullptr || (marks_frames && !search.options.requests)) return;
  Search own{search.trace, search.options, search.target};
  own.frames.requests = std::make_shared<const Requests>(search.trace);
  AddStreamsOf(*own.frames.requests, own);
  if (own.frames.all.empty()) return;
  // Other programs' frames are not what such a recording was made for.
  search.frames = std::move(own.frames);
  search.is_settled = true;
}

void AddAskedRequests(Search& search) {
  if (!search.options.requests) return;
  if (search.options.zone) {
    AddNamedZones(search);
    if (search.frames.all.empty()) AddNamedMarks(search);
    for (FrameStream& stream : search.frames.streams) MakeItOfRequests(stream);
  } else {
    AddRequests(search);
  }
  search.is_settled = true;
}

// One stall delays a whole run of requests, so each is measured against all, and not against its neighbours.
void JudgeRequests(Frames& frames, FrameStream& stream) {
  const auto long_unread = [&](const Frame& frame) {
    const Duration unread = frame.request ? frames.requests->all()[*frame.request].unread() : 0;
    return unread >= kLongUnread ? unread : 0;
  };
  std::vector<Duration> lengths;
  for (const uint32_t number : stream.frames) {
    const Frame& frame = frames.all[number];
    if (frame.is_judged()) lengths.push_back(frame.range.length() - long_unread(frame));
  }
  const Duration typical = Quantile(lengths, 0.5);
  stream.harmless = std::max({kLeastExcessOfRequest, typical, Scaled(Spread(lengths), kSpreads)});
  for (const uint32_t number : stream.frames) {
    Frame& frame = frames.all[number];
    if (!frame.is_judged()) continue;
    const Duration length = frame.range.length();
    frame.typical = long_unread(frame) == 0 ? typical : std::min(typical, length - long_unread(frame));
    const bool is_late = frames.budget ? length > *frames.budget
                                       : length - typical > stream.harmless || long_unread(frame) > 0;
    frame.status = is_late ? Frame::Status::kLate : Frame::Status::kOnTime;
  }
}

}  // namespace stallscope::spans
