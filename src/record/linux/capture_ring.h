// Reads the BPF programs' ring where it lies, so that copies of stacks are never copied again.
#pragma once

#include <memory>

#include "base/bytes.h"
#include "record/linux/posix.h"

namespace stallscope::record {

class CaptureRing {
 public:
  struct Capture {
    Bytes bytes;
    uint64_t end;  // In the ring.
  };

  // Null if it cannot be mapped.
  static std::unique_ptr<CaptureRing> Open(const Descriptor& map, uint64_t size);

  // Readable from when a capture asks for haste until `Hush`.
  int bell() const { return bell_.get(); }
  void Hush() const;
  // The next one that is whole. It stays valid until it is freed.
  std::optional<Capture> Next();
  void FreeUpTo(const Capture& capture);

 private:
  std::shared_ptr<uint8_t> read_end_;  // A page that starts with how far the reader is.
  std::shared_ptr<uint8_t>
      written_;  // A page that starts with how far the writers are; then the data, twice.
  Descriptor bell_;
  uint64_t size_ = 0;
  uint64_t next_ = 0;
};

}  // namespace stallscope::record
