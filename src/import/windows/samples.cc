// Samples, and stacks. A stack is its own record, tied to its event by time and thread. Its kernel and user
// parts may come separately, and a part may be only a key that is defined later, and then reused.
#include <tuple>

#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

class Samples : public Family {
 public:
  explicit Samples(Importer& importer) : trace_(importer.builder.trace), tasks_(importer.builder.tasks) {
    importer.On(etl::kGuidOfGroup[etl::kPerfInfoGroup], {46}, this, &Samples::OnSample);
    importer.On(etl::kGuidOfGroup[etl::kStackGroup], {kWhole, kKernelKey, kUserKey}, this, &Samples::OnPart);
    importer.On(etl::kGuidOfGroup[etl::kStackGroup], {35, 36}, this, &Samples::OnKeyDefinition,
                Reach::kThePast);
  }

  void Finish() override {
    // Idle threads share a number and often a time, so only for them does the CPU tell stacks apart.
    const auto owner = [](const auto& row) {
      return std::tuple(row.ts, row.thread, row.thread == ThreadId::kIdle ? row.cpu : 0);
    };
    std::ranges::stable_sort(parts_, {},
                             [&](const Part& part) { return std::pair(owner(part), !part.in_kernel); });
    for (auto part = parts_.begin(); part != parts_.end();) {
      const Part& first = *part;
      const auto last =
          std::find_if(part, parts_.end(), [&](const Part& other) { return owner(other) != owner(first); });
      // Two events of one tick can each have a stack: one kernel and one user part make it whole.
      const Part& outer = *std::prev(last);
      const StackId stack =
          Join(first.stack, first.in_kernel && !outer.in_kernel ? outer.stack : kNone<StackId>);
      if (stack != kNone<StackId>) trace_.stack_walks.push_back({first.ts, first.thread, stack, first.cpu});
      part = last;
    }
    for (Sample& sample : trace_.samples) {
      const auto walk = std::ranges::lower_bound(trace_.stack_walks, owner(sample), {}, owner);
      if (walk != trace_.stack_walks.end() && owner(*walk) == owner(sample)) sample.stack = walk->stack;
    }
    size_t undefined = 0;
    for (const auto& [key, parts] : awaiting_key_) undefined += parts.size();
    trace_.problems.Add("undefined_stacks", "stacks refer to keys that the file never defines", undefined);
  }

 private:
  static constexpr uint16_t kWhole = 32;
  static constexpr uint16_t kKernelKey = 37;
  static constexpr uint16_t kUserKey = 38;

  struct Part {
    Time ts;
    ThreadId thread;
    StackId stack;
    CpuIndex cpu;
    bool in_kernel;
  };

  void OnSample(const Record& record) {
    ByteReader reader(record.raw.payload);
    const uint64_t address = reader.Word(record.raw.pointer_size);
    const int32_t tid = reader.I32();
    if (!reader.ok()) return;
    reader.Skip(2);
    trace_.samples.push_back({.ts = record.ts,
                              .address = address,
                              .thread = tasks_.ThreadAt(tid, record.ts),
                              .cpu = record.cpu,
                              .in_interrupt = (reader.U8() & 3) != 0});
  }

  StackId ReadFrames(ByteReader& reader, size_t pointer_size) {
    addresses_.clear();
    while (reader.remaining() >= pointer_size) addresses_.push_back(reader.Word(pointer_size));
    return trace_.stacks.Intern(addresses_);
  }

  void OnPart(const Record& record) {
    ByteReader reader(record.raw.payload);
    const Time ts = record.source.clock.ToTime(reader.I64());
    const int32_t pid = reader.I32();
    const int32_t tid = reader.I32();
    if (!reader.ok() || ts == kNoTime) return;
    const size_t pointer_size = record.raw.pointer_size;
    Part part{ts, tasks_.ThreadAt(tid, pid, ts), kNone<StackId>, record.cpu, record.raw.id == kKernelKey};
    if (record.raw.id == kWhole) {
      part.stack = ReadFrames(reader, pointer_size);
      part.in_kernel = !addresses_.empty() && (addresses_.front() >> (8 * pointer_size - 1)) != 0;
    } else {
      awaiting_key_[reader.Word(pointer_size)].push_back(parts_.size());
    }
    parts_.push_back(part);
  }

  void OnKeyDefinition(const Record& record) {
    ByteReader reader(record.raw.payload);
    const auto awaiting = awaiting_key_.extract(reader.Word(record.raw.pointer_size));
    if (!awaiting) return;
    const StackId stack = ReadFrames(reader, record.raw.pointer_size);
    for (const size_t part : awaiting.mapped()) parts_[part].stack = stack;
  }

  StackId Join(StackId inner, StackId outer) {
    if (outer == kNone<StackId>) return inner;
    addresses_.clear();
    for (StackId frame : {inner, outer}) {
      for (; frame != kNone<StackId>; frame = trace_.stacks.frames()[frame].caller) {
        addresses_.push_back(trace_.stacks.frames()[frame].address);
      }
    }
    return trace_.stacks.Intern(addresses_);
  }

  Trace& trace_;
  TaskRegistry& tasks_;
  std::vector<Part> parts_;
  std::unordered_map<uint64_t, std::vector<size_t>> awaiting_key_;
  std::vector<uint64_t> addresses_;
};

}  // namespace

std::unique_ptr<Family> MakeSamples(Importer& importer) { return std::make_unique<Samples>(importer); }

}  // namespace stallscope::windows_import
