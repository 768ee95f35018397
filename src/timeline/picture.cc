#include "timeline/picture.h"

#include <fmt/core.h>

#include "analysis/basics/overview.h"
#include "base/memory.h"
#include "base/problem_titles.h"
#include "base/text.h"
#include "report/path_text.h"
#include "report/words.h"
#include "timeline/flame_picture.h"
#include "timeline/footer.h"
#include "timeline/opening.h"
#include "timeline/overview_strip.h"
#include "timeline/svg.h"
#include "timeline/time_text.h"

namespace stallscope::timeline {
namespace {

constexpr float kCaptionHeight = 22;
constexpr float kTallestUnasked = 4096;

// A picture travels without the report, so it says what it shows and what was lost.
DrawList Caption(const View& view, const FontMetrics& metrics) {
  const Trace& trace = view.trace();
  const Theme& theme = ThemeFor(view.options.dark);
  Layer layer{{0, 0, view.width(), kCaptionHeight}};
  Canvas canvas(layer, metrics, 1);
  canvas.Add({layer.clip, theme.panel});
  canvas.HorizontalLine(0, view.width(), 1, theme.line);
  std::string problems;
  for (const Problem& problem : trace.problems.all())
    problems += fmt::format("{}{}: {}", problems.empty() ? "" : " · ", TitleOfProblem(problem.kind),
                            FormatCount(problem.count));
  const float room = problems.empty() ? view.width() - 16 : view.width() / 2 - 12;
  canvas.Label({8, layer.clip.middle()}, room,
               fmt::format("{} · {} from {}", NameOfTrace(trace), FormatDuration(view.range().length()),
                           TimeInView(view, view.range().start)),
               theme.faint_text, Font::kSmall);
  canvas.Label({view.width() - 8, layer.clip.middle()}, room, problems, theme.alert, Font::kSmall, true);
  return {view.width(), kCaptionHeight, {std::move(layer)}};
}

Status AddFrames(const ViewRequest& request, View& view) {
  const Trace& trace = view.trace();
  Result<Frames> frames = FindFrames(trace, request.frames);
  if (!frames) return frames.error();
  view.SetChart(BuildFrameChart(*frames));
  if (request.frame) {
    if (Status checked = CheckFrameNumber(trace, *frames, *request.frame); !checked) return checked;
  }
  // Explaining takes longest, and a level or a stretch already says which threads are wanted.
  if (!request.frame && (request.level || view.range() != view.Whole())) {
    view.SetOpening(ChooseOpening(view.timeline(), {}, view.range()));
    return Done{};
  }
  const Explanation explanation = Explain(trace, std::move(*frames));
  ReturnFreeMemory();  // That of the frames' paths.
  view.SetOpening(ChooseOpening(view.timeline(), explanation));
  if (request.frame)
    ShowRequestedFrame(request, BuildFramePath(trace, explanation.frames, *request.frame, &explanation),
                       view);
  return Done{};
}

void ShrinkToLanes(View& view) {
  const Layout layout = view.Arrange();
  view.Resize(view.width(), std::min(layout.scroll_top + layout.scroll_height, view.height()));
}

}  // namespace

void ShowRequestedFrame(const ViewRequest& request, std::shared_ptr<const PathArea> path, View& view) {
  const TimeRange asked = view.range();
  view.FollowPath(std::move(path));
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
  request.level ? view.SetLevel(*request.level) : view.ShowOpening();
  return Done{};
}

Result<DrawList> DrawPicture(std::shared_ptr<const Trace> trace, const PictureRequest& request,
                             const FontMetrics& metrics) {
  View view(BuildTimeline(std::move(trace)));
  view.options = {.dark = request.dark, .fit_heights = true};
  const auto width = static_cast<float>(request.width);
  constexpr float kStripsHeight = kOverviewHeight + kFooterHeight + kCaptionHeight;
  view.Resize(width, request.height ? static_cast<float>(*request.height) - kStripsHeight : kTallestUnasked);
  if (const Status applied = ApplyRequest(request.view, view); !applied) return applied.error();
  if (const Status added = AddFrames(request.view, view); !added) return added.error();
  view.stacks.BuildNow(view);
  request.height ? view.FillBlankRoom() : ShrinkToLanes(view);
  DrawList list = PaintOverview(view, metrics);
  list.AddBelow(Paint(view, metrics));
  list.AddBelow(PaintFooter(view, metrics, false));
  list.AddBelow(Caption(view, metrics));
  return list;
}

ReportPictures PicturesOf(const std::shared_ptr<const Trace>& trace, const Frames& frames) {
  static constexpr float kWidth = 1180;
  // Building the lanes takes long for a large trace, and a page may need no path.
  auto path = [trace, &frames, view = std::shared_ptr<View>()](const PathAccount& account,
                                                               const PictureStyle& style) mutable {
    if (!view) {
      view = std::make_shared<View>(BuildTimeline(trace));
      view->SetChart(BuildFrameChart(frames));
    }
    view->options.dark = style.dark;
    View shown = *view;
    shown.options.fit_heights = true;
    shown.Resize(kWidth, style.most_height);
    shown.FollowPath(BuildPathArea(*trace, account));
    shown.stacks.BuildNow(shown);
    view->stacks = shown.stacks;  // The next picture is mostly of the same threads.
    ShrinkToLanes(shown);
    return ToSvg(Paint(shown), style.id_prefix);
  };
  return {std::move(path), [](const stacks::Flame& flame, const PictureStyle& style) {
            return ToSvg(PaintFlame(flame, {.width = kWidth,
                                            .height = std::min(style.most_height, FlameOptions().height),
                                            .dark = style.dark}),
                         style.id_prefix);
          }};
}

}  // namespace stallscope::timeline
