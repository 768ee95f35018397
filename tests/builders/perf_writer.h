// Writes perf.data record by record. perf reads what it writes.
#pragma once

#include "builders/scenario.h"

namespace stallscope::builders {

struct PerfOptions {
  bool pipe = false;
  bool compressed = false;
  bool with_cpu = true;
  int32_t clock = 1;    // A clockid_t; negative for perf's default.
  Time wall_ahead = 0;  // Unless zero, the file ties its clock to the time of day.
  uint32_t cpus = 4;
  bool copies_stacks = false;  // As --call-graph dwarf, with branches in front of the copy.
};

class PerfWriter {
 public:
  // Who logs a record, and when. perf gives no time to what it found at its start.
  struct At {
    Time ts = 0;
    uint32_t cpu = 0;
    int32_t pid = 0;
    int32_t tid = 0;
  };

  explicit PerfWriter(PerfOptions options = {}) : options_(options) {}

  // Gives the event's number. Samples of type 2, a tracepoint, have its payload; others have a call chain.
  size_t AddEvent(const std::string& name, uint32_t type, uint64_t config);

  // `frames` is innermost first.
  void Sample(At at, size_t event, const std::vector<uint64_t>& frames);
  // With `copies_stacks`. The words are the stack from `sp` on; the frame pointer is `sp` too.
  void CopiedSample(At at, size_t event, uint64_t ip, uint64_t sp, const std::vector<uint64_t>& words);
  void Tracepoint(At at, size_t event, std::string_view payload);
  void Comm(At at, std::string_view name, bool exec = false);
  void Fork(At at, int32_t pid, int32_t tid);
  void Exit(At at);
  void Map(At at, uint64_t start, uint64_t size, std::string_view path, std::string_view build_id = {});
  // With `other` it is a switch of a whole CPU's trace.
  void Switch(At at, bool out, bool preempted = false, std::optional<int32_t> other = {});
  void Lose(At at, uint64_t count);
  void Record(uint32_t type, uint16_t misc, std::string_view body);

  std::string Finish() const;

  std::string tracing_data;

 private:
  struct Event {
    std::string name;
    std::string attribute;
  };

  ByteWriter SampleHead(At at, size_t event, uint64_t ip) const;
  void SideBand(uint32_t type, uint16_t misc, At at, ByteWriter body);
  std::map<int, std::string> Features() const;
  std::string Data() const;

  PerfOptions options_;
  std::vector<Event> events_;
  std::string records_;
};

// Its tracepoints.
std::string ToPerfData(const Scenario& scenario, PerfOptions options = {});

}  // namespace stallscope::builders
