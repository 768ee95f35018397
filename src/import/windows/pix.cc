// PIX events and counters. A block is logged long after its entries, perhaps by another thread.
#include "base/text.h"
#include "formats/etl/pix_block.h"
#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

class Pix : public Family {
 public:
  explicit Pix(Importer& importer) : builder_(importer.builder) {
    importer.On(etl::kPix, {18, 22}, this, &Pix::OnBlock, Reach::kThePast);
    importer.On(etl::kPix, {20}, this, &Pix::OnCounter);
  }

  // Blocks of one thread can be flushed out of order.
  void Finish() override {
    builder_.zones.Reserve(begins_);
    for (auto& [thread, entries] : entries_) {
      SortRuns(entries, &Entry::ts);
      for (const Entry& entry : std::exchange(entries, {})) {
        if (entry.kind == etl::PixEntry::Kind::kBegin) builder_.zones.Begin(thread, entry.ts, entry.name);
        if (entry.kind == etl::PixEntry::Kind::kEnd) builder_.zones.End(thread, entry.ts);
        if (entry.kind == etl::PixEntry::Kind::kMarker)
          builder_.trace.marks.push_back({entry.ts, thread, entry.name});
      }
    }
  }

 private:
  struct Entry {
    Time ts;
    StringId name;
    etl::PixEntry::Kind kind;
  };

  void OnBlock(const Record& record) {
    Trace& trace = builder_.trace;
    if (record.source.file.header.clock_type == 2 || record.source.file.header.clock_type == 3) {
      return trace.problems.Add(
          "pix_clock",
          "PIX events count on the performance counter and this file does not; they are left out");
    }
    ByteReader reader(Slice(record.raw.payload, 4));
    const uint32_t size = reader.U32();
    const etl::PixBlock block = etl::ParsePixBlock(Slice(reader.rest(), 0, size), record.raw.pointer_size);
    if (block.damaged) trace.problems.Add("damaged_event", "a block of PIX events cannot be read to its end");
    for (const etl::PixEntry& entry : block.entries) {
      const Time ts = record.source.clock.ToTime(entry.ticks);
      if (!trace.info.part.Contains(ts) || block.tid <= 0) continue;
      begins_ += entry.kind == etl::PixEntry::Kind::kBegin ? 1 : 0;
      entries_[builder_.tasks.ThreadAt(block.tid, block.pid, ts)].push_back(
          {ts, entry.text.empty() ? StringId::kEmpty : trace.strings.Intern(entry.text), entry.kind});
    }
  }

  void OnCounter(const Record& record) {
    ByteReader reader(record.raw.payload);
    const auto value = reader.Read<float>();
    const std::string name = Utf16ToUtf8(reader.WideText());
    if (reader.ok())
      builder_.zones.AddCounter(builder_.tasks.ProcessAt(record.raw.pid, record.ts), record.ts, name, value);
  }

  TraceBuilder& builder_;
  std::map<ThreadId, std::vector<Entry>> entries_;
  size_t begins_ = 0;
};

}  // namespace

std::unique_ptr<Family> MakePix(Importer& importer) { return std::make_unique<Pix>(importer); }

}  // namespace stallscope::windows_import
