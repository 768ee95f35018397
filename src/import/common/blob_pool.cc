#include "import/common/blob_pool.h"

#include <new>

namespace stallscope {

std::pair<size_t, const BlobPool::Entry*> BlobPool::Find(const Slots& slots, size_t hash, Bytes bytes) {
  const size_t mask = slots.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Entry* const entry = slots[at].load(std::memory_order_acquire);
    if (entry == nullptr || (entry->hash == hash && AsText(entry->bytes()) == AsText(bytes)))
      return {at, entry};
  }
}

void BlobPool::Grow() {
  Slots& slots = tables_.emplace_back(tables_.empty() ? 1024 : 2 * tables_.back().size());
  for (const Entry* entry : entries_)
    slots[Find(slots, entry->hash, entry->bytes()).first].store(entry, std::memory_order_relaxed);
  slots_ = &slots;
}

void BlobPool::PrefetchSlot(size_t hash) const {
  const Slots& slots = *slots_;
  Prefetch(&slots[hash & (slots.size() - 1)]);
}

void BlobPool::PrefetchEntry(size_t hash, size_t size) const {
  const Slots& slots = *slots_;
  const auto entry = reinterpret_cast<uintptr_t>(slots[hash & (slots.size() - 1)].load());
  for (size_t at = 0; entry != 0 && at < sizeof(Entry) + size + 56; at += 64)
    Prefetch(reinterpret_cast<const void*>(entry + at));  // NOLINT(performance-no-int-to-ptr)
}

uint32_t BlobPool::Intern(Bytes bytes, size_t hash) {
  if (const Entry* known = Find(*slots_, hash, bytes).second) return known->number;
  const std::lock_guard lock(mutex_);
  if (3 * entries_.size() >= tables_.back().size()) Grow();
  const auto [at, known] = Find(tables_.back(), hash, bytes);
  if (known != nullptr) return known->number;
  auto* const entry = new (storage_.allocate(sizeof(Entry) + bytes.size(), alignof(Entry)))
      Entry{hash, static_cast<uint32_t>(bytes.size()), static_cast<uint32_t>(entries_.size())};
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(entry + 1));
  entries_.push_back(entry);
  tables_.back()[at] = entry;
  return entry->number;
}

}  // namespace stallscope
