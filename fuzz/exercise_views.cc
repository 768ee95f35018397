// What the viewer's tabs and windows work out from a trace, without the windows.
#include <cassert>

#include "analysis/listing/event_filter.h"
#include "analysis/listing/glitches.h"
#include "analysis/objects/charts.h"
#include "analysis/objects/details.h"
#include "analysis/objects/history.h"
#include "analysis/objects/object_tree.h"
#include "exercise.h"
#include "report/concurrency_tables.h"
#include "tables/catalog.h"
#include "tables/export.h"

namespace stallscope::fuzz {
namespace {

void FilterAndWarn(const std::shared_ptr<const Trace>& trace) {
  const auto index = listing::BuildEventIndex(trace);
  assert(index->size() == trace->info.events);
  listing::FilterEvents(*index, {.conditions = {{.field = "pid", .value = "1"}}});
  if (const Result<Frames> frames = FindFrames(*trace, {})) listing::FindGlitches(*trace, *frames);
}

void DescribeObjects(const Trace& trace) {
  constexpr size_t kMostObjects = 40;
  const ObjectTree tree(trace);
  std::vector<ObjectTree::Node> nodes{ObjectTree::kRoot};
  for (size_t next = 0; next < std::min(nodes.size(), kMostObjects); ++next) {
    std::ranges::copy(tree.ChildrenOf(nodes[next]), std::back_inserter(nodes));
    const std::optional<ObjectRef> ref = tree.ObjectAt(nodes[next]);
    if (!ref) continue;
    DetailsOf(trace, *ref);
    const History history = HistoryOf(trace, *ref, true);
    for (const HistoryEntry& entry : history.entries) DescribeEntry(trace, history, entry);
  }
  BuildCharts(trace);
}

void GroupTables(const std::shared_ptr<const Trace>& trace) {
  tables::Catalog catalog(trace);
  for (const tables::Preset& preset : tables::Presets()) {
    const auto query = tables::MakeQuery(catalog.TableOf(preset), preset.arrangement, trace->info.range);
    assert(query);
    tables::BuildGraph(*query, {.kind = preset.graph, .bins = 50, .most_lanes = 4});
    tables::Export(*query, {.limit = 20, .for_a_person = true}, [](const auto&) {}, [](const auto&) {});
  }
}

void ReportConcurrency(const std::shared_ptr<const Trace>& trace) {
  using namespace concurrency;
  const std::vector<Subject> subjects = ListSubjects(*trace);
  if (subjects.empty()) return;
  const Subject& subject = subjects[LikeliestSubject(*trace, subjects)];
  const Scope scope{BuildActivity(trace, subject), trace->info.range, subject.threads};
  ReportUtilization(scope, 4);
  ReportSegments(scope, {});
  ReportProfile(scope, {.state = State::kSynchronization});
  for (const auto report : {ReportStates, ReportThreads, ReportGpuJobs, ReportDiskOperations, ReportCores})
    report(scope);
}

}  // namespace

void ExerciseViews(const std::shared_ptr<const Trace>& trace) {
  FilterAndWarn(trace);
  DescribeObjects(*trace);
  GroupTables(trace);
  ReportConcurrency(trace);
}

}  // namespace stallscope::fuzz
