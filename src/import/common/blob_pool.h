// Numbers each distinct run of bytes, for all scans at once. One that is known is found without a lock.
// The numbers depend on how the threads ran, so none may reach the model.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <vector>

#include "base/bytes.h"

namespace stallscope {

class BlobPool {
 public:
  BlobPool() { Grow(); }

  static size_t HashOf(Bytes bytes) { return std::hash<std::string_view>()(AsText(bytes)); }
  uint32_t Intern(Bytes bytes) { return Intern(bytes, HashOf(bytes)); }
  uint32_t Intern(Bytes bytes, size_t hash);
  // The two steps that bring what Intern will read into the cache.
  void PrefetchSlot(size_t hash) const;
  void PrefetchEntry(size_t hash, size_t size) const;

  // These two are for when the scans are done.
  size_t size() const { return entries_.size(); }
  Bytes operator[](uint32_t number) const { return entries_[number]->bytes(); }

 private:
  // Its bytes follow it.
  struct Entry {
    size_t hash;
    uint32_t size;
    uint32_t number;

    Bytes bytes() const { return {reinterpret_cast<const uint8_t*>(this + 1), size}; }
  };
  using Slots = std::vector<std::atomic<const Entry*>>;

  // The slot that has these bytes, and its entry; or the free one where they belong, and null.
  static std::pair<size_t, const Entry*> Find(const Slots& slots, size_t hash, Bytes bytes);
  void Grow();

  std::atomic<Slots*> slots_ = nullptr;
  alignas(64) std::mutex mutex_;
  std::deque<Slots> tables_;  // Another thread may still be reading one that has been outgrown.
  std::pmr::monotonic_buffer_resource storage_;
  std::vector<const Entry*> entries_;
};

}  // namespace stallscope
