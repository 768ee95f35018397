// Generic Events: all records but the many that the CPU tables are made of. The model keeps nothing for an
// event, so the first use lists the files' blocks, and keeps 32 bytes for each row. A block is a part.
#include <fmt/core.h>

#include <map>

#include "analysis/basics/event_cursor.h"
#include "tables/columns.h"

namespace stallscope::tables {
namespace {

constexpr uint32_t kLeftOut = UINT32_MAX;

bool HasItsOwnTable(const EventType& type) {
  constexpr std::string_view kNames[] = {"CSwitch",
                                         "CompactCSwitch",
                                         "ReadyThread",
                                         "SampleProfile",
                                         "ISR",
                                         "ISR-MSI",
                                         "DPC",
                                         "TimerDPC",
                                         "ThreadedDPC",
                                         "sched_switch",
                                         "sched_waking",
                                         "sched_wakeup",
                                         "sched_wakeup_new",
                                         "sched_migrate_task",
                                         "irq_handler_entry",
                                         "irq_handler_exit",
                                         "softirq_entry",
                                         "softirq_exit",
                                         "hrtimer_expire_entry",
                                         "hrtimer_expire_exit",
                                         "timer_expire_entry",
                                         "timer_expire_exit",
                                         "stallscope_sample",
                                         "stallscope_switch_stack",
                                         "stallscope_wake_stack"};
  return type.provider == "StackWalk" || type.provider == "irq_vectors" ||
         std::ranges::find(kNames, type.name) != std::end(kNames);
}

struct Row {
  Time ts;
  uint32_t type;
  ThreadId thread;
  int32_t pid;
  int32_t tid;
  uint32_t offset;
  uint32_t size;
  CpuIndex cpu;
};

struct Block {
  uint16_t source;
  uint32_t number;
  std::vector<Row> rows;
};

struct Type {
  const EventType* type;
  uint32_t provider;
  uint32_t name;
};

struct EventIndex {
  explicit EventIndex(const Trace& listed) : trace(listed) {
    for (size_t source = 0; source < trace.event_sources.size(); ++source) {
      const std::vector<TimeRange>& times = trace.event_sources[source]->block_times();
      for (uint32_t number = 0; number < times.size(); ++number) {
        if (times[number].Overlaps(trace.info.part))
          blocks.push_back({static_cast<uint16_t>(source), number});
      }
    }
    for (const Process& process : trace.processes) processes.emplace(process.pid, &process);
  }

  uint32_t NumberOf(const EventType& type) {
    const std::lock_guard lock(mutex);
    const auto [entry, is_new] = numbers.try_emplace(&type, kLeftOut);
    if (is_new && !HasItsOwnTable(type)) {
      entry->second = static_cast<uint32_t>(types.size());
      types.push_back({&type, words.Intern(type.provider), words.Intern(type.name)});
    }
    return entry->second;
  }

  void List(Block& block) {
    std::map<const EventType*, uint32_t> seen;
    block.rows.clear();
    for (const Event& event : trace.event_sources[block.source]->ListBlock(block.number)) {
      const auto [type, is_new] = seen.try_emplace(event.type);
      if (is_new) type->second = NumberOf(*event.type);
      if (type->second == kLeftOut || !trace.info.part.Contains(event.ts)) continue;
      const ThreadId thread = trace.FindThread(event.tid, event.ts).value_or(kNone<ThreadId>);
      block.rows.push_back(
          {event.ts, type->second, thread, event.pid, event.tid, event.offset, event.size, event.cpu});
    }
    block.rows.shrink_to_fit();
    const auto is_earlier = [](const Row& a, const Row& b) { return a.ts < b.ts; };
    if (!std::is_sorted(block.rows.begin(), block.rows.end(), is_earlier))
      std::stable_sort(block.rows.begin(), block.rows.end(), is_earlier);
  }

  // For an event whose thread tells nothing of its process.
  Code ProcessOfPid(const Row& row) const {
    if (row.pid == kUnknownId) return kNull;
    Code code = kBarePid + static_cast<uint32_t>(row.pid);
    for (auto [entry, end] = processes.equal_range(row.pid); entry != end; ++entry) {
      if (entry->second->start <= row.ts) code = Index(trace.processes.IdOf(*entry->second));
    }
    return code;
  }

