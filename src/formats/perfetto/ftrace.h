// The kernel events in a bundle, and the names that their numbers stand for.
#pragma once

#include <functional>
#include <unordered_map>

#include "base/time.h"
#include "formats/perfetto/wire.h"

namespace stallscope::perfetto {

struct FtraceEvent {
  Time ts = 0;
  int32_t tid = -1;
  std::optional<uint8_t> flags;  // The kernel's common_flags, which few writers keep.
  uint32_t number = 0;           // Of its field in Perfetto's FtraceEvent.
  std::span<const WireField> fields;
};

// A compact event leaves out who was running, since that is whom the CPU's last switch put there.
struct Running {
  int32_t tid = -1;
  std::optional<int32_t> priority;
  std::string_view name;
};

class BundleReader {
 public:
  // Visits plain and compact events alike, in time order. False if some could not be read.
  bool Read(Bytes bundle, Running& running, const std::function<void(const FtraceEvent&)>& visit);

 private:
  bool ReadPlain(Bytes message, FtraceEvent& event);
  void ReadCompact(Bytes message);
  void MakeSwitch(size_t row, const Running& running, FtraceEvent& event);
  void MakeWaking(size_t row, const Running& running, FtraceEvent& event);
  void AddCell(uint32_t column, size_t row, uint32_t number);

  std::array<std::vector<uint64_t>, 13> columns_;  // By their fields' numbers.
  std::vector<Bytes> names_;
  std::vector<WireField> plain_fields_;
  std::vector<WireField> compact_fields_;
};

struct FtraceLayout {
  std::string_view system;
  std::string_view name;
  std::vector<FieldName> fields;
};

class FtraceLayouts {
 public:
  // `descriptors` are those of the bundles, for events that Perfetto was not built to know.
  explicit FtraceLayouts(std::span<const Bytes> descriptors);

  // Null if the number is not known.
  const FtraceLayout* Find(uint32_t number) const;

 private:
  std::unordered_map<uint32_t, FtraceLayout> layouts_;
};

// A generic event has its own names. `fields` becomes its values, numbered as in the result.
FtraceLayout UnpackGeneric(std::span<const WireField> generic, std::vector<WireField>& fields);

}  // namespace stallscope::perfetto
