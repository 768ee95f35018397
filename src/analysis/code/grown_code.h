// Which function grew, from the samples of some running time and those of the same work in usual frames.
#pragma once

#include <vector>

#include "analysis/code/place.h"
#include "analysis/code/use.h"

namespace stallscope::code {

// The samples need not cover all of the time: only their shares count.
struct SampledTime {
  Duration time = 0;
  std::vector<const CallChain*> samples;
};

struct GrownCode {
  struct Part {
    std::string name;
    Duration growth = 0;
  };

  Place place;        // Empty if the samples do not tell.
  Duration time = 0;  // There, with all that it called.
  Duration usual = 0;
  size_t samples = 0;
  bool is_guess = false;  // So few that chance could have picked another function.
  Use use = Use::kWork;   // What most of the growth went to.
  // The first and the last of the late samples that are of `place`, or else of `use`.
  size_t first = 0;
  size_t last = 0;
  std::vector<Part> parts;  // What `place` called, where the growth is spread over several. Largest first.
};

// Whether a function grew, if it has so many samples where its usual time would give `expected`.
enum class Certainty : uint8_t { kChance, kGuess, kSure };
Certainty CertaintyOf(double samples, double expected);

GrownCode FindGrownCode(const SampledTime& late, const SampledTime& usual);

}  // namespace stallscope::code
