// The stacks that one CPU's scan meets. They are looked up in batches, so that their cache misses overlap.
#pragma once

#include "base/column.h"
#include "import/common/blob_pool.h"
#include "model/stacks.h"

namespace stallscope {

class ScannedStacks {
 public:
  // The pool must last until Resolve.
  explicit ScannedStacks(BlobPool& pool) : pool_(pool) {}

  // Addresses of eight bytes, the innermost first, in two pieces. Gives the stack's ticket.
  uint32_t Add(Bytes inner, Bytes outer = {});
  void Flush();

  // After all scans, for one CPU after another. `known` has a place for each blob, at first kNone.
  void Resolve(StackTree& tree, std::vector<StackId>& known);
  StackId operator[](uint32_t ticket) const {
    Prefetch(&by_ticket_[std::min<size_t>(ticket + 16, by_ticket_.size() - 1)]);
    return static_cast<StackId>(by_ticket_[ticket]);
  }
  void Clear() { by_ticket_ = {}; }

 private:
  struct Pending {
    size_t hash;
    size_t start;
    size_t size;
  };

  BlobPool& pool_;
  std::vector<Pending> pending_;
  std::vector<uint8_t> pending_bytes_;
  Column<uint32_t> by_ticket_;  // Blobs; after Resolve, stacks.
};

}  // namespace stallscope
