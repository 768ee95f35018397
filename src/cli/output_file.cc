#include "cli/output_file.h"

#include <fmt/core.h>

#include "base/replace_file.h"
#include "base/text.h"
#include "export/export.h"

namespace stallscope::cli {
namespace {

using namespace std::string_view_literals;

// The format has no room for a mark. Our stacks start with a process, as "game (10)" or "[unknown process]".
bool IsOwnFoldedLine(std::string_view line) {
  const std::string_view process = SplitOnce(line, ';').first;
  return process.size() < line.size() && (process.ends_with(')') || process.ends_with(']')) &&
         ParseNumber<uint64_t>(line.substr(line.rfind(' ') + 1));
}

// Another tool's file of the same format may be a trace that cannot be made again, so the format is not
// enough.
bool IsOwnOutput(std::string_view file, OutputKind kind) {
  const auto has = [&](std::string_view start, std::string_view mark, size_t within) {
    return file.starts_with(start) && file.substr(0, within).find(mark) != std::string_view::npos;
  };
  switch (kind) {
    case OutputKind::kPerfetto:
      return has("\n", exporting::kExportMark, 128);
    case OutputKind::kJson:
      return has("{", exporting::kExportMark, 64);
    case OutputKind::kSqlite:
      return has("SQLite format 3", "Stal", 72);  // The header's application id.
    case OutputKind::kFolded:
      return IsOwnFoldedLine(SplitOnce(file, '\n').first);
    case OutputKind::kReport:
      return has("<!DOCTYPE html>", ": Stallscope report</title>", 64 << 10);
    case OutputKind::kSvg:
      return has("<svg ", R"(class="stallscope")", 128);
    case OutputKind::kPng:
      return has("\x89PNG", "tEXtSoftware\0Stallscope"sv, 1024);
  }
  return false;
}

}  // namespace

Status CheckOutput(const std::string& output, OutputKind kind, const Arguments& arguments) {
  constexpr const char* kNames[] = {
      "Perfetto export", "JSON export", "SQLite export", "export of folded stacks",
      "report",          "SVG picture", "PNG picture"};
  const char* name = kNames[static_cast<size_t>(kind)];
  for (const std::string& file : arguments.files) {
    std::error_code ignored;
    if (std::filesystem::equivalent(file == "-" ? "/dev/stdin" : file, output, ignored))
      return Error{fmt::format("{}: the {} would overwrite the trace", output, name)};
  }
  if (arguments.force || !HoldsData(output)) return Done{};
  if (const auto old = MappedFile::Open(output); old && IsOwnOutput(AsText((*old)->bytes()), kind))
    return Done{};
  return Error{
      fmt::format("cannot write {}: it exists and is no earlier {}; choose another name, or give "
                  "--force to replace it",
                  output, name)};
}

}  // namespace stallscope::cli
