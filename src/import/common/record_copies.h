// The records that one CPU's scan sets aside from a compressed file. Those of one kind differ in few of their
// words, such as a time and a number, so only the first is kept whole.
#pragma once

#include <deque>
#include <vector>

#include "base/bytes.h"
#include "base/key_map.h"
#include "base/time.h"

namespace stallscope {

class RecordCopies {
 public:
  // Gives the copy, which only Restore can read.
  Bytes Add(Time ts, Bytes record, uint16_t kind);
  // Appends the record to `out`.
  void Restore(Bytes copy, std::vector<uint8_t>& out) const;
  // Gives back the memory of copies from before `ts`.
  void DropBefore(Time ts);

 private:
  struct Chunk {
    std::vector<uint8_t> bytes;
    Time latest = kNoTime;
  };

  std::deque<Chunk> chunks_;
  KeyMap kinds_and_sizes_;
  std::vector<std::vector<uint8_t>> firsts_;  // Of each of those.
  std::vector<uint8_t> scratch_;
};

}  // namespace stallscope
