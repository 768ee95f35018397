// PIX events and counters. A block is logged long after its entries, perhaps by another thread.
#include "base/text.h"
#include "formats/etl/pix_block.h"
#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

class Pix : public Family {
 public:
  explicit Pix(Importer& importer) : builder_(importer.builder) {
    const auto on_block = [this](const Record& record) { Add(Parse(record.source, record.raw)); };
    importer.On(etl::kPix, {18, 22}, on_block, Reach::kThePast);
    importer.OnBrief<BriefBlock>(
        etl::kPix, 22,
        [this](const EtlSource& source, const etl::Record& record, Time, CpuScan&) {
          return BriefBlock{&Parse(source, record)};
        },
        [this](Time, CpuIndex, const BriefBlock& brief) { Add(*brief.block); });
    importer.On(etl::kPix, {20}, this, &Pix::OnCounter);
  }

  // Blocks of one thread can be flushed out of order.
  void Finish() override {
    builder_.zones.Reserve(begins_);
    for (const auto& [thread, blocks] : blocks_by_thread_) {
      Column<Entry> entries;
      for (Block* block : blocks) {
        for (const Entry& entry : std::exchange(block->entries, {})) entries.push_back(entry);
      }
      SortRuns(entries, &Entry::ts);
      for (const Entry& entry : entries) {
        const auto name = static_cast<StringId>(entry.name);
        if (entry.kind == etl::PixEntry::Kind::kBegin) builder_.zones.Begin(thread, entry.ts, name);
        if (entry.kind == etl::PixEntry::Kind::kEnd) builder_.zones.End(thread, entry.ts);
        if (entry.kind == etl::PixEntry::Kind::kMarker)
          builder_.trace.marks.push_back({entry.ts, thread, name});
      }
    }
  }

 private:
  struct Entry {
    Time ts;
    uint32_t name;  // A blob; after Add, a StringId. An end has none.
    etl::PixEntry::Kind kind;
  };
  struct Block {
    int32_t pid = 0;
    int32_t tid = 0;
    bool has_other_clock = false;
    bool damaged = false;
    std::vector<Entry> entries;
  };
  struct BriefBlock {
    Block* block;
    std::array<uint8_t, sizeof(SetAside::content) - sizeof(void*)> unused{};
  };

  // In any scan.
  Block& Parse(const EtlSource& source, const etl::Record& record) {
    Block block{.has_other_clock = source.file.header.clock_type == 2 || source.file.header.clock_type == 3};
    if (!block.has_other_clock) {
      ByteReader reader(Slice(record.payload, 4));
      const uint32_t size = reader.U32();
      const etl::PixBlock parsed = etl::ParsePixBlock(Slice(reader.rest(), 0, size), record.pointer_size);
      block = {.pid = parsed.pid, .tid = parsed.tid, .damaged = parsed.damaged};
      for (const etl::PixEntry& entry : parsed.entries) {
        const Time ts = source.clock.ToTime(entry.ticks);
        if (!builder_.trace.info.part.Contains(ts) || block.tid <= 0) continue;
        if (block.entries.empty()) block.entries.reserve(parsed.entries.size());
        const bool is_named = entry.kind != etl::PixEntry::Kind::kEnd;
        block.entries.push_back({ts, is_named ? builder_.names.Intern(AsBytes(entry.text)) : 0, entry.kind});
      }
    }
    const std::lock_guard lock(mutex_);
    return blocks_.emplace_back(std::move(block));
  }

  void Add(Block& block) {
    Problems& problems = builder_.trace.problems;
    if (block.has_other_clock)
      problems.Add("pix_clock",
                   "PIX events count on the performance counter and this file does not; they are left out");
    if (block.damaged) problems.Add("damaged_event", "a block of PIX events cannot be read to its end");
    if (block.entries.empty()) return;
    for (Entry& entry : block.entries) {
      begins_ += entry.kind == etl::PixEntry::Kind::kBegin ? 1 : 0;
      if (entry.kind != etl::PixEntry::Kind::kEnd) entry.name = Index(builder_.NameOf(entry.name));
    }
    blocks_by_thread_[builder_.tasks.ThreadAt(block.tid, block.pid, block.entries.front().ts)].push_back(
        &block);
  }

  void OnCounter(const Record& record) {
    ByteReader reader(record.raw.payload);
    const auto value = reader.Read<float>();
    const std::string name = Utf16ToUtf8(reader.WideText());
    if (reader.ok())
      builder_.zones.AddCounter(builder_.tasks.ProcessAt(record.raw.pid, record.ts), record.ts, name, value);
  }

  TraceBuilder& builder_;
  std::mutex mutex_;
  std::deque<Block> blocks_;
  std::map<ThreadId, std::vector<Block*>> blocks_by_thread_;
  size_t begins_ = 0;
};

}  // namespace

std::unique_ptr<Family> MakePix(Importer& importer) { return std::make_unique<Pix>(importer); }

}  // namespace stallscope::windows_import
