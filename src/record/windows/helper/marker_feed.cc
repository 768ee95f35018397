#include "record/windows/helper/marker_feed.h"

namespace stallscope::record {

Result<std::unique_ptr<MarkerFeed>> MarkerFeed::Start(const EtwCalls& calls) {
  // With one buffer for all CPUs, a thread's markers come in order wherever it runs.
  auto session =
      Session::Start(calls, {.mode = EVENT_TRACE_REAL_TIME_MODE | EVENT_TRACE_NO_PER_PROCESSOR_BUFFERING,
                             .buffer_kilobytes = 64,
                             .buffers = 256});
  if (!session) return session.error();
  auto feed = std::make_unique<MarkerFeed>(calls, std::move(*session));
  if (const Status enabled = feed->session_->Enable(MarkerProvider()); !enabled) return enabled.error();
  std::wstring name = Widen(feed->session_->name());
  EVENT_TRACE_LOGFILEW source{};
  source.LoggerName = name.data();
  source.ProcessTraceMode =
      PROCESS_TRACE_MODE_REAL_TIME | PROCESS_TRACE_MODE_EVENT_RECORD | PROCESS_TRACE_MODE_RAW_TIMESTAMP;
  source.EventRecordCallback = OnEvent;
  source.Context = feed.get();
  feed->reader_ = calls.open_trace(&source);
  if (feed->reader_ == INVALID_PROCESSTRACE_HANDLE)
    return SystemError("cannot watch the markers for --save-when");
  feed->thread_ = std::thread([&calls, &ended = feed->has_just_ended_, reader = feed->reader_]() mutable {
    calls.process_trace(&reader, 1, nullptr, nullptr);
    ended = true;
  });
  return feed;
}

MarkerFeed::~MarkerFeed() {
  session_.reset();
  if (!thread_.joinable()) return;
  calls_.close_trace(reader_);
  thread_.join();
}

void WINAPI MarkerFeed::OnEvent(EVENT_RECORD* event) {
  constexpr size_t kMostHeld = 64 << 20;
  const EVENT_HEADER& header = event->EventHeader;
  if (std::bit_cast<etl::Guid>(header.ProviderId) != etl::kMarkerProvider ||
      header.EventDescriptor.Id > etl::kFrameMarker) {
    return;
  }
  MarkerFeed& feed = *static_cast<MarkerFeed*>(event->UserContext);
  const std::lock_guard lock(feed.mutex_);
  if (feed.markers_.size() > kMostHeld) {
    ++feed.dropped_;
    return;
  }
  Append(feed.markers_, Reply::Marker{header.TimeStamp.QuadPart, static_cast<int32_t>(header.ProcessId),
                                      static_cast<int32_t>(header.ThreadId), header.EventDescriptor.Id});
  AppendText(feed.markers_, {static_cast<const char*>(event->UserData), event->UserDataLength});
}

void MarkerFeed::Take(Reply& reply) {
  const Result<Session::State> state = session_->Query();
  if (has_just_ended_.exchange(false))
    reply.warnings += "--save-when will not save any more: the trace session of the markers has ended\n";
  const std::lock_guard lock(mutex_);
  reply.markers = std::exchange(markers_, {});
  reply.counts.lost_markers = dropped_;
  if (state && *state)
    reply.counts.lost_markers += uint64_t{(*state)->EventsLost} + (*state)->RealTimeBuffersLost;
}

}  // namespace stallscope::record
