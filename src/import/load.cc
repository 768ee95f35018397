#include "import/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <new>

#include "formats/archive/unpack.h"
#include "formats/etl/file.h"
#include "formats/tracedat/file.h"
#include "import/common/trace_builder.h"
#include "import/linux/import.h"
#include "import/windows/import.h"

namespace stallscope {
namespace {

struct Format {
  const char* name;
  bool (*matches)(Bytes);
  Status (*import)(const std::vector<InputFile>&, TraceBuilder&);
};

constexpr Format kFormats[] = {
    {"trace.dat", tracedat::IsTraceDat, ImportTraceDat},
    {"etl", etl::IsEtl, ImportEtl},
};

constexpr size_t kMaxFiles = 4096;
constexpr int kMaxArchiveDepth = 3;

const Format* FormatOf(Bytes bytes) {
  const auto* found =
      std::ranges::find_if(kFormats, [&](const Format& format) { return format.matches(bytes); });
  return found == std::end(kFormats) ? nullptr : found;
}

Error Refusal(const InputFile& file) {
  constexpr std::pair<std::string_view, std::string_view> kLookalikes[] = {
      {"PERFILE2", "a perf.data file"},
      {"SQLite format 3", "a SQLite database"},
      {"# tracer:", "ftrace text"},
      {"TRACE:", "atrace output"},
      {"{", "JSON"},
      {"[", "JSON"},
      {"<", "HTML or XML"},
      {"\177ELF", "a program"},
      {"version https://git-lfs", "a Git LFS pointer"}};
  std::string what = fmt::format("its {} bytes start like no trace", file.bytes.size());
  for (const auto& [start, name] : kLookalikes) {
    if (AsText(file.bytes).starts_with(start)) what = fmt::format("it looks like {}", name);
  }
  return {fmt::format("{}: not a Windows ETL or Linux trace.dat file: {}", file.name, what)};
}

Status AddTraces(const InputFile& file, int depth, std::vector<InputFile>& traces, Problems& problems) {
  if (FormatOf(file.bytes) != nullptr) {
    if (traces.size() == kMaxFiles) return Error{fmt::format("{}: more than {} files", file.name, kMaxFiles)};
    traces.push_back(file);
    return Done{};
  }
  if (!archive::IsPacked(file.bytes)) return Refusal(file);
  if (depth == kMaxArchiveDepth) {
    return Error{fmt::format("{}: archives are nested more than {} deep", file.name, kMaxArchiveDepth)};
  }
  const auto is_wanted = [](Bytes start) { return FormatOf(start) != nullptr || archive::IsPacked(start); };
  const auto members = archive::Unpack(file, is_wanted, problems);
  if (!members) return Error{file.name + ": " + members.error().message};
  if (members->empty())
    return Error{file.name + ": the archive holds no Windows ETL or Linux trace.dat file"};
  for (const InputFile& member : *members) {
    if (Status added = AddTraces(member, depth + 1, traces, problems); !added) return added;
  }
  return Done{};
}

LoadResult Import(const std::vector<InputFile>& files, const ProgressCallback& progress) {
  TraceBuilder builder(progress);
  std::vector<InputFile> traces;
  for (const InputFile& file : files) {
    if (const Status added = AddTraces(file, 0, traces, builder.trace.problems); !added) return added.error();
  }
  const Format* format = FormatOf(traces.front().bytes);
  for (const InputFile& trace : traces) {
    if (FormatOf(trace.bytes) == format) continue;
    return Error{fmt::format("{}: it cannot be merged with {}: one is from Windows and one from Linux",
                             trace.name, traces.front().name)};
  }
  builder.trace.info.format = format->name;
  if (const Status imported = format->import(traces, builder); !imported) return imported.error();
  return builder.Finish();
}

}  // namespace

LoadResult ImportTrace(const std::vector<InputFile>& files, const ProgressCallback& progress) {
  if (files.empty()) return Error{"no trace file was given"};
  try {
    return Import(files, progress);
  } catch (const std::bad_alloc&) {
    return Error{files.front().name + ": there is not enough memory to load it"};
  }
}

LoadResult LoadTrace(const std::vector<std::string>& paths, const ProgressCallback& progress) {
  std::vector<InputFile> files;
  for (const std::string& path : paths) {
    // A shell's wildcard beside a named file easily gives one file twice.
    std::error_code ignored;
    const auto is_same = [&](const InputFile& file) {
      return std::filesystem::equivalent(file.name, path, ignored);
    };
    if (std::ranges::any_of(files, is_same)) continue;
    const auto mapped = MappedFile::Open(path);
    if (!mapped) return Error{path + ": " + mapped.error().message};
    files.push_back({path, (*mapped)->bytes(), *mapped});
  }
  return ImportTrace(files, progress);
}

}  // namespace stallscope
