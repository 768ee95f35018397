// How long a zone would take if some work were faster or slower. docs/what-if.md has the method.
#pragma once

#include <string>
#include <vector>

#include "analysis/path/critical_path.h"

namespace stallscope {

struct Scale {
  std::string name;  // Of zones; or else a GPU job's label, a GPU queue, or a thread.
  double factor = 1;
};

struct Prediction {
  struct Part {
    std::string what;  // "CPU work in Physics".
    ThreadId thread = kNone<ThreadId>;
    Duration actual = 0;  // On the path.
    Duration predicted = 0;
  };

  Duration actual = 0;
  Duration predicted = 0;
  Duration without_presumed = 0;   // If none of the presumed waits is real.
  std::vector<Part> path;          // The longest as predicted comes first.
  std::optional<Part> bottleneck;  // A cap, or what came onto the path, or else its longest part.
  std::vector<std::string> assumptions;
};

// `target` is a zone. An error if a name is that of nothing in the trace.
Result<Prediction> Predict(const Trace& trace, const PathTarget& target, const std::vector<Scale>& scales);

}  // namespace stallscope
