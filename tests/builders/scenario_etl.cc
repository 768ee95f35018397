// A scenario as ETW records it, with PIX events for its zones.
#include <set>
#include <utility>

#include "builders/scenario_dxgkrnl.h"

namespace stallscope::builders {
namespace {

constexpr uint64_t kDriverBase = 0x8010'0000;
constexpr const char* kDrivers[] = {"ntoskrnl.exe", "storport.sys", "ndis.sys", "dxgkrnl.sys", "dxgkrnl.sys"};

class EtlRecorder {
 public:
  EtlRecorder(const Scenario& scenario, EtlOptions options, bool compact)
      : scenario_(scenario),
        writer_(options),
        compact_(compact),
        batches_(options.cpus),
        graphics_(scenario, writer_, at_) {}

  std::string Record() {
    WriteRundown(scenario_.Ordered());
    scenario_.ForEachPart([this](const Scenario& part) {
      graphics_.awaited = part.AwaitedJobs();
      for (const Step& step : part.Ordered()) {
        at_ = {step.ts, step.cpu, step.tid, Thread(step.tid).pid};
        std::visit([this](const auto& what) { Write(what); }, step.what);
        last_ = std::max(last_, at_.ts);
      }
    });
    at_.ts = last_;
    for (at_.cpu = 0; at_.cpu < scenario_.cpus; ++at_.cpu) FlushBatch();
    at_.cpu = 0;
    for (auto& [tid, block] : pix_blocks_) FlushPix(tid);
    return writer_.Finish();
  }

 private:
  struct Batch {
    std::vector<int32_t> tids;
    int64_t first = 0;
    int64_t last = 0;
    ByteWriter packets;
  };
  struct PixBlock {
    int64_t first = 0;
    ByteWriter entries;
  };

  Payload New() const { return Payload(writer_); }

  const ScenarioThread& Thread(int32_t tid) const { return scenario_.threads.at(tid); }

  void WriteThread(int32_t tid, uint8_t opcode) {
    writer_.Kernel(at_, EtlWriter::kSystem, 5, opcode, 3,
                   New()
                       .D(Thread(tid).pid)
                       .D(tid)
                       .P(0)
                       .P(0)
                       .P(0)
                       .P(0)
                       .P(0)
                       .P(0)
                       .P(0)
                       .D(0)
                       .U8(Thread(tid).priority)
                       .Zeros(3)
                       .Wide(Thread(tid).name));
  }

  void WriteRundown(const std::vector<Step>& steps) {
    std::set<int32_t> created;
    for (const Step& step : steps) {
      if (const auto* create = std::get_if<steps::Create>(&step.what)) created.insert(create->child);
    }
    std::set<int32_t> pids;
    for (const auto& [tid, thread] : scenario_.threads) {
      if (pids.insert(thread.pid).second) {
        writer_.Kernel(at_, EtlWriter::kSystem, 3, 3, 4,
                       New()
                           .P(0)
                           .D(thread.pid)
                           .D(0)
                           .D(1)
                           .D(0)
                           .P(0)
                           .D(0)
                           .D(0)
                           .Text(thread.process)
                           .Wide(thread.process)
                           .U32(0));
      }
      if (tid != 0 && !created.contains(tid)) WriteThread(tid, 3);
    }
    for (size_t i = 0; i < 4; ++i) {
      writer_.Kernel(at_, EtlWriter::kSystem, 20, 3, 3,
                     New()
                         .P(kDriverBase + i * 0x10000)
                         .P(0x10000)
                         .D(0)
                         .D(0)
                         .D(0)
                         .D(0)
                         .P(0)
                         .Zeros(16)
                         .Wide(std::string("\\SystemRoot\\") + kDrivers[i]));
    }
    graphics_.WriteRundown(steps);
  }

  void Write(const steps::Switch& change) {
    constexpr uint8_t kStates[] = {5, 5, 1, 4, 5};
    constexpr uint8_t kReasons[] = {6, 4, 32, 6, 0};
    const uint8_t state = at_.tid == 0 ? 2 : kStates[static_cast<int>(change.leave)];
    const uint8_t reason = kReasons[static_cast<int>(change.leave)];
    if (!change.recorded) return;
    if (compact_)
      return AddToBatch(state == 5 ? reason : state + 40);  // The builder's Windows has 40 wait reasons.
    writer_.Kernel(at_, EtlWriter::kPerfInfo, 5, 36, 2,
                   New()
                       .D(change.next)
                       .D(at_.tid)
                       .U8(Thread(change.next).priority)
                       .U8(Thread(at_.tid).priority)
                       .U16(0)
                       .U8(reason)
                       .U8(1)
                       .U8(state)
                       .Zeros(9));
  }

  void AddToBatch(uint32_t code) {
    Batch& batch = batches_[at_.cpu];
    const int64_t ticks = writer_.TicksOf(at_.ts);
    if (batch.tids.size() == 16 || batch.packets.size() > 256) FlushBatch();
    if (batch.packets.size() == 0) batch.first = batch.last = ticks;
    const uint64_t delta = ticks - std::exchange(batch.last, ticks);
    if (at_.tid == 0) {
      delta < 1 << 14 ? batch.packets.U16(delta << 2) : batch.packets.U32(delta << 2 | 1);
      return;
    }
    const size_t index = std::ranges::find(batch.tids, at_.tid) - batch.tids.begin();
    if (index == batch.tids.size()) batch.tids.push_back(at_.tid);
    // The table holds each priority less one, so that the short form has something to add.
    delta < 1 << 17
        ? batch.packets.U32(delta << 15 | code << 9 | 1 << 6 | index << 2 | 2)
        : batch.packets.U32(delta << 2 | 3).U32(Thread(at_.tid).priority << 10 | code << 4 | index);
  }

