// The first pass of an import, which runs for all CPUs at once. Scheduler and interrupt records go
// straight into the CPU's tables. The other records that matter are set aside, to be replayed in time
// order. Which thread a number means can depend on other CPUs, so until TraceBuilder::Finish the tables
// hold slots of this scan in place of ThreadIds.
#pragma once

#include <array>
#include <vector>

#include "base/bytes.h"
#include "base/key_map.h"
#include "base/problems.h"
#include "import/common/missing_switches.h"
#include "import/common/record_copies.h"
#include "import/common/scanned_stacks.h"
#include "model/scheduling.h"

namespace stallscope {

// Where a record's bytes are; or, for the commonest kinds, a brief of all that its family needs. The scans
// make the briefs, which spares the replay's one thread the reading, and compressed files the copy.
struct SetAside {
  enum Form : uint8_t { kInFile, kCopied, kBrief };  // A handler gets a copy as if it were in the file.

  template <typename T>
  T As() const {
    return std::bit_cast<T>(content);
  }

  std::array<uint8_t, 16> content;
  uint16_t file : 14;
  uint16_t form : 2;
  uint16_t route;
};

// What the scheduler's own records say about a thread.
struct Sighting {
  using Name = std::array<char, 16>;

  int32_t tid = 0;
  int32_t pid = kUnknownId;
  Time first = 0;
  Time last = 0;
  Time named = kNoTime;
  Name name{};
};

class CpuScan {
 public:
  CpuScan(Cpu& scanned, BlobPool& all_stacks);

  ThreadId SlotOf(int32_t tid, Time ts) {
    if (tid == 0) return ThreadId::kIdle;
    size_t at = PlaceOf(tid);
    for (; places_[at].tid != tid; at = (at + 1) & (places_.size() - 1)) {
      if (places_[at].tid == 0) return AddSlot(tid, ts);
    }
    Sighting& seen = slots[Index(places_[at].slot)];
    if (ts >= seen.last) [[likely]] {
      seen.last = ts;
    } else {
      seen.first = std::min(seen.first, ts);
    }
    return places_[at].slot;
  }

  // `name` points at sixteen bytes.
  void NoteName(ThreadId slot, Time ts, const uint8_t* name) {
    Sighting& seen = slots[Index(slot)];
    if (std::memcmp(seen.name.data(), name, seen.name.size()) != 0) [[unlikely]] {
      Rename(seen, name);
    }
    seen.named = ts;
  }
  void NoteProcess(ThreadId slot, Time ts, int32_t pid);
  // The thread left its CPU for good, so its number is free again.
  void NoteExit(ThreadId slot, Time ts) {
    exits.push_back(slots[Index(slot)]);
    exits.back().last = ts;
  }

  // Before each of a stream's blocks. Once a part shows how fast the tables grow, they get their whole room
  // at once, where it can be of huge pages.
  void NoteBlock(size_t number, size_t count);

  // Bytes that are `transient` are copied.
  void Keep(Time ts, Bytes bytes, bool transient, uint16_t file, uint16_t route);
  template <typename Brief>
  void KeepBrief(Time ts, const Brief& brief, uint16_t file, uint16_t route) {
    Append(ts, brief, SetAside::kBrief, file, route);
  }
  // Gives back the memory of the first so many rows, once they have been replayed.
  void DropSetAside(size_t rows);
  void DropSetAside();

  // The index of the source with this key, made by `describe` the first time.
  template <typename Describe>
  uint32_t InterruptSourceOf(uint8_t kind, uint64_t number, Describe describe) {
    const uint32_t source = first_source_ + interrupt_sources_.Intern(kind, static_cast<int64_t>(number));
    if (source == cpu.interrupt_sources.size()) cpu.interrupt_sources.push_back(describe());
    return source;
  }

  // A file, or an instance in it, holds this CPU's switches over `range`.
  void NoteSwitchStream(TimeRange range, size_t file);

  // Sorts the tables, links nested interrupts and joins the gaps.
  void Finish();

  Cpu& cpu;
  std::vector<Sighting> slots;
  std::vector<Sighting> superseded;  // Earlier names and processes of a slot.
  std::vector<Sighting> exits;
  std::vector<SeenRunning> seen_running;
  TimedRows<SetAside> set_aside;
  RecordCopies copies;
  ScannedStacks stacks;
  Problems problems;
  uint64_t lost_events = 0;
  std::vector<uint8_t> scratch;

 private:
  struct Place {
    int32_t tid = 0;  // Zero: free.
    ThreadId slot{};
  };

  template <typename Content>
  void Append(Time ts, const Content& content, SetAside::Form form, uint16_t file, uint16_t route) {
    set_aside.ts.push_back(ts);
    SetAside& kept = set_aside.rows.Append();
    kept.content = std::bit_cast<decltype(kept.content)>(content);
    kept.file = file;
    kept.form = form;
    kept.route = route;
  }
  size_t PlaceOf(int32_t tid) const {
    return ((static_cast<uint32_t>(tid) * 0x9E3779B97F4A7C15ULL) >> 32) & (places_.size() - 1);
  }
  ThreadId AddSlot(int32_t tid, Time ts);
  void Rename(Sighting& seen, const uint8_t* name);

  std::vector<Place> places_;
  int switch_streams_ = 0;
  std::pair<TimeRange, size_t> last_switch_stream_;
  std::array<size_t, 4> rows_before_stream_{};
  size_t dropped_rows_ = 0;
  KeyMap interrupt_sources_;
  uint32_t first_source_ = static_cast<uint32_t>(cpu.interrupt_sources.size());  // After another file's.
};

}  // namespace stallscope
