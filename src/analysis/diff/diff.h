// Whether some runs of a program are slower than others, and why. Runs are matched by names alone.
// docs/diff.md has the method.
#pragma once

#include <map>

#include "analysis/spans/frames.h"

namespace stallscope {

// One figure of one run.
struct Measure {
  double value = 0;
  double error = 0;  // Its standard error, from how it varies within the run.
};

// All that a comparison needs, so that the trace can be let go.
struct RunProfile {
  std::string stream;
  size_t frames = 0;
  size_t late = 0;
  Measure p50;
  Measure p99;
  Measure late_share;
  Measure busy;  // The median of a frame's path without its waits for a cap.
  // Nanoseconds in a typical frame, by Activities::Describe.
  std::map<std::string, Measure> on_path;
  std::map<std::string, Measure> work;       // On the path or off it.
  std::map<std::string, std::string> kinds;  // Of each of those, as explain names them; "cap" for a cap.
  std::map<std::string, size_t> late_by_cause;
};

// Of the stream with this name if there is one, or else of the first.
Result<RunProfile> ProfileRun(const Trace& trace, const FrameOptions& options,
                              const std::string& wanted = {});

struct Change {
  enum class Verdict : uint8_t { kSame, kWorse, kBetter };

  std::string name;
  std::string kind;
  double before = 0;  // The means of the runs.
  double after = 0;
  double low = 0;  // The 99% interval of after less before.
  double high = 0;
  Verdict verdict = Verdict::kSame;

  double size() const { return after - before; }
};
// "same", "worse" or "better".
std::string_view NameOf(Change::Verdict verdict);

struct Comparison {
  Change p50;
  Change p99;
  Change late_share;
  Change busy;
  std::vector<Change> on_path;   // The largest change first.
  std::vector<Change> off_path;  // Only work that really changed, and did not change the path.
  bool is_regression = false;
  std::string verdict;
  std::vector<std::string> caveats;
};

// Neither is empty.
Comparison CompareRuns(const std::vector<RunProfile>& before, const std::vector<RunProfile>& after);

}  // namespace stallscope
