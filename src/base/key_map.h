// Numbers each distinct pair of a parent and a code, from 0 in the order of arrival. It is on the path of
// every row, where std::unordered_map would take several times as long.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace stallscope {

class KeyMap {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;
  struct Key {
    int64_t code = 0;
    uint32_t parent = 0;
    uint32_t number = kAbsent;
  };

  uint32_t Find(uint32_t parent, int64_t code) const { return slots_[SlotOf(parent, code)].number; }
  uint32_t Intern(uint32_t parent, int64_t code) {
    const uint32_t number = Find(parent, code);
    return number != kAbsent ? number : Add(parent, code);
  }
  const std::vector<Key>& keys() const { return keys_; }
  size_t size() const { return keys_.size(); }

 private:
  size_t SlotOf(uint32_t parent, int64_t code) const {
    size_t slot =
        (static_cast<uint64_t>(code) * 0x9E3779B97F4A7C15ULL + parent * 0xC2B2AE3D27D4EB4FULL) >> shift_;
    while ((slots_[slot].code != code || slots_[slot].parent != parent) && slots_[slot].number != kAbsent)
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  [[gnu::noinline]] uint32_t Add(uint32_t parent, int64_t code) {
    // A small map is kept sparse, since a second probe costs a wrongly predicted branch.
    if (keys_.size() * (slots_.size() < 16384 ? 16 : 2) >= slots_.size()) {
      slots_.assign(slots_.size() * 2, {});
      --shift_;
      for (const Key& key : keys_) slots_[SlotOf(key.parent, key.code)] = key;
    }
    keys_.push_back({code, parent, static_cast<uint32_t>(keys_.size())});
    slots_[SlotOf(parent, code)] = keys_.back();
    return keys_.back().number;
  }

  std::vector<Key> slots_ = std::vector<Key>(64);
  int shift_ = 64 - 6;
  std::vector<Key> keys_;
};

}  // namespace stallscope
