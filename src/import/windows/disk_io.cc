// Disk requests, which are logged at completion. Most file names arrive only in the closing rundown.
#include <fmt/core.h>

#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

class DiskIo : public Family {
 public:
  explicit DiskIo(Importer& importer) : importer_(importer), trace_(importer.builder.trace) {
    importer.On(etl::kGuidOfGroup[etl::kDiskGroup], {kRead, kWrite, kFlush}, this, &DiskIo::OnComplete);
    importer.On(etl::kGuidOfGroup[etl::kFileGroup], {0, kFileCreate, kFileDelete, 36}, this,
                &DiskIo::OnFileName, Reach::kAllTime);
  }

 private:
  static constexpr uint16_t kRead = 10;
  static constexpr uint16_t kWrite = 11;
  static constexpr uint16_t kFlush = 14;
  static constexpr uint16_t kFileCreate = 32;
  static constexpr uint16_t kFileDelete = 35;

  void OnComplete(const Record& record) {
    using Kind = DiskRequest::Kind;
    const Time issued = record.source.clock.ToTime(
        static_cast<int64_t>(static_cast<uint64_t>(record.raw.ticks) - record.Number("HighResResponseTime")));
    // Before version 3 the header names the issuer.
    const ThreadId thread =
        record.Has("IssuingThreadId")
            ? importer_.builder.tasks.ThreadAt(record.Id("IssuingThreadId"), std::max(issued, -kMaxTime))
            : importer_.ThreadOf(record);
    const DiskRequestId request = trace_.disk_requests.Add(
        {.issued = issued <= record.ts ? issued : kNoTime,
         .completed = record.ts,
         .offset = record.Number("ByteOffset"),
         .bytes = record.Number("TransferSize"),
         .thread = thread,
         .disk = trace_.strings.Intern(fmt::format("disk {}", record.Number("DiskNumber"))),
         .kind =
             record.raw.id == kRead ? Kind::kRead : (record.raw.id == kWrite ? Kind::kWrite : Kind::kFlush)});
    importer_.builder.Deliver(record.cpu, record.ts, {Delivery::Kind::kDisk, Index(request)});
    if (record.raw.id == kFlush) return;
    const uint64_t file = record.Number("FileObject");
    if (const auto name = names_.find(file); name != names_.end()) {
      trace_.disk_requests[request].file = name->second;
    } else {
      unnamed_[file].push_back(request);
    }
  }

  void OnFileName(const Record& record) {
    const uint64_t file = record.Number("FileObject");
    const StringId name = names_[file] = trace_.strings.Intern(record.Text("FileName"));
    if (record.raw.id == kFileDelete) names_.erase(file);
    const auto unnamed = unnamed_.extract(file);
    // A creation reuses the key, so earlier requests were another file's.
    if (!unnamed || record.raw.id == kFileCreate) return;
    for (const DiskRequestId request : unnamed.mapped()) trace_.disk_requests[request].file = name;
  }

  Importer& importer_;
  Trace& trace_;
  std::unordered_map<uint64_t, StringId> names_;
  std::unordered_map<uint64_t, std::vector<DiskRequestId>> unnamed_;
};

}  // namespace

std::unique_ptr<Family> MakeDiskIo(Importer& importer) { return std::make_unique<DiskIo>(importer); }

}  // namespace stallscope::windows_import
