// What most tests need: a trace from bytes, and its answers as short text to compare.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>

#include "analysis/path/critical_path.h"
#include "builders/scenario.h"
#include "import/load.h"
#include "support/paths.h"

namespace stallscope::testing {

using TracePtr = std::shared_ptr<const Trace>;

inline constexpr Duration kMs = kMillisecond;
inline constexpr Duration kUs = kMicrosecond;

LoadResult TryImport(const std::vector<std::string>& contents);
// These throw, and so fail the test, if they cannot do their job.
TracePtr Import(const std::string& content);
TracePtr Open(const std::vector<std::string>& paths);
std::string ReadFile(const std::filesystem::path& path);

// Cells parted by commas and rows by " | ".
std::string Query(const Trace& trace, const std::string& sql);
// Their kinds with their counts: "lost_events:3 truncated:1".
std::string ProblemsOf(const Trace& trace);

CriticalPath PathOfZone(const Trace& trace, std::string_view name, std::optional<size_t> nth = {});
// "STATE THREAD MICROSECONDS" for each stretch of one state and thread. Also checks that the path tiles.
std::vector<std::string> Outline(const Trace& trace, const CriticalPath& path);

// The one way for a test to skip. `need` names what is lacking; scripts/machine-has lists the needs that a
// machine may lack, and CI fails on a skip for any other, or for one that its machine meets.
#define SKIP_WITHOUT(need, is_there) \
  if (!(is_there)) GTEST_SKIP() << "This test needs: " << (need)

// A file beside the project, in ../shared.
std::filesystem::path SharedPath(std::string_view relative);
#define SKIP_WITHOUT_SHARED_FILES() \
  SKIP_WITHOUT("../shared", std::filesystem::exists(stallscope::testing::SharedPath("traces")))

// A new folder that is removed with its content.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string PathOf(std::string_view name) const;
  std::string Write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path folder_;
};

struct ProgramRun {
  int status;
  std::string out;
  std::string err;
};
// No shell is involved.
ProgramRun RunProgram(std::vector<std::string> words);

}  // namespace stallscope::testing
