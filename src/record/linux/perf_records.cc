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
      if (!want(inside) && is_return_address) break;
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

void PerfRecords::ReadTaskRecord(const Held& held) {
  ByteReader reader(AsBytes(held.body));
  const int32_t pid = reader.I32();
  if (held.type == PERF_RECORD_FORK || held.type == PERF_RECORD_EXIT) {
    const int32_t parent_pid = reader.I32();
    const int32_t tid = reader.I32();
    if (held.type == PERF_RECORD_EXIT) return tasks_.OnExit(held.ts, tid);
    return tasks_.OnFork(held.ts, pid, tid, parent_pid, reader.I32());
  }
  const int32_t tid = reader.I32();
  if (held.type == PERF_RECORD_COMM) {
    const std::string_view name = reader.Text();
    if ((held.flags & PERF_RECORD_MISC_COMM_EXEC) != 0) tasks_.OnExec(held.ts, pid, name);
    tasks_.OnName(held.ts, pid, tid, name);
  } else if (held.type == PERF_RECORD_MMAP2) {
    Mapping mapping{held.ts, reader.U64(), reader.U64(), reader.U64()};
    reader.Skip(8);  // The device, which an overlay or a subvolume numbers otherwise than stat does.
    mapping.inode = reader.U64();
    reader.Skip(16);
    mapping.path = reader.Text();
    tasks_.OnMap(pid, std::move(mapping));
  }
}

void PerfRecords::Release(Time horizon, std::vector<OwnRecord>& records) {
  std::ranges::stable_sort(held_, {}, &Held::ts);
  const auto end = std::ranges::lower_bound(held_, horizon, {}, &Held::ts);
  for (auto held = held_.begin(); held != end; ++held) {
    if (held->type == PERF_RECORD_SAMPLE) {
      records.push_back(ReadStack(*held));
    } else if (held->type == PERF_RECORD_LOST) {
      const int64_t count = ByteReader(Slice(AsBytes(held->body), 8)).I64();
      records.push_back({held->ts, OwnEvent::kLost, held->cpu, 0, 0, {count, held->ts}, "samples"});
    } else {
      ReadTaskRecord(*held);
    }
  }
  held_.erase(held_.begin(), end);
}

}  // namespace stallscope::record
