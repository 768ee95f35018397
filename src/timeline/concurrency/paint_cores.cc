#include <fmt/core.h>

#include <cmath>

#include "timeline/concurrency/paint.h"
#include "timeline/hit.h"
#include "timeline/time_text.h"

namespace stallscope::concurrency {
namespace {

void PaintRuns(const Channels& channels, const timeline::Track& runs, const timeline::Axis& axis, float top,
               float bottom, timeline::Canvas& canvas) {
  ForEachPiece(runs, ColumnsOf(axis, canvas), [&](const timeline::Piece& piece) {
    const auto thread = static_cast<ThreadId>(runs.IdOf(runs.Longest(piece.span)));
    const timeline::Color color = channels.ColorOf(thread);
    const timeline::Box box{axis.left + static_cast<float>(piece.left) * canvas.hairline(),
                            bottom - std::max(3.0F, std::round((bottom - top) * piece.share)),
                            axis.left + static_cast<float>(piece.right) * canvas.hairline(), bottom};
    canvas.Add({box, color});
    if (box.width() < 48) return;
    canvas.Label({box.left + 5, box.middle()}, box.width() - 8,
                 ShortThreadLabel(*channels.activity->trace, thread), timeline::ReadableOn(color),
                 timeline::Font::kSmall);
  });
}

}  // namespace

CoresLayout::CoresLayout(size_t cores, float height, size_t scroll)
    : row_height(
          std::clamp(std::floor(height / static_cast<float>(std::max<size_t>(1, cores))), 18.0F, 64.0F)),
      most_scroll(cores - std::min(cores, std::max<size_t>(1, static_cast<size_t>(height / row_height)))),
      first(std::min(scroll, most_scroll)) {}

void PaintCores(const Channels& channels, const std::vector<timeline::Track>& tracks,
                const CoresLayout& layout, const timeline::Axis& axis, const timeline::Theme& theme,
                timeline::Canvas& canvas) {
  const Activity& activity = *channels.activity;
  const timeline::Box whole = canvas.clip();
  PaintMargins(axis, theme, canvas);
  // Whatever ran is grey, until a chosen thread's colour covers it.
  StripLook look = LookOfUsers(theme);
  for (const User user : {User::kSubject, User::kSystem, User::kOther})
    look.colors[static_cast<size_t>(user)] = ColorOf(State::kUnknown, theme);
  const float inset = std::floor(layout.row_height / 8);
  float top = 0;
  for (size_t core = layout.first; core < activity.cores.size() && top < whole.bottom; ++core) {
    const float bottom = top + layout.row_height;
    const float middle = (top + bottom) / 2;
    canvas.Label({10, middle}, axis.left - 16, fmt::format("Logical core {}", core), theme.text);
    PaintStrip(activity.cores[core], look, axis, top + inset, bottom - inset, canvas);
    if (core < tracks.size()) {
      PaintRuns(channels, tracks[core], axis, top + inset, bottom - inset, canvas);
      const double share =
          static_cast<double>(tracks[core].BusyWithin(axis.range)) / static_cast<double>(axis.range.length());
      canvas.Label({whole.right - 8, middle}, whole.right - axis.right - 12,
                   fmt::format("{:.1f}%", 100 * share), theme.faint_text, timeline::Font::kSmall, true);
    }
    canvas.HorizontalLine(0, whole.right, bottom, timeline::Mix(theme.line, theme.background, 0.4F));
    top = bottom;
  }
}

timeline::Tooltip CoresTooltip(const Trace& trace, const CoresLayout& layout, const timeline::Axis& axis,
                               timeline::Point point) {
  const size_t core = layout.first + static_cast<size_t>(std::max(0.0F, point.y) / layout.row_height);
  if (core >= trace.scheduling.cpus.size() || point.x < axis.left || point.x > axis.right) return {};
  const Cpu& cpu = trace.scheduling.cpus[core];
  const Time ts = axis.TimeAt(point.x);
  if (!cpu.covered.Contains(ts) || OverlapsAny(cpu.gaps, {ts, ts + 1})) return {"Not recorded"};
  const Run run =
      cpu.RunAt(timeline::RunAtPixel(cpu, ts, static_cast<double>(axis.range.length()) / axis.width()));
  if (run.broken || run.thread == kNone<ThreadId>) return {"Not recorded"};
  timeline::Tooltip tooltip{run.thread == ThreadId::kIdle ? "Idle" : ThreadLabel(trace, run.thread)};
  if (run.thread != ThreadId::kIdle)
    tooltip.rows.emplace_back("Process", ProcessLabel(trace, trace.ProcessOf(run.thread, ts)));
  tooltip.rows.emplace_back("Logical core", std::to_string(core));
  tooltip.rows.emplace_back("Start", timeline::FormatTime(run.range.start - trace.info.origin(), axis.range));
  tooltip.rows.emplace_back("Length", FormatDuration(run.range.length()));
  return tooltip;
}

}  // namespace stallscope::concurrency
