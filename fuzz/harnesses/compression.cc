// The three algorithms in which an ETL's buffers may be compressed.
#include <cassert>
#include <vector>

#include "formats/etl/decompress.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope::etl;
  // Some inputs fill it, and some do not. The largest holds more than one block of the Huffman code.
  std::vector<uint8_t> out(size % 16 == 0 ? 70'000 : size * (size % 16));
  for (const auto decompress : {DecompressXpress, DecompressXpressHuffman, DecompressLznt1}) {
    [[maybe_unused]] const size_t written = decompress({data, size}, out);
    assert(written <= out.size());
  }
  return 0;
}
