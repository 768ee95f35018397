// Whether some runs of a program are slower than others, and why. Runs are matched by names alone.
// docs/guides/ci.md has the method, and src/report the words.
#pragma once

#include <array>
#include <map>
#include <set>

#include "analysis/causes/activity.h"
#include "analysis/diff/thresholds.h"
#include "analysis/spans/frames.h"

namespace stallscope {

// One figure of one run.
struct Measure {
  double value = 0;
  double error = 0;      // Its standard error, from how it varies within the run.
  double disturbed = 0;  // The part of it that other programs and interrupts account for.
  std::array<double, diff::kBlocks> blocks{};  // The same figure for each part of the run; or else zeros.
};

// All that a comparison needs, so that the trace can be let go.
struct RunProfile {
  std::string stream;
  size_t frames = 0;
  size_t late = 0;
  Measure p50;
  Measure p99;
  Measure late_share;
  Measure busy;        // The median of a frame's path without its waits for a cap.
  Duration stall = 0;  // The most time that late frames in a row lost, by no other program's doing.
  Duration hang = 0;   // The length of a last frame that never ended.
  // Nanoseconds in a typical frame.
  std::map<ActivityName, Measure> on_path;
  std::map<ActivityName, Measure> work;  // On the path or off it.
  std::map<ActivityName, size_t> late_by_cause;
  std::set<std::string> doubtful_sleeps;  // The names of those that may or may not be limiters.
  Unit unit = Unit::kFrame;
};

// Of the stream with this name if there is one, or else of the first; of the slowest, if several have that
// name. There are some frames.
Result<RunProfile> ProfileRun(const Trace& trace, const Frames& frames, const std::string& wanted = {});
// Its length stands for each figure of frames, and `busy` leaves out the time that other programs took.
Result<RunProfile> ProfileCommand(const Trace& trace, const PathTarget& target);

struct Change {
  // Anything that is worse is a regression.
  enum class Verdict : uint8_t { kSame, kWorse, kBetter };
  // Why a change beyond doubt is neither.
  enum class Excuse : uint8_t { kNone, kCap, kMadeUpFor, kNotOwn, kOffPath };

  double before = 0;  // The means of the runs.
  double after = 0;
  double low = 0;  // The 99% interval of after less before.
  double high = 0;
  Verdict verdict = Verdict::kSame;
  Excuse excuse = Excuse::kNone;
  ActivityName activity;  // Unless it is of whole frames.

  double size() const { return after - before; }
};

struct Comparison {
  Change p50;
  Change p99;
  Change late_share;
  Change busy;
  Change stall;  // This and the next have no interval.
  Change hang;
  std::vector<Change> on_path;    // The largest change first.
  std::vector<Change> off_path;   // Only work that really changed, and did not change the path.
  std::vector<Change> processes;  // Of a command: CPU time, on the path or off it. It decides nothing.
  std::optional<ActivityName> new_late_cause;  // What gained the most late frames.

  Unit unit = Unit::kFrame;
  size_t runs_before = 0;
  size_t runs_after = 0;
  std::vector<std::string> streams;  // Each name that the runs' frames have, the first run's first.
  double assumed_noise = 0;          // If there are too few runs to show it.
  double disturbance = 0;            // Then: how much more others took of a typical frame after than before.

  bool Has(Change::Verdict verdict) const;
  bool is_regression() const { return Has(Change::Verdict::kWorse); }
};

// Neither is empty.
Comparison CompareRuns(const std::vector<RunProfile>& before, const std::vector<RunProfile>& after);

}  // namespace stallscope
