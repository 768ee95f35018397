// Notices a zone or frame that ran over its limit. Records come in time order.
#pragma once

#include <map>
#include <unordered_map>

#include "formats/tracedat/own_events.h"
#include "record/recorder.h"

namespace stallscope::record {

class ZoneWatch {
 public:
  // A zone or frame that has not ended this long after its limit is taken to hang.
  static constexpr Duration kPatience = 5 * kSecond;

  explicit ZoneWatch(std::vector<ZoneLimit> limits) : limits_(std::move(limits)) {}

  bool is_idle() const { return limits_.empty(); }
  void Add(const tracedat::OwnRecord& record);
  // After lost events, an end may not be that of the open zone.
  void ForgetAll();
  void LookForHangs(Time now, const std::function<bool(int32_t pid, int32_t tid)>& is_alive);

  // "Frame took 41.20 ms in process 1234", for the first since the last call.
  std::optional<std::string> TakeOverrun() { return std::exchange(overrun_, {}); }

 private:
  struct Open {
    const ZoneLimit* limit;
    Time since;
    size_t depth;
  };
  struct Thread {
    int32_t pid = 0;
    size_t depth = 0;
    std::vector<Open> watched;
  };
  struct Call {
    Open open;
    int32_t pid;
    int32_t tid;
  };
  // Where a process's frames come from: the swaps of one layer, or its own marks.
  struct Source {
    int64_t layer = INT64_MAX;
    int swaps = 0;
  };

  const ZoneLimit* LimitOf(std::string_view zone) const;
  bool IsFrame(const tracedat::OwnRecord& record);
  void AddCall(const tracedat::OwnRecord& record);
  void Judge(const ZoneLimit& limit, Duration length, int32_t pid);

  std::vector<ZoneLimit> limits_;
  std::unordered_map<int32_t, Thread> threads_;  // Only while in a watched zone.
  std::map<std::tuple<int32_t, int32_t, const ZoneLimit*>, Time> last_frames_;  // By process and thread.
  std::map<int64_t, Call> calls_;
  std::unordered_map<int32_t, Source> sources_;
  std::optional<std::string> overrun_;
};

}  // namespace stallscope::record
