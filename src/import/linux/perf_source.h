// A perf.data as a source of kernel events. Tracepoints go to the families as they are. perf's own records of
// tasks and switches go as the tracepoints that they stand for, unless those were recorded too.
#pragma once

#include "formats/perf/records.h"
#include "import/linux/fed_source.h"

namespace stallscope::linux_import {

class PerfSource : public FedSource {
 public:
  // A sample had this thread in this process, by perf's numbers.
  struct Member {
    int32_t pid;
    int32_t tid;
    Time ts;
  };

  PerfSource(InputFile opened, perf::File parsed);

  Status Feed(TraceBuilder& builder);

  SourceFile Summary(SourceFile scanned) const override { return {scanned.name, record_count_, range_}; }
  std::unique_ptr<Family> MakeFamily(Importer& importer) override;  // In perf_profile.cc.
  const std::vector<TimeRange>& block_times() const override { return times_; }
  std::vector<Event> ListBlock(uint32_t block) const override;
  Fields Decode(const Event& event) const override;

  // The kernel's number for one of perf's. They differ if perf ran in a PID namespace; then it may be
  // unknown.
  int32_t KernelId(int32_t number) const;
  int32_t ThreadOf(const perf::Record& record) const;
  // Whether it is a sample of the one event that stands for CPU time.
  bool IsProfileSample(const perf::Record& record) const;

  const perf::File perf;
  std::vector<Bytes> side_band;  // The records of tasks and mappings, in time order.
  std::vector<Bytes> sampled;    // The samples of the profile, and others that have a call chain.
  std::unordered_map<uint64_t, Member> members;
  std::vector<Missing> missing;

 private:
  struct Findings;

  void ReadClock();
  void FeedRecord(const perf::Record& record, RecordBatch& batch, Findings& findings) const;
  void Collect(Findings& findings, std::vector<Bytes>& switches);
  void FeedTasks(RecordBatch& batch);
  void FeedSwitches(const std::vector<Bytes>& switches, RecordBatch& batch);
  void ChooseProfile();
  const tracedat::EventFormat* TracepointNamed(std::string_view name) const;
  const EventType& TypeOf(const perf::Record& record) const;

  std::vector<TimeRange> times_;
  std::vector<bool> has_timeless_;  // By block.
  TimeRange range_ = kNoRange;
  uint64_t record_count_ = 0;
  bool has_tracepoints_ = false;
  bool has_switch_tracepoint_ = false;
  const tracedat::EventFormat* replaced_exec_ = nullptr;
  const perf::Attribute* profile_ = nullptr;
  bool in_namespace_ = false;
  std::unordered_map<int32_t, int32_t> kernel_ids_;
  std::vector<EventType> sample_types_;  // By attribute.
  mutable std::mutex types_mutex_;
  mutable std::unordered_map<uint32_t, EventType> record_types_;
};

}  // namespace stallscope::linux_import
