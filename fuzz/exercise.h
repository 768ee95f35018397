#pragma once

#include <string>
#include <vector>

#include "read.h"

namespace stallscope::fuzz {

// Loads `bytes`, and if that works decodes, walks and draws what it gave. Aborts if a promise of the model
// is broken; sanitizers catch the rest.
LoadResult Exercise(Bytes bytes);
// The parts of that, after ExerciseReader.
void ExerciseAnalyses(const std::shared_ptr<const Trace>& loaded);
void ExerciseViews(const std::shared_ptr<const Trace>& trace);
// Exports the whole trace and its middle. Aborts if a Perfetto export does not load.
void ExerciseExports(const std::shared_ptr<const Trace>& trace);

// Small files of our own that use every part of their format.
std::vector<std::string> PerfettoSeeds();
std::vector<std::string> JsonSeeds();
std::vector<std::string> EtlSeeds();
std::vector<std::string> TraceDatSeeds();
std::vector<std::string> FtraceTextSeeds();
std::vector<std::string> PerfSeeds();
std::vector<std::string> RecordingSeeds();  // Those of TraceDatSeeds with the journal, notes and own events.

}  // namespace stallscope::fuzz
