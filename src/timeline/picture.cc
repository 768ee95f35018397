#include "timeline/picture.h"

#include <fmt/core.h>

#include "analysis/basics/overview.h"
#include "base/text.h"
#include "report/path_text.h"
#include "report/words.h"
#include "timeline/svg.h"

namespace stallscope::timeline {
namespace {

constexpr float kCaptionHeight = 22;
constexpr float kTallestUnasked = 4096;

// A picture travels without the report, so it says what it shows and what was lost.
Layer Caption(const View& view, const FontMetrics& metrics) {
  const Trace& trace = view.trace();
  const Theme& theme = ThemeFor(view.options.dark);
  Layer layer{{0, view.height(), view.width(), view.height() + kCaptionHeight}};
  Canvas canvas(layer, metrics, 1);
  canvas.Add({layer.clip, theme.panel});
  canvas.HorizontalLine(0, view.width(), view.height() + 1, theme.line);
  std::string problems;
  for (const Problem& problem : trace.problems.all())
    problems +=
        fmt::format("{}{}: {}", problems.empty() ? "" : " · ", problem.kind, FormatCount(problem.count));
  const float room = problems.empty() ? view.width() - 16 : view.width() / 2 - 12;
  canvas.Label(
      {8, layer.clip.middle()}, room,
      fmt::format("{} · {} from {} s · {}", NameOfTrace(trace), FormatDuration(view.range().length()),
                  FormatSeconds(view.range().start - trace.info.origin()),
                  view.is_focused() ? "the path's lanes" : fmt::format("level {}", view.level())),
      theme.faint_text, Font::kSmall);
  canvas.Label({view.width() - 8, layer.clip.middle()}, room, problems, theme.alert, Font::kSmall, true);
  return layer;
}

Status AddFrames(const ViewRequest& request, View& view) {
  const Trace& trace = view.trace();
  const Result<Frames> frames = FindFrames(trace, request.frames);
  if (!frames) return frames.error();
  view.SetChart(BuildFrameChart(*frames));
  if (!request.frame) return Done{};
  if (Status checked = CheckFrameNumber(trace, *frames, *request.frame); !checked) return checked;
  const Explanation explanation =
      frames->all[*request.frame].is_late() ? Explain(trace, *frames) : Explanation{};
  ShowRequestedFrame(request, BuildFramePath(trace, *frames, *request.frame, &explanation), view);
  return Done{};
}

void ShrinkToLanes(View& view) {
  const Layout layout = view.Arrange();
  view.Resize(view.width(), std::min(layout.scroll_top + layout.scroll_height, view.height()));
}

}  // namespace

void ShowRequestedFrame(const ViewRequest& request, std::shared_ptr<const PathArea> path, View& view) {
  const TimeRange asked = view.range();
  view.ShowFrame(std::move(path));
  if (request.from || request.to) view.Show(asked);
  if (request.level) view.SetLevel(*request.level);
  view.RevealCulprit();
}

Status ApplyRequest(const ViewRequest& request, View& view) {
  if (request.zone) {
    const Result<PathTarget> target = FindZoneTarget(view.trace(), *request.zone, request.nth);
    if (!target) return target.error();
    view.ShowWithMargin(target->range);
    view.AddPath(BuildPathArea(view.trace(), *target));
  }
  if (request.from || request.to) {
    const Result<TimeRange> range = ChooseRange(view.trace(), request.from, request.to);
    if (!range) return range.error();
    view.Show(range->ClippedTo(view.trace().info.range));
  }
  view.SetLevel(request.level.value_or(view.OpeningLevel()));
  return Done{};
}

Result<DrawList> DrawPicture(std::shared_ptr<const Trace> trace, const PictureRequest& request,
                             const FontMetrics& metrics) {
  View view(BuildTimeline(std::move(trace)));
  view.options = {.dark = request.dark, .fit_heights = true};
  const auto width = static_cast<float>(request.width);
  view.Resize(width, request.height ? static_cast<float>(*request.height) - kCaptionHeight : kTallestUnasked);
  if (const Status applied = ApplyRequest(request.view, view); !applied) return applied.error();
  if (const Status added = AddFrames(request.view, view); !added) return added.error();
  if (!request.height) ShrinkToLanes(view);
  DrawList list = Paint(view, metrics);
  list.layers.push_back(Caption(view, metrics));
  list.height += kCaptionHeight;
  return list;
}

DrawList DrawFrameChart(View view, float width) {
  view.chart_height = 130;
  view.Resize(width, kTallestUnasked);
  float bottom = kRulerHeight;
  for (const Placed& place : view.Arrange().placed) {
    if (place.area->tint == Tint::kFrames) bottom = place.box.bottom;
  }
  view.Resize(width, bottom);
  return Paint(view);
}

DrawList DrawFramePath(View view, std::shared_ptr<const PathArea> path, float width, float most_height) {
  view.options.fit_heights = true;
  view.Resize(width, most_height);
  view.ShowFrame(std::move(path));
  ShrinkToLanes(view);
  return Paint(view);
}

ReportPictures PicturesOf(const std::shared_ptr<const Trace>& trace, const Frames& frames) {
  constexpr float kWidth = 1180;
  if (frames.all.empty()) return {};
  const auto view = std::make_shared<View>(BuildTimeline(trace));
  view->SetChart(BuildFrameChart(frames));
  return {[view](const std::string& id_prefix) { return ToSvg(DrawFrameChart(*view, kWidth), id_prefix); },
          [view](const PathAccount& account, float most_height, const std::string& id_prefix) {
            return ToSvg(DrawFramePath(*view, BuildPathArea(view->trace(), account), kWidth, most_height),
                         id_prefix);
          }};
}

}  // namespace stallscope::timeline
