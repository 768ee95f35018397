// How a payload is laid out. Embedded schemas, manifests, TraceLogging and the built-in tables all
// end up in this one form, which decode.h reads.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/etl/guid.h"

namespace stallscope::etl {

inline constexpr int kMaxStructDepth = 32;

// The numbers are Windows' TDH_IN_TYPE.
enum class InType : uint16_t {
  kNull = 0,
  kWideText = 1,
  kText = 2,
  kI8 = 3,
  kU8 = 4,
  kI16 = 5,
  kU16 = 6,
  kI32 = 7,
  kU32 = 8,
  kI64 = 9,
  kU64 = 10,
  kFloat = 11,
  kDouble = 12,
  kBool32 = 13,
  kBinary = 14,
  kGuid = 15,
  kPointer = 16,
  kFileTime = 17,
  kSystemTime = 18,
  kSid = 19,
  kHex32 = 20,
  kHex64 = 21,
  kCountedWideText = 22,
  kCountedText = 23,
  kStruct = 24,
  kCountedBinary = 25,
  kWideChar = 306,
  kChar = 307,
  kSize = 308,
  kUserSid = 310,  // A SID behind two pointers, as the kernel logs a process's user.
  kBool8 = 1000,   // Ours: TraceLogging says this with an out-type.
  kIpV4 = 1001,    // Ours too. These three are in the network's byte order.
  kIpV6 = 1002,
  kPort = 1003,
};

// How many items an array has, or how long a text or blob is.
struct Extent {
  enum class From : uint8_t { kNowhere, kLayout, kField, kPrefix, kRest };

  From from = From::kNowhere;
  uint32_t fixed = 0;
  std::string field;
};

struct Property {
  std::string name;
  InType type = InType::kNull;
  Extent count;
  Extent length;
  std::string map;
  std::vector<Property> members;
};

struct Layout {
  std::string provider;  // Either may be empty.
  std::string name;
  std::vector<Property> properties;
};

struct ValueMap {
  bool is_bit_flags = false;
  std::map<uint32_t, std::string> names;
};

// What a file says about its own providers.
struct Schemas {
  struct Key {
    Guid provider;
    uint16_t id;
    uint16_t version;
    auto operator<=>(const Key&) const = default;
  };

  std::map<Key, Layout> layouts;
  std::map<Guid, std::string> provider_names;
  std::map<std::pair<Guid, std::string>, ValueMap> maps;
};

}  // namespace stallscope::etl
