// Layouts for files that do not describe their own events. Field names are those of Windows' manifests,
// so that an embedded schema can stand in for an entry. An entry may list only the fields that every
// build has: Windows appends fields without raising the version.
#pragma once

#include <span>

#include "formats/etl/guid.h"

namespace stallscope::etl {

struct BuiltinEvent {
  uint16_t id;
  uint16_t first_version;
  std::string_view name;
  // "Name:type" parted by spaces. "type[Field]", "type[3]" and "type[]" (to the end) are arrays;
  // "bin(Field)" and "bin(176)" are blobs; "u32#Map" has names for its numbers. Or "=ID": as that event,
  // version for version.
  std::string_view fields;
};

struct BuiltinProvider {
  Guid guid;
  std::string_view name;  // Empty for a kernel class, which providers.h names.
  std::span<const BuiltinEvent> events;
};

// A run of a value map.
struct BuiltinNames {
  std::string_view map;
  uint32_t first;  // A number, or for flags the place of a bit.
  std::string_view prefix;
  std::string_view names;  // Parted by spaces. "-" skips one.
  bool is_bit_flags = false;
};

std::span<const BuiltinProvider> KernelLayouts();
std::span<const BuiltinEvent> DxgKrnlLayouts();
std::span<const BuiltinEvent> DotNetLayouts();
std::span<const BuiltinEvent> HttpServiceLayouts();
std::span<const std::pair<Guid, std::span<const BuiltinNames>>> NamesOfNumbers();

}  // namespace stallscope::etl
