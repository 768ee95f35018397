#include "timeline/picture.h"

#include <fmt/core.h>

#include "analysis/overview.h"
#include "base/text.h"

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
      fmt::format("{} · {} from {} s · level {}", NameOfTrace(trace), FormatDuration(view.range().length()),
                  FormatSeconds(view.range().start - trace.info.range.start), view.level()),
      theme.faint_text, Font::kSmall);
  canvas.Label({view.width() - 8, layer.clip.middle()}, room, problems, theme.alert, Font::kSmall, true);
  return layer;
}

}  // namespace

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
  if (!request.height) {
    const Layout layout = view.Arrange();
    view.Resize(width, std::min(layout.scroll_top + layout.scroll_height, kTallestUnasked));
  }
  DrawList list = Paint(view, metrics);
  list.layers.push_back(Caption(view, metrics));
  list.height += kCaptionHeight;
  return list;
}

std::string NameOfTrace(const Trace& trace) {
  const std::vector<SourceFile>& files = trace.info.files;
  const std::string first = Printable(BaseName(files.front().name));
  return files.size() == 1 ? first : fmt::format("{} and {} more", first, files.size() - 1);
}

}  // namespace stallscope::timeline
