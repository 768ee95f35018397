// Programs' markers as they happen, about a second late, for --save-when. A ring cannot be read while it
// records, so they come through a session of their own.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "record/windows/helper/session.h"

namespace stallscope::record {

class MarkerFeed {
 public:
  static Result<std::unique_ptr<MarkerFeed>> Start(const EtwCalls& calls);

  MarkerFeed(const EtwCalls& calls, std::unique_ptr<Session> session)
      : calls_(calls), session_(std::move(session)) {}
  ~MarkerFeed();

  const Session& session() const { return *session_; }
  // Those since the last call, and how many have been lost in all. Warns once if no more will come.
  void Take(Reply& reply);

 private:
  static void WINAPI OnEvent(EVENT_RECORD* event);

  const EtwCalls& calls_;
  std::unique_ptr<Session> session_;
  TRACEHANDLE reader_ = 0;
  std::thread thread_;
  std::atomic<bool> has_just_ended_ = false;
  std::mutex mutex_;
  std::string markers_;
  uint64_t dropped_ = 0;
};

}  // namespace stallscope::record
