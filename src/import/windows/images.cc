// Loaded images, their versions and debug files, and with them the names of DPCs and ISRs.
#include <fmt/core.h>

#include <cctype>

#include "base/text.h"
#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

class Images : public Family {
 public:
  explicit Images(Importer& importer)
      : trace_(importer.builder.trace), tasks_(importer.builder.tasks), objects_(*importer.objects) {
    importer.On(etl::kGuidOfGroup[etl::kImageGroup], {kEnd, kAliveAtStart, kAliveAtEnd, kLoad}, this,
                &Images::OnImage, Reach::kAllTime);
    importer.On(etl::kGuidOfGroup[etl::kProcessGroup], {kLoad}, this, &Images::OnImage, Reach::kAllTime);
    importer.On(etl::kKernelProcess, {5, 6}, this, &Images::OnImage, Reach::kAllTime);
    importer.On(etl::kImageIdClass, {36}, this, &Images::OnDebugId, Reach::kAllTime);
    importer.On(etl::kImageIdClass, {0}, this, &Images::OnBuild, Reach::kAllTime);
    importer.On(etl::kImageIdClass, {64}, this, &Images::OnVersion, Reach::kAllTime);
  }

  void Finish() override {
    for (const DebugId& identity : debug_ids_) {
      if (Image* image = ImageAt(identity.place)) {
        image->debug_file = identity.file;
        image->debug_id = identity.id;
      }
    }
    for (const auto& [place, build] : builds_) {
      const auto version = versions_.find(build);
      if (const Image* image = ImageAt(place); image != nullptr && version != versions_.end())
        objects_.module_versions[{image->process, image->base, image->loaded}] = version->second;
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

  struct Place {
    Time ts;
    int32_t pid;
    uint64_t base;
  };
  struct DebugId {
    Place place;
    StringId file;
    StringId id;
  };
  using Build = std::pair<uint64_t, uint64_t>;  // An image's size and the time of its linking.

  static Place PlaceOf(const Record& record) {
    const uint64_t base = record.Number("ImageBase");
    return {record.ts, OwnerOf(base, record.Id("ProcessId")), base};
  }
  static Build BuildOf(const Record& record) {
    return {static_cast<uint32_t>(record.Number("ImageSize")), record.Number("TimeDateStamp")};
  }

  // An identity has its image's time, and may be replayed on either side of it.
  Image* ImageAt(const Place& place) {
    const auto [first, last] = rows_.equal_range({tasks_.ProcessAt(place.pid, place.ts), place.base});
    const auto match =
        std::find_if(std::reverse_iterator(last), std::reverse_iterator(first),
                     [&](const auto& row) { return trace_.images[row.second].loaded <= place.ts; });
    return match.base() == first ? nullptr : &trace_.images[match->second];
  }

  // Drivers are loaded by whichever process asked, but belong to all.
  static int32_t OwnerOf(uint64_t base, int32_t pid) { return (base >> 63) != 0 ? 0 : pid; }

  void OnImage(const Record& record) {
    const bool is_manifest = record.raw.provider == etl::kKernelProcess;
    const bool loads = record.raw.id == (is_manifest ? 5 : kLoad);
    const bool unloads = record.raw.id == (is_manifest ? 6 : kEnd);
    const uint64_t base = record.Number("ImageBase");
    const ProcessId process =
        tasks_.ProcessAt(OwnerOf(base, record.Id(is_manifest ? "ProcessID" : "ProcessId")), record.ts);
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
    debug_ids_.push_back(
        {PlaceOf(record), trace_.strings.Intern(record.Text("PdbFileName")), trace_.strings.Intern(id)});
  }

  void OnBuild(const Record& record) { builds_.emplace_back(PlaceOf(record), BuildOf(record)); }

  void OnVersion(const Record& record) {
    const auto text = [&](std::string_view name) { return trace_.strings.Intern(Trim(record.Text(name))); };
    versions_[BuildOf(record)] = {text("FileVersion"), text("FileDescription"), text("CompanyName")};
  }

  Trace& trace_;
  TaskRegistry& tasks_;
  Objects& objects_;
  std::multimap<std::pair<ProcessId, uint64_t>, size_t> rows_;
  std::vector<DebugId> debug_ids_;
  std::vector<std::pair<Place, Build>> builds_;
  std::map<Build, ModuleVersion> versions_;
};

}  // namespace

std::unique_ptr<Family> MakeImages(Importer& importer) { return std::make_unique<Images>(importer); }

}  // namespace stallscope::windows_import