  std::string FieldsOf(Code code) const {
    const Block& block = blocks[code >> 32];
    const Row& row = block.rows[code & UINT32_MAX];
    const Event event{row.ts,  types[row.type].type, row.pid, row.tid, block.number, row.offset, row.size,
                      row.cpu, block.source};
    std::string text;
    for (const Field& field : DecodeEvent(trace, event))
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", field.name,
                          field.meaning.empty() ? field.Text() : field.meaning);
    return text;
  }

  const Trace& trace;
  std::vector<Block> blocks;
  std::multimap<int32_t, const Process*> processes;
  std::mutex mutex;  // Over the rest, while the blocks are listed.
  std::map<const EventType*, uint32_t> numbers;
  std::vector<Type> types;
  Dictionary words;
};

}  // namespace

void FillGenericEvents(DataTable& table) {
  constexpr size_t kBlocksInAStep = 8;
  const auto owned = std::make_shared<EventIndex>(*table.trace);
  const EventIndex* const index = owned.get();
  table.parts = index->blocks.size();
  table.preparation =
      std::make_shared<Preparation>(table.parts / kBlocksInAStep + 1, false, [owned](size_t step) {
        for (size_t part = step * kBlocksInAStep;
             part < std::min(owned->blocks.size(), (step + 1) * kBlocksInAStep); ++part)
          owned->List(owned->blocks[part]);
      });
  const auto at = [index](uint32_t part, uint32_t row) -> const Row& {
    return index->blocks[part].rows[row];
  };
  table.candidates = [index](uint32_t part, TimeRange range) {
    return RowsBetween(index->blocks[part].rows, range);
  };
  SetSpans(table,
           [at](uint32_t part, uint32_t row) { return TimeRange{at(part, row).ts, at(part, row).ts}; });
  const auto word = [index](Code code) { return index->words[code]; };
  ColumnAdder add(table);
  add.Add("provider", "Provider", Unit::kText,
          Each([=](uint32_t part, uint32_t row) { return index->types[at(part, row).type].provider; }))
      .label = word;
  add.Add("event", "Event", Unit::kText,
          Each([=](uint32_t part, uint32_t row) { return index->types[at(part, row).type].name; }))
      .label = word;
  add.Add("id", "Id", Unit::kId,
          Each([=](uint32_t part, uint32_t row) { return index->types[at(part, row).type].type->id; }));

  // The record's own numbers fill in what the model's threads lack.
  DataTable by_thread{table.trace};
  ColumnAdder(by_thread).Thread(
      "", "", Each([at](uint32_t part, uint32_t row) { return CodeOfThread(at(part, row).thread); }));
  add.Process("", "", [=, read = by_thread.Find("process")->read](const Batch& batch, Code* codes) {
    read(batch, codes);
    for (size_t i = 0; i < batch.rows.size(); ++i) {
      const Row& row = at(batch.part, batch.rows[i]);
      if (ProcessOfCode(codes[i]) == kNone<ProcessId> && row.pid != kUnknownId)
        codes[i] = index->ProcessOfPid(row);
    }
  });
  table.columns.push_back(*by_thread.Find("thread"));
  add.Add("tid", "Thread ID", Unit::kId, Each([at](uint32_t part, uint32_t row) {
            return at(part, row).tid == kUnknownId ? kNull : at(part, row).tid;
          }));
  add.Add("cpu", "CPU", Unit::kId, Each([at](uint32_t part, uint32_t row) {
            return at(part, row).cpu == kNoCpu ? kNull : at(part, row).cpu;
          }));
  add.Count();
  add.Start("time", "Time");
  add.Add("fields", "Fields", Unit::kDetail,
          Each([](uint32_t part, uint32_t row) { return Code{part} << 32 | row; }))
      .label = [index](Code code) { return index->FieldsOf(code); };
}

}  // namespace stallscope::tables
