#include "support/traces.h"

#include <fmt/core.h>

#include <fstream>
#include <random>
#include <sstream>

#include "query/sql.h"

namespace stallscope::testing {
namespace {

template <typename T>
T Require(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

struct CellText {
  std::string operator()(std::monostate /*null*/) const { return "NULL"; }
  std::string operator()(const auto& value) const { return fmt::format("{}", value); }
};

}  // namespace

LoadResult TryImport(const std::vector<std::string>& contents) {
  std::vector<InputFile> files;
  for (const std::string& content : contents) {
    // An exact copy, so that a sanitizer sees a read of one byte too many.
    const auto owner = std::make_shared<std::vector<uint8_t>>(content.begin(), content.end());
    files.push_back({fmt::format("file{}", files.size()), *owner, owner});
  }
  return ImportTrace(files);
}

TracePtr Import(const std::string& content) { return Require(TryImport({content})); }
TracePtr Open(const std::vector<std::string>& paths) { return Require(LoadTrace(paths)); }

std::string ReadFile(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

std::string Query(const Trace& trace, const std::string& sql) {
  std::string text;
  const char* separator = "";
  const auto add_row = [&](const SqlRow& row) {
    for (const Cell& cell : row) text += std::exchange(separator, ",") + std::visit(CellText{}, cell);
    separator = " | ";
  };
  Require(RunSql(trace, sql, {[](const auto&) {}, add_row}));
  return text;
}

std::string ProblemsOf(const Trace& trace) {
  std::string text;
  for (const Problem& problem : trace.problems.all())
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", problem.kind, problem.count);
  return text;
}

CriticalPath PathOfZone(const Trace& trace, std::string_view name, std::optional<size_t> nth) {
  return FindCriticalPath(trace, Require(FindZoneTarget(trace, name, nth)));
}

std::vector<std::string> Outline(const Trace& trace, const CriticalPath& path) {
  std::vector<std::string> lines;
  std::string last;
  Time start = 0;
  Time reached = path.target.range.start;
  for (const PathSegment& segment : path.segments) {
    EXPECT_EQ(segment.range.start, std::exchange(reached, segment.range.end));
    EXPECT_GT(segment.range.length(), 0);
    const std::string label = fmt::format("{} {}", NameOf(segment.state), trace.ThreadName(segment.thread));
    if (std::exchange(last, label) != label) {
      lines.emplace_back();
      start = segment.range.start;
    }
    lines.back() = fmt::format("{} {}", label, static_cast<double>(reached - start) / kUs);
  }
  EXPECT_EQ(reached, path.target.range.end);
  return lines;
}

std::filesystem::path SharedPath(std::string_view relative) {
  return std::filesystem::path(SourcePath("../shared")) / relative;
}

ScratchFolder::ScratchFolder() {
  std::random_device random;
  folder_ = std::filesystem::temp_directory_path() / fmt::format("stallscope-test-{:08x}", random());
  if (!std::filesystem::create_directory(folder_))
    throw std::runtime_error("cannot make " + folder_.string());
  std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string ScratchFolder::PathOf(std::string_view name) const {
  return (folder_ / name).make_preferred().string();
}

std::string ScratchFolder::Write(std::string_view name, std::string_view content) const {
  std::ofstream(PathOf(name), std::ios::binary) << content;
  return PathOf(name);
}

}  // namespace stallscope::testing
