#include "record/linux/perf_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "base/text.h"
#include "record/linux/process_files.h"

namespace stallscope::record {
namespace {

// In seconds. One that has ended is taken to have been short.
time_t AgeOfProcess(int32_t pid) {
  constexpr int kFieldsBeforeStart = 20;  // From the name on (proc(5)).
  const std::string stat = ReadText(ProcFolder(pid) / "stat");
  std::string_view rest = std::string_view(stat).substr(stat.rfind(')') + 1);
  for (int i = 0; i < kFieldsBeforeStart; ++i) rest = SplitOnce(rest, ' ').second;
  const std::optional<int64_t> ticks = ParseNumber<int64_t>(SplitOnce(rest, ' ').first);
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return ticks ? now.tv_sec - *ticks / sysconf(_SC_CLK_TCK) : 0;
}

}  // namespace

PerfMap::PerfMap(int32_t pid) : earliest_(std::time(nullptr) - AgeOfProcess(pid) - 3) {
  ForEachLine(ReadText(ProcFolder(pid) / "status"), [this](std::string_view line) {
    if (line.starts_with("Uid:")) owner_ = ParseNumber<uid_t>(line.substr(line.rfind('\t') + 1));
  });
  // The process names the file by the number that it has in its own namespace.
  int32_t own = OwnNumberOf(ProcFolder(pid));
  if (own == 0) own = pid;
  const std::string path = fmt::format("/tmp/perf-{}.map", own);
  const std::string root = ProcFolder(pid) / "root";
  paths_.push_back(root + path);
  // Ours is still there when the process has ended.
  std::error_code error;
  if (std::filesystem::equivalent(root + "/tmp", "/tmp", error) || (error && own == pid))
    paths_.push_back(path);
}

std::vector<uint64_t> PerfMap::ReadOn() {
  constexpr uint64_t kLargestMap = 256 << 20;
  for (const std::string& path : paths_) {
    // Anybody may have made a file of that name.
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_mtime < earliest_ ||
        (status.st_uid != owner_ && status.st_uid != 0 && status.st_uid != geteuid())) {
      continue;
    }
    const uint64_t size = std::min<uint64_t>(status.st_size, kLargestMap);
    if (size == read_) break;
    if (size < read_) read_ = 0;  // It was written anew.
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    std::string text(size - read_, '\0');
    text.resize(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), static_cast<off_t>(read_)), 0));
    text.resize(text.rfind('\n') + 1);
    read_ += text.size();
    return functions_.Read(text);
  }
  return {};
}

}  // namespace stallscope::record
