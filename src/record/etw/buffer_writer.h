// Packs records into the buffers of an ETL file, keeping each CPU's in their order.
#pragma once

#include <ostream>

#include "formats/etl/file.h"

namespace stallscope::record {

class BufferWriter {
 public:
  // The new file gets the header buffer and the buffer size of `model`. `out` must be able to seek.
  BufferWriter(const etl::File& model, std::ostream& out);

  // The next records of its CPU are of the same type as `buffer`'s, and follow a loss if those do. Says
  // whether.
  bool Follow(const etl::File& file, const etl::Buffer& buffer);
  void NoteLoss(uint16_t cpu);
  void Add(uint16_t cpu, int64_t ticks, Bytes record);
  // Writes what is left, and corrects the header.
  void Finish();

  uint64_t records() const { return records_; }
  int64_t last_ticks() const { return last_ticks_; }

 private:
  struct OpenBuffer {
    std::string records;
    int64_t last_ticks = 0;
    uint16_t flags = 0;
    uint16_t type = 0;
  };

  OpenBuffer& BufferOf(uint16_t cpu);
  void Flush(uint16_t cpu);

  const etl::File& model_;
  std::ostream& out_;
  std::vector<OpenBuffer> open_;
  uint32_t written_ = 1;
  uint64_t records_ = 0;
  int64_t last_ticks_ = 0;
};

}  // namespace stallscope::record
