// A trace, or a range of it, as a file for other tools. docs/commands.md says what each format keeps.
#pragma once

#include <filesystem>
#include <memory>
#include <ostream>

#include "analysis/spans/frames.h"
#include "report/answer_tables.h"

namespace stallscope::exporting {

enum class Format : uint8_t { kPerfetto, kJson, kSqlite, kFolded };

// Near the start of a Perfetto or JSON export, so that a later one can tell it from another tool's trace.
inline constexpr std::string_view kExportMark = "Exported by Stallscope";

struct Request {
  std::shared_ptr<const Trace> trace;
  TimeRange range = kAllTime;
  std::vector<CriticalPath> paths;
  AnswerSources answers;                 // For SQLite.
  std::shared_ptr<const Frames> frames;  // To name those that paths are of.

  // Whether something that lasts from `life.start` to `life.end` is in the range. It may have no length.
  bool Holds(TimeRange life) const { return range.Contains(life.start) || range.Overlaps(life); }
  Time Clamp(Time ts) const { return std::clamp(ts, range.start, range.end); }
  TimeRange Clamp(TimeRange span) const { return {Clamp(span.start), Clamp(std::max(span.start, span.end))}; }
  // The part of the range that the trace has.
  TimeRange Edges() const { return Clamp(trace->info.range); }
};

// Those of the late frames in `range`; if there are none, that of its longest zone.
std::vector<CriticalPath> ChoosePaths(const Trace& trace, const Frames& frames, TimeRange range);

// `path` is replaced only once the export is complete, and is no more readable than the trace's `files`.
Status Export(const Request& request, Format format, const std::filesystem::path& path,
              const std::vector<std::string>& files);

void WritePerfetto(const Request& request, std::ostream& out);
void WriteChromeJson(const Request& request, std::ostream& out);
Status WriteSqlite(const Request& request, const std::string& empty_file);
// Of the first path if there is one, and else of running time. Without stacks, zones are the frames.
Result<std::vector<std::string>> FoldStacks(const Request& request);

}  // namespace stallscope::exporting
