#include "import/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <set>

#include "base/memory.h"
#include "base/text.h"
#include "formats/archive/unpack.h"
#include "formats/etl/file.h"
#include "formats/ftrace/document.h"
#include "formats/json/file.h"
#include "formats/nsight/database.h"
#include "formats/perf/file.h"
#include "formats/perfetto/file.h"
#include "formats/tracedat/file.h"
#include "import/chrome/import.h"
#include "import/common/merge_checks.h"
#include "import/common/trace_builder.h"
#include "import/inputs.h"
#include "import/linux/import.h"
#include "import/nsight/import.h"
#include "import/perfetto/import.h"
#include "import/windows/import.h"

namespace stallscope {
namespace {

struct Format {
  const char* name;
  bool (*matches)(Bytes);
  // One of these two. A format with Linux kernel events is opened, and imported together with the others.
  Status (*import)(const std::vector<InputFile>&, TraceBuilder&) = nullptr;
  linux_import::OpenedSource (*open)(const InputFile&, TraceBuilder&) = nullptr;
  // With this, a format that has `import` can be merged with others. It is imported after the kernel's
  // events, and adds TraceBuilder::shifts to its times.
  FileClock (*clock)(const InputFile&) = nullptr;
};

constexpr Format kFormats[] = {
    {"trace.dat", tracedat::IsTraceDat, nullptr, OpenTraceDat},
    {"etl", etl::IsEtl, ImportEtl},
    // Before the text formats: its first bytes can be a line break and a bracket.
    {"perfetto", perfetto::IsPerfetto, nullptr, OpenPerfetto},
    {"perf.data", perf::IsPerfData, nullptr, OpenPerfData},
    {"json", json::IsChromeJson, ImportChromeJson, nullptr, ClockOfChromeJson},
    {"nsight", nsight::IsSqlite, ImportNsight, nullptr, ClockOfNsight},
    {"atrace", ftrace::IsAtrace, nullptr, OpenFtraceText},
    {"systrace", ftrace::IsSystrace, nullptr, OpenFtraceText},
    // Last, since it has no signature.
    {"ftrace", ftrace::IsText, nullptr, OpenFtraceText},
};

struct FoundTrace {
  InputFile file;
  const Format* format;
};

constexpr size_t kMaxFiles = 4096;
constexpr int kMaxArchiveDepth = 3;

const Format* FormatOf(Bytes bytes) {
  const auto* found =
      std::ranges::find_if(kFormats, [&](const Format& format) { return format.matches(bytes); });
  return found == std::end(kFormats) ? nullptr : found;
}

// Windows PowerShell redirects output as UTF-16, with a byte order mark. Any other file stays as it is.
InputFile WithoutUtf16(const InputFile& file) {
  const bool is_big_endian = AsText(file.bytes).starts_with("\xFE\xFF");
  if (!is_big_endian && !AsText(file.bytes).starts_with("\xFF\xFE")) return file;
  std::string swapped(is_big_endian ? AsText(file.bytes) : "");
  for (size_t at = 0; at + 1 < swapped.size(); at += 2) std::swap(swapped[at], swapped[at + 1]);
  const auto text =
      std::make_shared<std::string>(Utf16ToUtf8((is_big_endian ? AsBytes(swapped) : file.bytes).subspan(2)));
  return {file.name, AsBytes(*text), text};
}

std::string FormatNames() {
  std::string names;
  for (const Format& format : kFormats) names += fmt::format("{}{}", names.empty() ? "" : ", ", format.name);
  return names;
}

Error Refusal(const InputFile& file) {
  constexpr std::pair<std::string_view, std::string_view> kLookalikes[] = {
      {"NVIDIA Tegra Profiler Report",
       "a report of Nsight Systems; convert it with \"nsys export --type sqlite\""},
      {"{", "JSON"},
      {"[", "JSON"},
      {"<", "HTML or XML"},
      {"\177ELF", "a program"},
      {"BZh", "bzip2 data; unpack it first"},
      {"\3757zXZ", "xz data; unpack it first"},
      {"7z\274\257", "a 7-Zip archive; unpack it first"},
      {"\4\"M\30", "LZ4 data; unpack it first"},
      {"SIMPLEPERF", "a report of simpleperf's; open its perf.data"},
      {"version https://git-lfs", "a Git LFS pointer"}};
  std::string what = fmt::format("its {} bytes start like no trace", file.bytes.size());
  for (const auto& [start, name] : kLookalikes) {
    if (AsText(file.bytes).starts_with(start)) what = fmt::format("it looks like {}", name);
  }
  return {fmt::format("{}: not a trace in a known format ({}): {}", file.name, FormatNames(), what)};
}

// The kernel's events inside a JSON file count as one more file of the capture.
Status AddSystemText(const InputFile& file, std::vector<FoundTrace>& traces, Problems& problems) {
  archive::Spool spool;
  Status written = Done{};
  json::ReadSystemText(AsText(file.bytes), [&](std::string_view piece) {
    if (written) written = spool.Write(AsBytes(piece));
  });
  const Result<InputFile> text = written ? spool.Finish(file.name + " (systemTraceEvents)") : written.error();
  if (!text) return Error{file.name + ": " + text.error().message};
  if (text->bytes.empty()) return Done{};
  if (const Format* format = FormatOf(text->bytes); format != nullptr && format->open == OpenFtraceText) {
    traces.push_back({*text, format});
  } else {
    problems.Add("unread_system_events", text->name + " is no ftrace text, and is not read");
  }
  return Done{};
}

Status AddTraces(const InputFile& stored, int depth, archive::Allowance& allowance,
                 std::vector<FoundTrace>& traces, Problems& problems) {
  const InputFile file = WithoutUtf16(stored);
  // An archive that stores a text without compressing it would pass for that text.
  if (const Format* format = archive::IsPacked(file.bytes) ? nullptr : FormatOf(file.bytes)) {
    if (traces.size() >= kMaxFiles) return Error{fmt::format("{}: more than {} files", file.name, kMaxFiles)};
    traces.push_back({file, format});
    return format->import == ImportChromeJson ? AddSystemText(file, traces, problems) : Done{};
  }
  if (!archive::IsPacked(file.bytes)) return Refusal(file);
  if (depth == kMaxArchiveDepth) {
    return Error{fmt::format("{}: archives are nested more than {} deep", file.name, kMaxArchiveDepth)};
  }
  const auto is_wanted = [](Bytes start) {
    return FormatOf(WithoutUtf16({{}, start}).bytes) != nullptr || archive::IsPacked(start);
  };
  const auto members = archive::Unpack(file, is_wanted, problems, allowance);
  if (!members) return Error{file.name + ": " + members.error().message};
  if (members->empty())
    return Error{
        fmt::format("{}: the archive holds no trace in a known format ({})", file.name, FormatNames())};
  for (const InputFile& member : *members) allowance.used += member.bytes.size();
  for (const InputFile& member : *members) {
    if (Status added = AddTraces(member, depth + 1, allowance, traces, problems); !added) return added;
  }
  return Done{};
}

// A copy is no second part of a capture.
void DropCopies(std::vector<FoundTrace>& traces, Problems& problems) {
  std::set<std::pair<size_t, std::string_view>> seen;  // By size first, so that few bytes are compared.
  std::vector<FoundTrace> distinct;
  for (const FoundTrace& trace : traces) {
    if (seen.emplace(trace.file.bytes.size(), AsText(trace.file.bytes)).second) {
      distinct.push_back(trace);
    } else {
      problems.Add("duplicate_file", trace.file.name + " is a copy of another of the files, and is left out");
    }
  }
  traces = std::move(distinct);
}

Status CheckMergeable(const std::vector<FoundTrace>& traces) {
  const FoundTrace& first = traces.front();
  for (const FoundTrace& trace : traces) {
    if (trace.format == first.format) continue;
    for (const auto& [one, other] : {std::pair(first.format, trace.format), {trace.format, first.format}}) {
      if (one->open != nullptr || one->clock != nullptr) continue;
      return Error{
          fmt::format("{}: it cannot be merged with {}: {}", trace.file.name, first.file.name,
                      one->import == ImportEtl && other->open != nullptr
                          ? "one is from Windows and one from Linux"
                          : fmt::format("files of the format {} merge only with one another", one->name))};
    }
  }
  return Done{};
}

// Opens the files that hold kernel events, and finds every file's shift to the first one's clock.
Status OpenAndAlign(const std::vector<FoundTrace>& traces,
                    std::vector<std::unique_ptr<linux_import::Source>>& sources, TraceBuilder& builder) {
  std::vector<ClockedFile> clocks;
  for (const auto& [file, format] : traces) {
    clocks.push_back(
        {file.name, format->clock != nullptr && traces.size() > 1 ? format->clock(file) : FileClock()});
    if (format->open == nullptr) continue;
    linux_import::OpenedSource source = format->open(file, builder);
    if (!source) return Error{file.name + ": " + source.error().message};
    clocks.back().clock = sources.emplace_back(std::move(*source))->clock;
  }
  const Result<std::vector<Duration>> shifts = AlignClocks(std::move(clocks), builder.trace.problems);
  if (!shifts) return shifts.error();
  auto source = sources.begin();
  for (size_t file = 0; file < traces.size(); ++file) {
    builder.shifts[traces[file].file.bytes.data()] = (*shifts)[file];
    if (traces[file].format->open != nullptr) (*source++)->shift = (*shifts)[file];
  }
  return Done{};
}

Status ImportAll(const std::vector<FoundTrace>& traces, TraceBuilder& builder) {
  std::vector<std::unique_ptr<linux_import::Source>> sources;
  if (Status opened = OpenAndAlign(traces, sources, builder); !opened) return opened;
  const bool has_kernel_events = !sources.empty();
  if (Status imported = has_kernel_events ? ImportLinux(std::move(sources), builder) : Done{}; !imported)
    return imported;
  const size_t kernel_zones = builder.zones.count();
  for (const Format& format : kFormats) {
    std::vector<InputFile> files;
    for (const FoundTrace& trace : traces) {
      if (trace.format == &format && format.import != nullptr) files.push_back(trace.file);
    }
    if (Status imported = files.empty() ? Done{} : format.import(files, builder); !imported) return imported;
  }
  if (has_kernel_events) builder.merged_zones = builder.zones.SampleAfter(kernel_zones);
  return Done{};
}

bool LoadsInParts(const FoundTrace& trace) {
  return trace.format->import == ImportEtl || trace.format->open == OpenTraceDat;
}

// `loads_in_parts` is set once the formats are known.
LoadResult Import(const std::vector<InputFile>& files, TraceBuilder& builder, bool& loads_in_parts) {
  std::vector<FoundTrace> traces;
  for (const InputFile& file : files) {
    if (builder.is_first_look() && archive::IsPacked(file.bytes))
      return Error{file.name + ": it is an archive"};
    archive::Allowance allowance{archive::UnpackLimitOf(file.bytes.size())};
    if (const Status added = AddTraces(file, 0, allowance, traces, builder.trace.problems); !added)
      return added.error();
  }
  DropCopies(traces, builder.trace.problems);
  if (const Status mergeable = CheckMergeable(traces); !mergeable) return mergeable.error();
  const auto other = std::ranges::find_if_not(traces, LoadsInParts);
  loads_in_parts = other == traces.end();
  if (builder.wants_part() && !loads_in_parts) {
    return Error{
        fmt::format("{}: only ETL and trace.dat files load in part. Cut it first: stallscope export FILE "
                    "--from T --to T -o part.pftrace",
                    other->file.name)};
  }
  TraceInfo& info = builder.trace.info;
  info.format = traces.front().format->name;
  if (const Status imported = ImportAll(traces, builder); !imported) return imported.error();
  // They were imported format by format, and are listed as they were given.
  std::map<std::string_view, size_t> places;
  for (const FoundTrace& trace : traces) places.try_emplace(trace.file.name, places.size());
  std::ranges::stable_sort(info.files, {}, [&](const SourceFile& file) {
    const auto place = places.find(file.name);
    return place == places.end() ? places.size() : place->second;
  });
  // Files of one format may be the parts of a long capture.
  if (std::ranges::any_of(traces,
                          [&](const FoundTrace& trace) { return trace.format != traces.front().format; }))
    CheckFilesOverlap(builder.trace);
  LoadResult loaded = builder.Finish();
  ReturnFreeMemory();
  return loaded;
}

}  // namespace

LoadResult ImportTrace(const std::vector<InputFile>& files, const ProgressCallback& progress,
                       const TracePart& part) {
  if (files.empty()) return Error{"no trace file was given"};
  bool loads_in_parts = false;
  try {
    TraceBuilder builder(progress, part.only_if_too_large ? TracePart() : part);
    return Import(files, builder, loads_in_parts);
  } catch (const std::bad_alloc&) {
    const bool has_range = part.from || part.to;
    if (!loads_in_parts || !part.only_if_too_large || !has_range) {
      const char* const advice =
          has_range
              ? "choose a shorter range"
              : "open a part of it with --from and --to, as in \"stallscope view FILE --from 0s --to 10s\"";
      return Error{fmt::format("{}: there is not enough memory to load it{}{}", files.front().name,
                               loads_in_parts ? "; " : "", loads_in_parts ? advice : "")};
    }
  }
  TracePart wider{part.from, part.to};
  if (wider.from) wider.from = std::max<Duration>(0, *wider.from - kSecond);
  if (wider.to) *wider.to += kSecond;
  return ImportTrace(files, progress, wider);
}

LoadResult LoadTrace(const std::vector<std::string>& paths, const ProgressCallback& progress,
                     const TracePart& part) {
  const Result<std::vector<InputFile>> files = OpenInputs(paths);
  if (!files) return files.error();
  return ImportTrace(*files, progress, part);
}

}  // namespace stallscope
