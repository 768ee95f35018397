// Where a recording goes while it runs: a journal on disk, or a ring in memory.
#pragma once

#include <memory>

#include "record/linux/collector.h"

namespace stallscope::record {

class Store {
 public:
  virtual ~Store() = default;

  // Once the helper has started.
  virtual Status Begin() = 0;
  // After each round but the last. An error ends the recording.
  virtual Status OnRound(Time now, Controls& controls) = 0;
  virtual Status Finish() = 0;
  virtual void Discard() = 0;

  virtual void Describe(Time now, Progress& progress) const = 0;
};

// How long events may wait in memory before they are packed.
inline constexpr Duration kSealPeriod = 500 * kMillisecond;

// These fail at once if the output cannot be written, before anyone is asked for a password.
Result<std::unique_ptr<Store>> MakeJournalStore(const Options& options, Collector& collector,
                                                const Observer& observer);
Result<std::unique_ptr<Store>> MakeRingStore(const Options& options, Collector& collector,
                                             const Observer& observer);

}  // namespace stallscope::record
