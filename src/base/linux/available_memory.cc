#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <optional>

#include "base/memory.h"
#include "base/text.h"

namespace stallscope {
namespace {

// The number that follows `key` on a line; with no key, the file's first word.
std::optional<uint64_t> FigureIn(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  std::string word;
  while (!key.empty() && file >> word && word != key) {
  }
  return file >> word ? ParseNumber<uint64_t>(word) : std::nullopt;
}

// A limit may be set on any group above the process's own. Inside a container only the top one is there.
uint64_t RoomInControlGroups() {
  uint64_t room = UINT64_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto [controllers, name] = SplitOnce(SplitOnce(line, ':').second, ':');
    const bool is_version1 = controllers == "memory";
    if (!is_version1 && !controllers.empty()) continue;
    for (std::filesystem::path group = name;; group = group.parent_path()) {
      const auto folder = std::filesystem::path("/sys/fs/cgroup") / controllers / group.relative_path();
      if (const auto limit = FigureIn(folder / (is_version1 ? "memory.limit_in_bytes" : "memory.max"))) {
        const uint64_t used =
            FigureIn(folder / "memory.stat", is_version1 ? "total_rss" : "anon").value_or(0) +
            FigureIn(folder / "memory.stat", is_version1 ? "total_shmem" : "shmem").value_or(0);
        room = std::min(room, *limit - std::min(*limit, used));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return room;
}

}  // namespace

uint64_t OwnMemory() { return FigureIn("/proc/self/status", "RssAnon:").value_or(0) << 10; }

uint64_t AvailableMemory() {
  return std::min(FigureIn("/proc/meminfo", "MemAvailable:").value_or(UINT64_MAX >> 10) << 10,
                  RoomInControlGroups());
}

void ReturnFreeMemory() { malloc_trim(0); }

}  // namespace stallscope
