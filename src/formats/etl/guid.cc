#include "formats/etl/guid.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope::etl {

std::string Guid::Text() const {
  const Bytes tail(reinterpret_cast<const uint8_t*>(&high), sizeof high);
  return fmt::format("{:08x}-{:04x}-{:04x}-{}-{}", low & UINT32_MAX, (low >> 32) & 0xFFFF, low >> 48,
                     Hex(tail.first(2)), Hex(tail.subspan(2)));
}

}  // namespace stallscope::etl
