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

  uint32_t Intern(Bytes bytes);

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

// What the model calls each of a pool's blobs. That is asked once, in the replay, and so in time order.
template <typename Id>
class BlobIds {
 public:
  uint32_t Intern(Bytes bytes) { return pool_->Intern(bytes); }

  template <typename Make>
  Id IdOf(uint32_t number, Make make) {
    if (ids_.empty()) ids_.resize(pool_->size(), kUnasked);
    Id& id = ids_[number];
    if (id == kUnasked) id = make((*pool_)[number]);
    return id;
  }

 private:
  static constexpr Id kUnasked = static_cast<Id>(UINT32_MAX - 1);

  std::unique_ptr<BlobPool> pool_ = std::make_unique<BlobPool>();
  std::vector<Id> ids_;
};

}  // namespace stallscope
