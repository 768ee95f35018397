// Pairs begins with ends and lays zones out in levels. Zones that overlap without nesting keep their
// true lengths, on separate levels.
#pragma once

#include <unordered_map>
#include <vector>

#include "model/trace.h"

namespace stallscope {

class ZoneBuilder {
 public:
  explicit ZoneBuilder(Trace& trace) : trace_(trace) {}

  // For zones that nest by order: an end closes the thread's innermost. Times rise within a thread.
  void Begin(ThreadId thread, Time ts, StringId name);
  void Begin(ThreadId thread, Time ts, std::string_view name) {
    Begin(thread, ts, trace_.strings.Intern(name));
  }
  void End(ThreadId thread, Time ts);

  // For zones that pair by a key of the caller's. One that ends on another thread is asynchronous.
  void BeginKeyed(const std::string& key, ThreadId thread, Time ts, std::string_view name,
                  bool async = false);
  void EndKeyed(const std::string& key, ThreadId thread, Time ts, std::string_view name, bool async = false);

  void Add(ThreadId thread, TimeRange range, std::string_view name);
  // A missing edge is kNoTime or kMaxTime, or else as far out as it can be.
  void Add(const Zone& zone) { zones_.push_back(zone); }
  void AddAsync(const Zone& zone);
  void Reserve(size_t more) { ReserveMore(zones_, more); }
  // For TraceBuilder::ReserveForReplay.
  std::vector<Zone>& rows() { return zones_; }

  void AddMark(ThreadId thread, Time ts, std::string_view name);
  void AddCounter(ProcessId process, Time ts, std::string_view name, double value);

  // The process's begins and ends in `lost` are missing, so none before it can be paired with one after.
  void LoseTrack(ProcessId process, TimeRange lost);

  // Before Finish: how many there are so far, and an even sample of those that came after `count`.
  size_t count() const { return zones_.size(); }
  std::vector<Zone> SampleAfter(size_t count) const;

  // Needs the scheduling index if events were lost.
  void Finish();

 private:
  struct Keyed {
    size_t zone;
    bool async;
  };

  // Until CompleteEdges, a missing edge is as far out as it can be.
  size_t Open(ThreadId thread, Time ts, StringId name);
  size_t CloseWithoutBegin(ThreadId thread, Time ts, std::string_view name);
  void CompleteEdges();
  bool MayHaveLostEvents(const Zone& zone) const;
  void AssignDepths();

  Trace& trace_;
  std::vector<Zone> zones_;
  std::vector<size_t> async_;
  std::unordered_map<ThreadId, std::vector<size_t>> open_;
  std::unordered_map<ProcessId, Time> lost_until_;
  std::unordered_map<std::string, std::vector<Keyed>> open_by_key_;
};

}  // namespace stallscope
