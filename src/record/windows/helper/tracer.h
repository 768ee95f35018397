// All that one recording does to the system. Its destructor undoes it.
#pragma once

#include "record/windows/helper/marker_feed.h"
#include "record/windows/helper/raw_folder.h"

namespace stallscope::record {

class Tracer {
 public:
  explicit Tracer(const EtwCalls& calls) : calls_(calls) {}
  Tracer(const Tracer&) = delete;
  ~Tracer();

  bool is_started() const { return session_ != nullptr; }

  // The recorder is the client of `pipe`.
  Status Start(const Settings& settings, HANDLE pipe, const std::string& folder, Reply& reply);
  Status Query(Reply& reply);
  Status SaveRing(Reply& reply);
  Status Stop(Reply& reply);

 private:
  // Says whether one of the remaining sessions may be taking samples.
  bool StopAbandonedSessions(Reply& reply);
  IntervalChange ChooseInterval(uint32_t rate, bool others_sample, Reply& reply);
  void EnableSources(const Settings& settings, Reply& reply);
  void CaptureState(Provider::State kind, Reply& reply);
  Status Count(const Result<Session::State>& state, Reply& reply);

  const EtwCalls& calls_;
  std::optional<RawFolder> folder_;  // Outlasts the sessions.
  SessionPlan plan_;
  IntervalChange change_;  // Still to be undone.
  ULONG interval_ = 0;     // That of our samples, if they are taken and it is known.
  Reply::Counts counts_;
  std::vector<Provider> enabled_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<MarkerFeed> feed_;
};

}  // namespace stallscope::record
