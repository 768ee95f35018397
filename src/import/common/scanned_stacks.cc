#include "import/common/scanned_stacks.h"

namespace stallscope {

uint32_t ScannedStacks::Add(Bytes inner, Bytes outer) {
  constexpr size_t kBatch = 16;
  if (pending_.size() == kBatch) Flush();
  const size_t start = pending_bytes_.size();
  for (const Bytes piece : {inner, outer})
    pending_bytes_.insert(pending_bytes_.end(), piece.begin(), piece.end());
  const Bytes addresses = Slice(pending_bytes_, start);
  pending_.push_back({BlobPool::HashOf(addresses), start, addresses.size()});
  pool_.PrefetchSlot(pending_.back().hash);
  return static_cast<uint32_t>(by_ticket_.size() + pending_.size() - 1);
}

void ScannedStacks::Flush() {
  for (const Pending& stack : pending_) pool_.PrefetchEntry(stack.hash, stack.size);
  for (const Pending& stack : pending_)
    by_ticket_.push_back(pool_.Intern(Slice(pending_bytes_, stack.start, stack.size), stack.hash));
  pending_.clear();
  pending_bytes_.clear();
}

void ScannedStacks::Resolve(StackTree& tree, std::vector<StackId>& known) {
  std::vector<uint64_t> addresses;
  for (uint32_t& number : by_ticket_) {
    StackId& stack = known[number];
    if (stack == kNone<StackId>) {
      addresses.clear();
      for (ByteReader reader(pool_[number]); reader.remaining() >= sizeof(uint64_t);)
        addresses.push_back(reader.U64());
      stack = tree.Intern(addresses);
    }
    number = Index(stack);
  }
}

}  // namespace stallscope
