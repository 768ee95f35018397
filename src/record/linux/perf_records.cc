#include "record/linux/perf_records.h"

#include <linux/perf_event.h>

namespace stallscope::record {

using tracedat::OwnEvent;
using tracedat::OwnRecord;

// A sample starts with its id, address, pid and tid, and time. The others end with pid and tid, time, and id.
void PerfRecords::Add(uint32_t cpu, Bytes records) {
  for (ByteReader reader(records); reader.remaining() > 0;) {
    const auto header = reader.Read<perf_event_header>();
    const Bytes body = reader.Take(header.size - sizeof header);
    const Time ts = ByteReader(Slice(body, header.type == PERF_RECORD_SAMPLE ? 24 : body.size() - 16)).I64();
    held_.push_back({ts, cpu, header.type, header.misc, std::string(AsText(body))});
    if (std::optional<TaskChange> change = ReadChange(held_.back())) news_.push_back(std::move(*change));
    is_sorted_ = false;
  }
}

OwnRecord PerfRecords::ReadStack(const Held& held) {
  constexpr OwnEvent kEvents[] = {OwnEvent::kSample, OwnEvent::kSwitchStack, OwnEvent::kWakeStack};
  ByteReader reader(AsBytes(held.body));
  OwnRecord record{held.ts, kEvents[static_cast<size_t>(sources_[reader.U64()])], held.cpu};
  const uint64_t sampled = reader.U64();
  record.pid = reader.I32();
  record.tid = reader.I32();
  reader.Skip(sizeof(Time));
  bool in_kernel = (held.flags & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  const auto want = [&](uint64_t address) {
    if (in_kernel) kernel_symbols_.Want(address);
    return in_kernel || tasks_.OnAddress(held.ts, record.pid, address);
  };
  bool is_return_address = false;
  for (uint64_t left = reader.U64(); left > 0 && reader.remaining() > 0; --left) {
    const uint64_t address = reader.U64();
    if (address >= PERF_CONTEXT_MAX && (in_kernel || !is_return_address)) {
      in_kernel = address == PERF_CONTEXT_KERNEL;
      is_return_address = false;
    } else if (address != 0) {
      // A call can be its function's last instruction, so a caller is kept as the last byte of the call.
      const uint64_t inside = is_return_address ? address - 1 : address;
      // Without frame pointers the walk strays into the program's data, which must not reach the file.
      if (!want(inside) && is_return_address) {
        record.stack.push_back(tracedat::kStackCutShort);
        break;
      }
      record.stack.push_back(inside);
      is_return_address = true;
    }
  }
  if (record.stack.empty()) {
    want(sampled);
    record.stack.push_back(sampled);
  }
  return record;
}

std::optional<TaskChange> PerfRecords::ReadChange(const Held& held) {
  using enum TaskChange::Kind;
  ByteReader reader(AsBytes(held.body));
  TaskChange change{.ts = held.ts, .pid = reader.I32()};
  if (change.pid <= 0) return std::nullopt;  // It is outside our PID namespace.
  if (held.type == PERF_RECORD_FORK || held.type == PERF_RECORD_EXIT) {
    change.kind = held.type == PERF_RECORD_FORK ? kFork : kExit;
    change.parent_pid = reader.I32();
    change.tid = reader.I32();
    change.parent_tid = reader.I32();
  } else if (held.type == PERF_RECORD_COMM) {
    change.kind = (held.flags & PERF_RECORD_MISC_COMM_EXEC) != 0 ? kExec : kName;
    change.tid = reader.I32();
    change.name = reader.Text();
  } else if (held.type == PERF_RECORD_MMAP2) {
    change.kind = kMap;
    change.tid = reader.I32();
    change.mapping = {held.ts, reader.U64(), reader.U64(), reader.U64()};
    reader.Skip(8);  // The device, which an overlay or a subvolume numbers otherwise than stat does.
    change.mapping.inode = reader.U64();
    reader.Skip(16);
    change.mapping.path = reader.Text();
  } else {
    return std::nullopt;
  }
  return change;
}

void PerfRecords::Apply(TaskChange change) {
  using enum TaskChange::Kind;
  if (change.kind == kFork)
    tasks_.OnFork(change.ts, change.pid, change.tid, change.parent_pid, change.parent_tid);
  if (change.kind == kExit) tasks_.OnExit(change.ts, change.tid);
  if (change.kind == kExec) tasks_.OnExec(change.ts, change.pid, change.name);
  if (change.kind == kExec || change.kind == kName)
    tasks_.OnName(change.ts, change.pid, change.tid, change.name);
  if (change.kind == kMap) tasks_.OnMap(change.pid, std::move(change.mapping));
}

std::vector<TaskChange> PerfRecords::TakeNews(Time horizon) {
  std::ranges::stable_sort(news_, {}, &TaskChange::ts);
  const auto end = std::ranges::lower_bound(news_, horizon, {}, &TaskChange::ts);
  std::vector<TaskChange> taken(std::make_move_iterator(news_.begin()), std::make_move_iterator(end));
  news_.erase(news_.begin(), end);
  return taken;
}

void PerfRecords::Release(Time horizon, std::vector<OwnRecord>& records) {
  if (!std::exchange(is_sorted_, true)) std::ranges::stable_sort(held_, {}, &Held::ts);
  for (; !held_.empty() && held_.front().ts < horizon; held_.pop_front()) {
    const Held& held = held_.front();
    if (held.type == PERF_RECORD_SAMPLE) {
      records.push_back(ReadStack(held));
    } else if (held.type == PERF_RECORD_LOST) {
      const int64_t count = ByteReader(Slice(AsBytes(held.body), 8)).I64();
      records.push_back({held.ts, OwnEvent::kLost, held.cpu, 0, 0, {count, held.ts}, "samples"});
    } else if (std::optional<TaskChange> change = ReadChange(held)) {
      Apply(std::move(*change));
    }
  }
}

}  // namespace stallscope::record
