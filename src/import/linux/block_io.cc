// Disk requests. The kernel gives them no id; a request is its device and first sector.
#include <fmt/core.h>

#include "import/linux/families.h"

namespace stallscope::linux_import {
namespace {

class BlockIo : public Family {
 public:
  explicit BlockIo(Importer& importer) : importer_(importer), trace_(importer.builder.trace) {
    // The inserting thread wanted the request; a kernel worker may be the one that issues it.
    importer.On("block_rq_insert", this, &BlockIo::OnStart);
    importer.On("block_rq_issue", this, &BlockIo::OnStart);
    importer.On("block_rq_complete", this, &BlockIo::OnComplete);
  }

 private:
  static constexpr uint64_t kSectorSize = 512;

  static DiskRequest::Kind KindOf(std::string_view flags) {
    if (flags.find('W') != std::string_view::npos) return DiskRequest::Kind::kWrite;
    if (flags.find('R') != std::string_view::npos) return DiskRequest::Kind::kRead;
    return flags.starts_with('F') ? DiskRequest::Kind::kFlush : DiskRequest::Kind::kOther;
  }

  // A flush has no sectors, and its number is 0 at issue but all ones at completion.
  static std::pair<uint64_t, uint64_t> KeyOf(const Record& record) {
    return {record.Number("dev"), record.Number("nr_sector") == 0 ? UINT64_MAX : record.Number("sector")};
  }

  DiskRequestId Add(const Record& record) {
    const uint64_t device = record.Number("dev");
    const uint64_t sectors = record.Number("nr_sector");
    return trace_.disk_requests.Add(
        {.offset = sectors == 0 ? 0 : record.Number("sector") * kSectorSize,
         .bytes = sectors * kSectorSize,
         .disk = trace_.strings.Intern(fmt::format("disk {}:{}", device >> 20, device & 0xFFFFF)),
         .kind = KindOf(record.Text("rwbs"))});
  }

  void OnStart(const Record& record) {
    const auto [entry, is_new] = pending_.try_emplace(KeyOf(record));
    const bool is_issue = record.format.name == "block_rq_issue";
    if (is_new || entry->second.issued || !is_issue) {
      entry->second.request = Add(record);
      trace_.disk_requests[entry->second.request].issued = record.ts;
      trace_.disk_requests[entry->second.request].thread = importer_.ThreadOf(record);
    }
    entry->second.issued = is_issue;
  }

  void OnComplete(const Record& record) {
    const auto pending = pending_.extract(KeyOf(record));
    const DiskRequestId request = pending ? pending.mapped().request : Add(record);
    trace_.disk_requests[request].completed = record.ts;
    importer_.builder.Deliver(record.cpu, record.ts, {Delivery::Kind::kDisk, Index(request)});
  }

  struct Pending {
    DiskRequestId request{};
    bool issued = false;
  };

  Importer& importer_;
  Trace& trace_;
  std::map<std::pair<uint64_t, uint64_t>, Pending> pending_;
};

}  // namespace

std::unique_ptr<Family> MakeBlockIo(Importer& importer) { return std::make_unique<BlockIo>(importer); }

}  // namespace stallscope::linux_import