  void FlushBatch() {
    Batch batch = std::exchange(batches_[at_.cpu], {});
    if (batch.packets.size() == 0) return;
    batch.tids.resize(16);
    ByteWriter payload = ByteWriter().U64(batch.first);
    for (const int32_t tid : batch.tids) payload.U32(tid);
    for (const int32_t tid : batch.tids) payload.U8(Thread(tid).priority - 1);
    writer_.Kernel(at_, EtlWriter::kPerfInfo, 5, 37, 2, payload.Raw(batch.packets));
  }

  void Ready(int32_t tid, uint8_t flags) {
    writer_.Kernel(at_, EtlWriter::kSystem, 5, 50, 2, New().D(tid).U8(1).U8(0).U8(flags).U8(0));
  }
  void Write(const steps::Wake& wake) { Ready(wake.target, 0); }
  void Write(const steps::Create& create) {
    WriteThread(create.child, 1);
    Ready(create.child, 0);
  }

  void AddPixEntry(uint64_t kind, std::string_view text) {
    const ByteWriter body = kind == 0 ? ByteWriter() : ByteWriter().Text(text).AlignTo(8);
    PixBlock& block = pix_blocks_[at_.tid];
    if (block.entries.size() == 0) block.first = writer_.TicksOf(at_.ts);
    block.entries
        .U64(static_cast<uint64_t>(writer_.TicksOf(at_.ts)) << 20 | 0x02 << 12 | kind << 7 |
             (1 + body.size() / 8))
        .Raw(body);
    if (block.entries.size() > 2048) FlushPix(at_.tid);
  }
  void FlushPix(int32_t tid) {
    const PixBlock block = std::exchange(pix_blocks_[tid], {});
    if (block.entries.size() == 0) return;
    const ByteWriter bytes = New()
                                 .P(0)
                                 .P(0)
                                 .D(0)
                                 .D(0)
                                 .D(tid)
                                 .D(Thread(tid).pid)
                                 .Q(block.first)
                                 .Q(writer_.TicksOf(at_.ts))
                                 .Raw(block.entries)
                                 .U64(0xFFF80);
    writer_.Event({at_.ts, at_.cpu, tid, Thread(tid).pid}, {kPixGuid, 22},
                  New().D(0).D(bytes.size()).Raw(bytes));
  }
  void Write(const steps::Begin& begin) { AddPixEntry(1, begin.name); }
  void Write(const steps::End& /*end*/) { AddPixEntry(0, {}); }

  void Write(const steps::Sample& sample) {
    writer_.Kernel(at_, EtlWriter::kPerfInfo, 15, 46, 2, New().P(sample.stack.front()).D(at_.tid).D(1));
    Payload walk = New();
    walk.Q(writer_.TicksOf(at_.ts)).D(at_.pid).D(at_.tid);
    for (const uint64_t address : sample.stack) walk.P(address);
    writer_.Kernel(at_, EtlWriter::kPerfInfo, 24, 32, 2, walk);
  }

  void Write(const steps::ReadDisk& read) { reads_[read.id] = at_; }
  void Write(const auto& graphics_step) { graphics_.Write(graphics_step); }
  void Write(const steps::Lose& loss) {
    FlushBatch();
    writer_.Flush(at_.cpu, loss.count);
  }

  void Deliver(Source source, uint32_t id) {
    if (source == Source::kDisk) {
      const At issued = reads_.at(id);
      writer_.Kernel(at_, EtlWriter::kPerfInfo, 1, 10, 3,
                     New()
                         .D(1)
                         .D(0)
                         .D(4096)
                         .D(0)
                         .Q(id * 4096)
                         .P(0)
                         .P(0)
                         .Q(writer_.TicksOf(at_.ts) - writer_.TicksOf(issued.ts))
                         .D(issued.tid));
    } else if (source == Source::kGpu) {
      graphics_.EndJob(id);
    } else if (source == Source::kVsync) {
      graphics_.Vsync(id);
    }
  }

  void Write(const steps::Interrupt& interrupt) {
    const Time start = at_.ts;
    at_.ts += interrupt.length / 2;
    Deliver(interrupt.source, interrupt.id);
    if (interrupt.wakes != 0) Ready(interrupt.wakes, 1);
    for (const steps::Wake& wake : interrupt.also_wakes) Ready(wake.target, 1);
    at_.ts = start + interrupt.length;
    const uint64_t routine =
        kDriverBase + std::min(static_cast<uint64_t>(interrupt.source), uint64_t{3}) * 0x10000 + 0x40;
    writer_.Kernel(at_, EtlWriter::kPerfInfo, 15, interrupt.source == Source::kTimer ? 69 : 68, 2,
                   New().Q(writer_.TicksOf(start)).P(routine));
  }

  const Scenario& scenario_;
  EtlWriter writer_;
  bool compact_;
  At at_;
  Time last_ = 0;
  std::vector<Batch> batches_;
  std::map<int32_t, PixBlock> pix_blocks_;
  std::map<uint32_t, At> reads_;
  DxgKrnlRecorder graphics_;
};

}  // namespace

std::string Scenario::ToEtl(EtlOptions options, bool compact_switches) const {
  options.cpus = cpus;
  return EtlRecorder(*this, options, compact_switches).Record();
}

}  // namespace stallscope::builders
