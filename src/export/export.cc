#include "export/export.h"

#include "analysis/basics/target.h"
#include "analysis/causes/frame_paths.h"
#include "base/replace_file.h"

namespace stallscope::exporting {

std::vector<CriticalPath> ChoosePaths(const Trace& trace, const Frames& frames, TimeRange range) {
  std::vector<CriticalPath> paths;
  if (trace.scheduling.SwitchCount() == 0 && trace.gpu.jobs.empty()) return paths;  // Nothing to walk.
  for (const FrameStream& stream : frames.streams) {
    std::vector<uint32_t> late = stream.frames;
    std::erase_if(late, [&](uint32_t number) {
      return !frames.all[number].is_late() || !frames.all[number].range.Overlaps(range);
    });
    if (late.empty()) continue;
    for (const PathTarget& target :
         FindFrameTargets(trace, frames, late, ActivitiesOf(trace, frames, stream)))
      paths.push_back(FindCriticalPath(trace, target));
  }
  std::ranges::sort(paths, {}, [](const CriticalPath& path) { return path.target.frame; });
  if (!paths.empty()) return paths;
  const std::set<ProcessId> target = ProcessesOfTarget(trace);
  const auto rank = [&](const Zone& zone) {
    const bool is_inside = zone.range.Overlaps(range) && zone.thread != ThreadId::kIdle;
    return std::tuple(is_inside, target.contains(trace.ProcessOf(zone.thread, zone.range.start)),
                      !IsProfilersOwn(trace.strings[zone.name]), !zone.partial(),
                      zone.range.ClippedTo(range).length());
  };
  const auto longest = std::ranges::max_element(trace.zones.all, {}, rank);
  if (longest != trace.zones.all.end() && std::get<0>(rank(*longest)))
    paths.push_back(FindCriticalPath(trace, TargetOf(trace, trace.zones.all.IdOf(*longest))));
  return paths;
}

Status Export(const Request& request, Format format, const std::filesystem::path& path,
              const std::vector<std::string>& files) {
  if (format == Format::kSqlite) {
    const auto write = [&](const std::string& name) -> Status {
      if (name == path.string()) return Error{"a database needs a plain file"};
      return WriteSqlite(request, name);
    };
    return ReplaceFile(path, write, files);
  }
  if (format != Format::kFolded) {
    const auto write = format == Format::kJson ? WriteChromeJson : WritePerfetto;
    return ReplaceFileByStream(path, [&](std::ostream& out) { write(request, out); }, files);
  }
  const Result<std::vector<std::string>> lines = FoldStacks(request);
  if (!lines) return Error{request.trace->info.files.front().name + ": " + lines.error().message};
  const auto write = [&](std::ostream& out) {
    for (const std::string& line : *lines) out << line << '\n';
  };
  return ReplaceFileByStream(path, write, files);
}

}  // namespace stallscope::exporting
