#include "exercise.h"

#include <cassert>
#include <nlohmann/json.hpp>
#include <sstream>

#include "analysis/basics/overview.h"
#include "analysis/stacks/call_tree.h"
#include "export/export.h"
#include "report/explanation_json.h"
#include "report/path_text.h"
#include "report/profile_text.h"
#include "timeline/footer.h"
#include "timeline/opening.h"
#include "timeline/overview_strip.h"
#include "timeline/picture.h"
#include "timeline/search.h"
#include "timeline/tooltip.h"

namespace stallscope::fuzz {
namespace {

constexpr size_t kMostPaths = 8;

void CheckPath(const Trace& trace, const timeline::PathArea& area) {
  const PathTarget& target = area.path.target;
  Time reached = target.range.start;
  for (const PathSegment& segment : area.path.segments) {
    assert(segment.range.start == reached && !segment.range.empty());
    reached = segment.range.end;
    DescribeSegment(trace, segment);
  }
  assert(reached == target.range.end);
}

void Walk(const PathTarget& target, timeline::View& view) {
  const auto area = timeline::BuildPathArea(view.trace(), target);
  CheckPath(view.trace(), *area);
  view.AddPath(area);
}

void AskForTooltips(const timeline::View& view) {
  for (const timeline::Placed& place : view.Arrange().placed) {
    if (place.lane == nullptr) continue;
    for (const timeline::Band& band : place.lane->bands)
      timeline::TooltipOf(view, {place, band.item, band.track.IdOf(0)});
  }
}

void DrawStrips(const timeline::View& view) {
  timeline::PaintOverview(view);
  timeline::PaintFooter(view, {});
  const timeline::Box plot = view.plot();
  for (const float x : {0.0F, plot.left, (plot.left + plot.right) / 2, plot.right - 1, plot.right + 1})
    timeline::TooltipOfOverview(view, {x, 8});
}

void ExplainAndDraw(const FrameOptions& options, timeline::View view) {
  const Trace& trace = view.trace();
  const Result<Frames> frames = FindFrames(trace, options);
  if (!frames) return;
  const Explanation explanation = Explain(trace, *frames);
  ToJson(trace, explanation);
  HtmlReport(trace, explanation, timeline::PicturesOf(view.timeline().trace, explanation.frames), "");
  view.SetChart(timeline::BuildFrameChart(*frames));
  view.SetOpening(timeline::ChooseOpening(view.timeline(), explanation));
  view.FillBlankRoom();
  DrawStrips(view);
  if (frames->all.empty()) return;
  view.HitTest({view.plot().left + 100, timeline::kRulerHeight + timeline::kHeadingHeight + 10});
  std::vector<size_t> numbers{0, frames->all.size() - 1};
  for (const Finding& finding : explanation.findings)
    numbers.push_back(explanation.late_frames[finding.late.front()].frame);
  numbers.resize(std::min(numbers.size(), kMostPaths / 2));
  for (const size_t number : numbers) {
    const auto path = timeline::BuildFramePath(trace, *frames, number, &explanation);
    CheckPath(trace, *path);
    view.FollowPath(path);
    timeline::Paint(view);
    DrawStrips(view);
    AskForTooltips(view);
  }
}

void AddUpStacks(const timeline::View& view) {
  using namespace stacks;
  const auto names = NameStacks(IndexStacks(view.timeline().trace), Detail::kFunction);
  std::vector<StackQuery> queries{{Measure::kRunning}, {Measure::kWaiting}};
  for (const auto& area : view.paths())
    queries.push_back({.measure = Measure::kPath, .path = {area, &area->path}});
  for (const StackQuery& query : queries) {
    const auto profile = MakeProfile(names, query);
    Summarize(*profile);
    for (const Shape shape : {Shape::kTopDown, Shape::kBottomUp, Shape::kFunctions})
      CallTree(profile, shape).Walk(0, 4, [](uint32_t /*row*/) {});
  }
}

}  // namespace

void ExerciseExports(const std::shared_ptr<const Trace>& trace) {
  const TimeRange whole = trace->info.range;
  for (const TimeRange range :
       {kAllTime, {whole.start + whole.length() / 3, whole.end - whole.length() / 3 + 1}}) {
    const exporting::Request request{trace, range, exporting::ChoosePaths(*trace, {}, range)};
    std::ostringstream out;
    exporting::WritePerfetto(request, out);
    const std::string bytes = out.str();
    [[maybe_unused]] const LoadResult again = ImportTrace({{"export", AsBytes(bytes)}});
    assert(again);
    exporting::WriteChromeJson(request, out);
    static_cast<void>(exporting::FoldStacks(request));
  }
}

void ExerciseAnalyses(const std::shared_ptr<const Trace>& loaded) {
  const Trace& trace = *loaded;
  MakeOverview(trace);
  timeline::View view(timeline::BuildTimeline(loaded));
  ExplainAndDraw({}, view);
  // So that even a short trace has late frames.
  if (const std::vector<std::string> names = timeline::ListFrameNames(trace); !names.empty())
    ExplainAndDraw({names.front(), kMicrosecond}, view);
  for (size_t zone = 0; zone < std::min(trace.zones.all.size(), kMostPaths); ++zone)
    Walk(TargetOf(trace, static_cast<ZoneId>(zone)), view);
  for (size_t thread = 1; thread < std::min(trace.threads.size(), kMostPaths); ++thread)
    Walk({static_cast<ThreadId>(thread), trace.info.range}, view);
  AddUpStacks(view);
  ExerciseViews(loaded);
  view.Resize(1000, 2000);
  view.SetLevel(timeline::kHighestLevel);
  timeline::Paint(view);
  AskForTooltips(view);
  const timeline::Matches matches = timeline::Search(view.timeline(), "a");
  if (!matches.all.empty()) timeline::ShowMatch(matches.all.back(), view);
}

LoadResult Exercise(Bytes bytes) {
  LoadResult loaded = ExerciseReader(bytes);
  if (loaded) ExerciseAnalyses(*loaded);
  return loaded;
}

}  // namespace stallscope::fuzz
