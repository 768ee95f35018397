// Feeds kernel events from any container (text, perf.data, Perfetto) to the families that read trace.dat.
// The container writes each event as the kernel would have, and the import does the rest.
//
//   class MySource : public FedSource { ... block_times, ListBlock, Decode, Summary, MakeFamily ... };
//
//   OpenedSource OpenMine(const InputFile& input, TraceBuilder& builder) {   // `open` in load.cc's kFormats
//     auto source = std::make_unique<MySource>(input);
//     const auto& waking = source->Define("sched", "sched_waking", "pid:int target_cpu:int");
//     ParallelFor(parts, [&](size_t part) {
//       RecordBatch batch;
//       batch.Add({.ts = ts, .cpu = cpu, .tid = waker}, waking, {woken, target_cpu});
//       source->Take(part, std::move(batch));
//       builder.AdvanceOpening(bytes_of_part, input.bytes.size());           // False: cancelled.
//     });
//     source->clock.name = "boot";
//     return OpenedSource(std::move(source));
//   }
//
// - Events and fields have the kernel's names. Define only the fields that the container has, since families
//   tell kernel versions apart by them. What each family reads is in its file beside this one; a marker is
//   the event "print" of system "ftrace" with "buf:text".
// - sched_switch needs prev_pid, next_pid, prev_prio, next_prio and prev_state, and names threads if it has
//   both prev_comm:name and next_comm:name. An unknown thread is -1, an unknown priority kUnknownPriority.
//   prev_state has the bits of Linux 4.14, unless a print format lists others.
// - Times are on the file's own clock, in ListBlock too. Only the container's own Family must put them
//   through OnTraceClock.
// - Records may come in any order. They cost 12 bytes and their payload until their CPU has been scanned.
// - Only what is fed counts as an event, unless Summary is overridden.
#pragma once

#include <mutex>

#include "import/linux/source.h"

namespace stallscope::linux_import {

inline constexpr int32_t kUnknownPriority = -2;
// In place of common_flags. Whether such an event was in an interrupt is told by the interrupts' own events.
inline constexpr uint8_t kUnknownFlags = 0xFF;

// For DefineSwitch: the prev_state of a thread that is not runnable. Any other letter means merely "blocked".
inline int64_t StateBitOf(char letter) {
  constexpr std::string_view kLetters = "SDTtXZPI";
  return int64_t{1} << std::min(kLetters.find(letter), kLetters.size());
}

struct Logged {
  Time ts = 0;  // Within +-kMaxTime.
  uint32_t cpu = 0;
  int32_t tid = kUnknownId;
  uint8_t flags = kUnknownFlags;
};

struct FieldValue {
  FieldValue() = default;
  FieldValue(std::integral auto value) : number(static_cast<int64_t>(value)) {}
  FieldValue(std::string_view value) : text(value) {}

  int64_t number = 0;
  std::string_view text;
};

// The records of one part of a file, for any CPUs. One thread fills it. CPUs past kMaxCpus are
// left out, as a problem.
class RecordBatch {
 public:
  // One value for each field, in the order of Define. Texts are cut at 64 KiB in all.
  void Add(const Logged& at, const tracedat::EventFormat& format, std::span<const FieldValue> values);
  void Add(const Logged& at, const tracedat::EventFormat& format, std::initializer_list<FieldValue> values) {
    Add(at, format, std::span(values));
  }
  // The kernel's own bytes, which `file.formats` describes. They are not copied, so the source must keep
  // them.
  void AddRaw(Time ts, uint32_t cpu, Bytes payload);
  // An event that no family reads. It still shows from when its CPU was being traced.
  void AddOther(const Logged& at);
  // Events were lost before the CPU's next record; 0 if their number is not known.
  void AddLoss(uint32_t cpu, uint64_t count);

 private:
  friend class FedSource;

  // One CPU's part.
  struct Piece {
    Column<uint8_t> bytes;
    uint64_t order = 0;
    Time first = kNoTime;
    Time last = kNoTime;
    uint64_t inversions = 0;
  };

  uint8_t* Append(uint32_t cpu, Time ts, uint32_t kind, size_t size);

  std::vector<Piece> by_cpu_;
  std::vector<uint8_t> discarded_;
  uint64_t past_cpu_limit_ = 0;
};

class FedSource : public Source {
 public:
  explicit FedSource(InputFile opened, tracedat::File described = {});

  // `fields` is "name name:type ...". A number has 64 bits, or 32 as `int`; `name` is a thread's 16 bytes and
  // `text` any other text. The same arguments give the same format. Past 60,000 formats, and for more than
  // 256 fields, it gives one whose records count as AddOther's. Any thread may call, but it locks: keep the
  // result.
  const tracedat::EventFormat& Define(std::string_view system, std::string_view name, std::string_view fields,
                                      std::string_view print_format = {});

  // A sched_switch of prev_pid, next_pid, prev_prio, next_prio, prev_state (see StateBitOf), and if it
  // `has_names` prev_comm and next_comm.
  const tracedat::EventFormat& DefineSwitch(bool has_names);

  // Any thread may call. Of two records with one time, that of the lower `order` comes first.
  void Take(uint64_t order, RecordBatch batch);

  void Prepare() final;
  uint64_t StoredBytes() const final { return stored_bytes_; }
  void ScanStream(size_t stream, RecordReader& reader, TraceBuilder& builder) final;

  // Set if each CPU's records ought to be in time order, so that `out_of_order` counts those that are not.
  bool expects_order = false;

 private:
  using Piece = RecordBatch::Piece;

  std::mutex mutex_;
  std::map<std::string, tracedat::EventFormat, std::less<>> defined_;  // Each points into its key.
  std::vector<bool> used_ids_;
  uint16_t last_id_;
  std::map<uint32_t, std::vector<Piece>> pieces_;  // By CPU.
  uint64_t stored_bytes_ = 0;
};

}  // namespace stallscope::linux_import
