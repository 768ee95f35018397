#include "record/etw/arguments.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace stallscope::record {
namespace {

constexpr uint16_t kProcessStart = 1;
constexpr uint16_t kProcessEnd = 2;

// Starts, ends, both rundowns, and the processes that have ended but are still held open.
bool HasCommandLine(const etl::Record& record) {
  constexpr uint16_t kDefunct = 39;
  return record.provider == etl::kGuidOfGroup[etl::kProcessGroup] && record.version >= 2 &&
         ((record.id >= kProcessStart && record.id <= 4) || record.id == kDefunct);
}

}  // namespace

void ArgumentFilter::Learn(const etl::Record& record) {
  if (HasCommandLine(record)) processes_.push_back(record);
}

// A process is judged when it is first seen, since Windows soon reuses numbers. A rundown lists the oldest
// first, so a process whose dead parent had the target's number comes before the target.
void ArgumentFilter::ChooseFamilyOf(int32_t target) {
  std::ranges::stable_sort(processes_, {}, &etl::Record::ticks);
  std::map<int32_t, bool> is_of_target;
  bool has_ended = false;
  for (const etl::Record& record : processes_) {
    const auto [pid, parent] =
        ByteReader(Slice(record.payload, record.pointer_size)).Read<std::array<int32_t, 2>>();
    if (record.id == kProcessStart || !is_of_target.contains(pid)) {
      const auto known = is_of_target.find(parent);
      // A ring may have lost the target's own start.
      const bool is_child = known != is_of_target.end()
                                ? known->second
                                : record.id == kProcessStart && parent == target && !has_ended;
      is_of_target[pid] = is_child || (pid == target && !has_ended);
    }
    if (is_of_target[pid]) kept_.insert(record.bytes.data());
    if (record.id != kProcessEnd) continue;
    is_of_target.erase(pid);
    has_ended = has_ended || pid == target;
  }
}

// The layout is in formats/etl/kernel_layouts.cc.
std::optional<std::string> ArgumentFilter::Shorten(const etl::Record& record) const {
  if (!HasCommandLine(record) || kept_.contains(record.bytes.data())) return std::nullopt;
  ByteReader reader(record.payload);
  reader.Skip(record.pointer_size + 16 + (record.version >= 3 ? record.pointer_size : 0) +
              (record.version >= 4 ? 4 : 0));
  if (reader.U32() != 0) {  // A TOKEN_USER, and the SID that it points to.
    reader.Skip(2 * record.pointer_size - 4 + 1);
    reader.Skip(6 + 4 * reader.U8());
  }
  const std::string_view program = reader.Text();
  std::string shortened(AsText(record.bytes.first(record.bytes.size() - reader.remaining())));
  const size_t room = reader.WideText().size() / 2;  // The record must not outgrow its buffer.
  for (const uint8_t letter : program.substr(0, room)) Append(shortened, char16_t{letter});
  Append(shortened, u'\0');
  shortened += AsText(record.bytes.last(reader.remaining()));
  shortened.resize(std::min(shortened.size(), record.bytes.size()));
  const auto size = static_cast<uint16_t>(shortened.size());
  std::memcpy(&shortened[record.kind == etl::Record::Kind::kKernel ? 4 : 0], &size, sizeof size);
  return shortened;
}

}  // namespace stallscope::record
