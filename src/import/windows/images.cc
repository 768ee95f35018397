// Loaded images and their debug files, and with them the names of DPCs and ISRs.
#include <fmt/core.h>

#include <cctype>

#include "base/text.h"
#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

class Images : public Family {
 public:
  explicit Images(Importer& importer) : trace_(importer.builder.trace), tasks_(importer.builder.tasks) {
    importer.On(etl::kGuidOfGroup[etl::kImageGroup], {kEnd, kAliveAtStart, kAliveAtEnd, kLoad}, this,
                &Images::OnImage);
    importer.On(etl::kGuidOfGroup[etl::kProcessGroup], {kLoad}, this, &Images::OnImage);
    importer.On(etl::kKernelProcess, {5, 6}, this, &Images::OnImage);
    importer.On(etl::kImageIdClass, {36}, this, &Images::OnDebugId);
  }

  void Finish() override {
    // An identity has its image's time, and may be replayed on either side of it.
    for (DebugId& identity : debug_ids_) {
      const auto [first, last] =
          rows_.equal_range({tasks_.ProcessAt(identity.pid, identity.ts), identity.base});
      const auto match =
          std::find_if(std::reverse_iterator(last), std::reverse_iterator(first),
                       [&](const auto& row) { return trace_.images[row.second].loaded <= identity.ts; });
      if (match.base() == first) continue;
      trace_.images[match->second].debug_file = identity.file;
      trace_.images[match->second].debug_id = identity.id;
    }
    std::ranges::stable_sort(trace_.images, {},
                             [](const Image& image) { return std::pair(image.process, image.base); });
    for (Cpu& cpu : trace_.scheduling.cpus) {
      for (InterruptSource& source : cpu.interrupt_sources) {
        const Image* image = trace_.FindImage(ProcessId::kIdle, source.routine, trace_.info.range.end);
        source.name += image != nullptr ? fmt::format(" of {}", BaseName(trace_.strings[image->path]))
                                        : fmt::format(" at {:#x}", source.routine);
      }
    }
  }

 private:
  static constexpr uint16_t kLoad = 10;

  struct DebugId {
    Time ts;
    int32_t pid;
    uint64_t base;
    StringId file;
    StringId id;
  };

  void OnImage(const Record& record) {
    const bool is_manifest = record.raw.provider == etl::kKernelProcess;
    const bool loads = record.raw.id == (is_manifest ? 5 : kLoad);
    const bool unloads = record.raw.id == (is_manifest ? 6 : kEnd);
    const uint64_t base = record.Number("ImageBase");
    // Drivers are loaded by whichever process asked, but belong to all.
    const bool in_kernel = (base >> 63) != 0;
    const ProcessId process =
        tasks_.ProcessAt(in_kernel ? 0 : record.Id(is_manifest ? "ProcessID" : "ProcessId"), record.ts);
    if (process == kNone<ProcessId> || !record.Has("ImageSize")) return;
    const auto [first, last] = rows_.equal_range({process, base});
    size_t row = first == last ? trace_.images.size() : std::prev(last)->second;
    if (first == last || (trace_.images[row].unloaded != kNoTime && !unloads)) {
      const Time loaded = loads ? record.ts : (first == last ? kNoTime : trace_.images[row].unloaded);
      row = rows_.emplace(std::pair(process, base), trace_.images.size())->second;
      trace_.images.push_back({process, base, record.Number("ImageSize"),
                               trace_.strings.Intern(record.Text(is_manifest ? "ImageName" : "FileName")),
                               loaded});
    }
    if (unloads) trace_.images[row].unloaded = record.ts;
  }

  void OnDebugId(const Record& record) {
    std::string id = record.Text("GuidSig") + fmt::format("{:x}", record.Number("Age"));
    std::erase(id, '-');
    std::ranges::transform(id, id.begin(), [](uint8_t c) { return static_cast<char>(std::toupper(c)); });
    debug_ids_.push_back({record.ts, record.Id("ProcessId"), record.Number("ImageBase"),
                          trace_.strings.Intern(record.Text("PdbFileName")), trace_.strings.Intern(id)});
  }

  Trace& trace_;
  TaskRegistry& tasks_;
  std::multimap<std::pair<ProcessId, uint64_t>, size_t> rows_;
  std::vector<DebugId> debug_ids_;
};

}  // namespace

std::unique_ptr<Family> MakeImages(Importer& importer) { return std::make_unique<Images>(importer); }

}  // namespace stallscope::windows_import
