// All that one recording does to the system. Its destructor undoes it.
#pragma once

#include "record/windows/helper/marker_feed.h"

namespace stallscope::record {

class Tracer {
 public:
  explicit Tracer(const EtwCalls& calls) : calls_(calls) {}
  Tracer(const Tracer&) = delete;
  ~Tracer();

  bool is_started() const { return session_ != nullptr; }

  Status Start(const Settings& settings, const std::string& file, Reply& reply);
  Status Query(Reply& reply);
  Status SaveRing(const std::string& file, Reply& reply);
  Status Stop(Reply& reply);

 private:
  // Says whether one of the remaining sessions may be taking samples.
  bool StopAbandonedSessions(Reply& reply);
  IntervalChange ChooseInterval(uint32_t rate, bool others_sample, Reply& reply);
  void EnableSources(const Settings& settings, Reply& reply);
  void CaptureState(Reply& reply);
  Status Count(const Result<Session::State>& state, Reply& reply);

  const EtwCalls& calls_;
  SessionPlan plan_;
  IntervalChange change_;  // Still to be undone.
  Reply::Counts counts_;
  std::vector<Provider> with_state_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<MarkerFeed> feed_;
};

}  // namespace stallscope::record
