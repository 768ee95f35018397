// Reads one program's shared memory of stallscope.h. The program can write anything there, at any time.
#pragma once

#include <memory>
#include <unordered_map>

#include "formats/tracedat/own_events.h"
#include "record/linux/posix.h"

struct stallscope_memory_;  // NOLINT(readability-identifier-naming): from stallscope.h, which is C.

namespace stallscope::record {

struct GivenName {
  Time ts;
  int32_t pid;
  int32_t tid;
  std::string name;
};

// What programs have said since this was last emptied.
struct Markers {
  std::vector<tracedat::OwnRecord> records;
  std::vector<GivenName> names;           // As they were given.
  std::vector<GivenName> older_names;     // From before the recording; their threads may be gone.
  std::vector<std::string> untimed_gpus;  // The Vulkan layer's reasons.
};

class MarkerRing {
 public:
  // Null if `file` is not such memory.
  static std::unique_ptr<MarkerRing> Open(const Descriptor& file, int32_t pid);

  MarkerRing(stallscope_memory_* memory, int32_t pid);
  MarkerRing(const MarkerRing&) = delete;
  ~MarkerRing();

  // For a program that was already running.
  void SkipThePast(Markers& markers);
  // Those that its threads were given while nobody was recording.
  void TakeOlderNames(Markers& markers);
  // Also tells the program to go on writing.
  void Drain(Markers& markers);

 private:
  enum class Slot : uint8_t { kRead, kNotYetWritten, kOverwritten };

  Slot ReadSlot(uint64_t number, Time now, Markers& markers);
  void Renew(Time now);
  void ReportLoss(Time until, Markers& markers);
  // 0 if it has ended.
  int32_t OurNumberOf(int32_t tid);

  stallscope_memory_* memory_;
  int32_t pid_;
  int32_t own_pid_;  // As the process itself knows it.
  uint64_t next_ = 0;
  std::vector<uint64_t> awaited_;  // Slots whose writer lost its core before it had filled them.
  uint64_t lost_ = 0;
  Time last_read_ = Now();
  bool was_renewed_ = false;
  std::unordered_map<int32_t, int32_t> our_numbers_;
};

}  // namespace stallscope::record
