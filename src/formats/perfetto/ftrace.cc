#include "formats/perfetto/ftrace.h"

#include <numeric>

#include "formats/perfetto/clocks.h"
#include "formats/perfetto/field_numbers.h"

namespace stallscope::perfetto {
namespace {

// The fields of SchedSwitchFtraceEvent, SchedWakingFtraceEvent and TaskRenameFtraceEvent.
enum SwitchField : uint32_t {
  kPrevName = 1,
  kPrevTid,
  kPrevPriority,
  kPrevState,
  kNextName,
  kNextTid,
  kNextPriority
};
enum WakingField : uint32_t { kWokenName = 1, kWokenTid = 2, kWokenPriority = 3, kTargetCpu = 5 };
enum RenameField : uint32_t { kRenamedTid = 1, kNewName = 3 };

WireField NumberField(uint32_t number, int64_t value) {
  return {number, WireField::Type::varint, static_cast<uint64_t>(value)};
}

void Follow(const FtraceEvent& event, Running& running) {
  if (event.number == ftrace_event::kSwitch) {
    running = {};
    for (const WireField& field : event.fields) {
      if (field.number == kNextName) running.name = field.Text();
      if (field.number == kNextTid) running.tid = field.Id();
      if (field.number == kNextPriority) running.priority = field.Id();
    }
  } else if (event.number == ftrace_event::kRename) {
    int32_t renamed = event.tid;
    for (const WireField& field : event.fields) {
      if (field.number == kRenamedTid) renamed = field.Id();
      if (field.number == kNewName && renamed == running.tid) running.name = field.Text();
    }
  }
}

}  // namespace

bool BundleReader::ReadPlain(Bytes message, FtraceEvent& event) {
  event = {.ts = kNoTime};
  Bytes payload;
  bool is_whole = ForEachField(message, [&](const WireField& field) {
    if (field.number == ftrace_event::kTimestamp) {
      event.ts = PlausibleTime(field.value);
    } else if (field.number == ftrace_event::kPid) {
      event.tid = std::max(field.Id(), -1);
    } else if (field.number == ftrace_event::kFlags) {
      event.flags = field.value & 0x7F;
    } else if (field.has_bytes()) {
      event.number = field.number;
      payload = field.bytes;
    }
  });
  plain_fields_.clear();
  is_whole =
      ForEachField(payload, [&](const WireField& field) { plain_fields_.push_back(field); }) && is_whole;
  event.fields = plain_fields_;
  return is_whole && event.ts != kNoTime;
}

void BundleReader::ReadCompact(Bytes message) {
  for (std::vector<uint64_t>& column : columns_) column.clear();
  names_.clear();
  ForEachField(message, [&](const WireField& field) {
    if (field.number == compact::kInternTable) {
      names_.push_back(field.bytes);
    } else if (field.number < columns_.size()) {
      AppendVarints(field, columns_[field.number]);
    }
  });
  for (const uint32_t times : {compact::kSwitchTimestamp, compact::kWakingTimestamp})
    std::partial_sum(columns_[times].begin(), columns_[times].end(), columns_[times].begin());
}

void BundleReader::AddCell(uint32_t column, size_t row, uint32_t number) {
  if (row >= columns_[column].size()) return;
  const uint64_t value = columns_[column][row];
  if (column != compact::kSwitchNextComm && column != compact::kWakingComm) {
    compact_fields_.push_back({number, WireField::Type::varint, value});
  } else if (value < names_.size()) {
    compact_fields_.push_back({number, WireField::Type::length_delimited, 0, names_[value]});
  }
}

void BundleReader::MakeSwitch(size_t row, const Running& running, FtraceEvent& event) {
  compact_fields_.clear();
  if (running.tid != -1) {
    compact_fields_.push_back({kPrevName, WireField::Type::length_delimited, 0, AsBytes(running.name)});
    compact_fields_.push_back(NumberField(kPrevTid, running.tid));
  }
  if (running.priority) compact_fields_.push_back(NumberField(kPrevPriority, *running.priority));
  AddCell(compact::kSwitchPrevState, row, kPrevState);
  AddCell(compact::kSwitchNextComm, row, kNextName);
  AddCell(compact::kSwitchNextPid, row, kNextTid);
  AddCell(compact::kSwitchNextPrio, row, kNextPriority);
  event = {PlausibleTime(columns_[compact::kSwitchTimestamp][row]),
           running.tid,
           {},
           ftrace_event::kSwitch,
           compact_fields_};
}

void BundleReader::MakeWaking(size_t row, const Running& running, FtraceEvent& event) {
  compact_fields_.clear();
  AddCell(compact::kWakingComm, row, kWokenName);
  AddCell(compact::kWakingPid, row, kWokenTid);
  AddCell(compact::kWakingPrio, row, kWokenPriority);
  AddCell(compact::kWakingTargetCpu, row, kTargetCpu);
  event = {PlausibleTime(columns_[compact::kWakingTimestamp][row]),
           running.tid,
           {},
           ftrace_event::kWaking,
           compact_fields_};
  if (row < columns_[compact::kWakingFlags].size()) event.flags = columns_[compact::kWakingFlags][row] & 0x7F;
}

bool BundleReader::Read(Bytes bundle, Running& running,
                        const std::function<void(const FtraceEvent&)>& visit) {
  ReadCompact(FindField(bundle, bundle::kCompactSched).bytes);
  const std::vector<uint64_t>& switches = columns_[compact::kSwitchTimestamp];
  const std::vector<uint64_t>& wakings = columns_[compact::kWakingTimestamp];
  bool is_whole = switches.size() == columns_[compact::kSwitchNextPid].size() &&
                  wakings.size() == columns_[compact::kWakingPid].size();
  size_t next_switch = 0;
  size_t next_waking = 0;
  const auto hand_over = [&](const FtraceEvent& event) {
    if (event.ts != kNoTime) visit(event);
    is_whole = is_whole && event.ts != kNoTime;
    Follow(event, running);
  };
  // Of those at one time, a wake-up comes before the switch that it may lead to.
  const auto catch_up = [&](uint64_t until) {
    for (FtraceEvent event;; hand_over(event)) {
      const uint64_t switch_at = next_switch < switches.size() ? switches[next_switch] : UINT64_MAX;
      const uint64_t waking_at = next_waking < wakings.size() ? wakings[next_waking] : UINT64_MAX;
      if (std::min(switch_at, waking_at) >= until) return;
      waking_at <= switch_at ? MakeWaking(next_waking++, running, event)
                             : MakeSwitch(next_switch++, running, event);
    }
  };
  const bool reaches_end = ForEachField(bundle, [&](const WireField& field) {
    if (field.number != bundle::kEvent) return;
    FtraceEvent event;
    is_whole = ReadPlain(field.bytes, event) && is_whole;
    if (event.ts != kNoTime) catch_up(event.ts);
    hand_over(event);
  });
  catch_up(UINT64_MAX);
  return is_whole && reaches_end;
}

FtraceLayout UnpackGeneric(std::span<const WireField> generic, std::vector<WireField>& fields) {
  FtraceLayout layout{"ftrace", "generic"};
  fields.clear();
  for (const WireField& part : generic) {
    if (part.number == generic::kName) layout.name = part.Text();
    if (part.number != generic::kField) continue;
    FieldName name{static_cast<uint32_t>(fields.size() + 1), {}, '?'};
    WireField value = NumberField(name.number, 0);
    ForEachField(part.bytes, [&](const WireField& field) {
      if (field.number == generic_field::kName) name.name = field.Text();
      if (field.number < generic_field::kText || field.number > generic_field::kUnsigned) return;
      name.kind = "s?u"[field.number - generic_field::kText];
      value = field;
    });
    value.number = name.number;
    layout.fields.push_back(name);
    fields.push_back(value);
  }
  return layout;
}

}  // namespace stallscope::perfetto
