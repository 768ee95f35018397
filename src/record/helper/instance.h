// The recorder's own tracefs instance, from its making to its removal.
//
// Its owner holds a lock on its folder, so one that can be locked has lost its owner. Its name also holds the
// top-level settings that the owner changed. So whoever comes next can undo all that a killed helper left.
#pragma once

#include "record/helper/top_level.h"

namespace stallscope::record {

class Instance {
 public:
  Instance(std::filesystem::path tracefs, uint32_t cpus) : tracefs_(std::move(tracefs)), cpus_(cpus) {}
  Instance(const Instance&) = delete;
  ~Instance();

  // Leaves it switched off, with no event enabled.
  Status Create(uint64_t buffer_bytes, Outbox& outbox);
  const TraceBuffer& buffer() const { return *buffer_; }

  Status Start();
  void Drain(Time until, Outbox& outbox);
  void Stop();

 private:
  // True if a live recorder has borrowed the top-level buffer.
  bool RemoveOrphans() const;
  Descriptor LockInstances() const;

  std::filesystem::path tracefs_;
  uint32_t cpus_;
  std::optional<TraceBuffer> buffer_;
  Descriptor ownership_;
  Descriptor free_on_close_;
  std::vector<Descriptor> pages_;
  std::optional<TopLevelSettings> borrowed_;
};

}  // namespace stallscope::record
