// Decompressed blocks that were used lately, up to a fixed number of bytes. Any thread may call.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"

namespace stallscope {

class BlockCache {
 public:
  struct Block {
    std::vector<uint8_t> storage;
    Bytes bytes;
  };

  // `expand(storage)` gives the block's bytes, which may or may not lie in `storage`.
  template <typename Expand>
  std::shared_ptr<const Block> Get(uint32_t number, Expand expand) {
    {
      const std::lock_guard lock(mutex_);
      if (const auto known = blocks_.find(number); known != blocks_.end()) return known->second;
    }
    const auto block = std::make_shared<Block>();
    block->bytes = expand(block->storage);
    if (block->storage.empty()) return block;
    const std::lock_guard lock(mutex_);
    if (!blocks_.emplace(number, block).second) return block;
    oldest_first_.push_back(number);
    for (size_ += block->storage.size(); size_ > kCapacity; oldest_first_.pop_front()) {
      size_ -= blocks_.extract(oldest_first_.front()).mapped()->storage.size();
    }
    return block;
  }

 private:
  // Listing in time order keeps one block of each CPU in use.
  static constexpr size_t kCapacity = size_t{256} << 20;

  std::mutex mutex_;
  std::unordered_map<uint32_t, std::shared_ptr<const Block>> blocks_;
  std::deque<uint32_t> oldest_first_;
  size_t size_ = 0;
};

}  // namespace stallscope
