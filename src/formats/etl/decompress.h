// The three algorithms of [MS-XCA]. Each fills `out` and gives the number of bytes written, which is
// less than out.size() if the input is cut short or damaged.
#pragma once

#include "base/bytes.h"

namespace stallscope::etl {

size_t DecompressXpress(Bytes in, std::span<uint8_t> out);
size_t DecompressXpressHuffman(Bytes in, std::span<uint8_t> out);
size_t DecompressLznt1(Bytes in, std::span<uint8_t> out);

}  // namespace stallscope::etl
