// A whole critical path, added up and told in sentences. The text holds names from the trace as they are.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/path/critical_path.h"

namespace stallscope {

// The segments that share a state, a charged thread, a waiting thread and, for contention, a core.
struct PathTotal {
  Duration time = 0;
  size_t stretches = 0;  // Segments that follow one another count once.
  const PathSegment* longest = nullptr;
  ZoneId main_zone = kNone<ZoneId>;  // One of the zones whose name has the most of this time.
  Duration main_zone_time = 0;
};

// Largest first.
std::vector<PathTotal> AddUp(const Trace& trace, std::span<const PathSegment> segments);

struct PathStory {
  std::string headline;             // How long it took, and how much of that was the thread's own work.
  std::vector<std::string> steps;   // What happened, in order; or for a long path, what took the most time.
  std::vector<std::string> advice;  // What to try, and what the trace could not tell.
};

PathStory TellStory(const Trace& trace, const CriticalPath& path);

}  // namespace stallscope
