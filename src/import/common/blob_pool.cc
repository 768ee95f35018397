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
  Slots& slots = tables_.emplace_back(tables_.empty() ? 1024 : 4 * tables_.back().size());
  for (const Entry* entry : entries_)
    slots[Find(slots, entry->hash, entry->bytes()).first].store(entry, std::memory_order_relaxed);
  slots_ = &slots;
}

uint32_t BlobPool::Intern(Bytes bytes) {
  const size_t hash = std::hash<std::string_view>()(AsText(bytes));
  if (const Entry* known = Find(*slots_, hash, bytes).second) return known->number;
  const std::lock_guard lock(mutex_);
  if (2 * entries_.size() >= tables_.back().size()) Grow();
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
