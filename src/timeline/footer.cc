#include "timeline/footer.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/words.h"
#include "timeline/opening.h"

namespace stallscope::timeline {
namespace {

constexpr float kGap = 12;

std::vector<FooterText> TextsOnThreads(const View& view) {
  using enum FooterText::Link;
  ThreadCount count;
  for (const Area& area : view.timeline().areas) {
    const ThreadCount own = view.CountThreads(area);
    count = {count.hidden + own.hidden, count.all + own.all};
  }
  const bool is_short = view.is_focused() || view.shows_opening();
  std::string text = count.all == 0 ? "" : "No thread is hidden.";
  if (count.hidden > 0) {
    text = fmt::format("{} of {} {} hidden{}.", FormatCount(count.hidden), Counted(count.all, "thread"),
                       count.hidden == 1 ? "is" : "are",
                       is_short ? "" : fmt::format(" at level {}", view.level()));
  }
  std::vector<FooterText> texts{{view.is_focused() ? "Only the path's lanes are shown. " + text : text}};
  if (count.hidden > 0 || view.is_focused()) texts.push_back({"Show all", kAllThreads});
  const bool has_own_path = view.followed_path() != nullptr &&
                            (view.opening() == nullptr || view.followed_path() != view.opening()->path.get());
  if (has_own_path && !view.is_focused()) texts.push_back({"Show only the path's lanes", kShortList});
  if (!has_own_path && !is_short && view.opening() != nullptr)
    texts.push_back({"Show only the threads that matter", kShortList});
  return texts;
}

}  // namespace

Tooltip TooltipOfMissing(const View& view) {
  Tooltip tip;
  for (const Area& area : view.timeline().areas) {
    for (const Lane& lane : area.lanes) {
      if (lane.kind == LaneKind::kNote) tip.rows.emplace_back(lane.label, lane.detail);
    }
  }
  if (!tip.rows.empty()) tip.title = "What this trace does not have";
  return tip;
}

std::vector<FooterText> FooterOf(const View& view, const FontMetrics& metrics) {
  std::vector<FooterText> texts = TextsOnThreads(view);
  float x = 8;
  for (FooterText& text : texts) {
    text.box = {x, 0, x + metrics.WidthOf(text.text, Font::kNormal) + 1, kFooterHeight};
    x = text.box.right + kGap;
  }
  std::string missing;
  for (const auto& [what, why] : TooltipOfMissing(view).rows) missing += what + ". ";
  if (missing.empty()) return texts;
  const std::string link = "Why?";
  const float right = view.width() - 8;
  const float middle = right - metrics.WidthOf(link, Font::kNormal) - 1;
  const float left = std::max(x, middle - metrics.WidthOf(missing, Font::kNormal) - 2);
  if (left >= middle) return texts;
  texts.push_back({missing, FooterText::Link::kNone, {left, 0, middle, kFooterHeight}});
  texts.push_back({link, FooterText::Link::kMissing, {middle, 0, right, kFooterHeight}});
  return texts;
}

DrawList PaintFooter(const View& view, const FontMetrics& metrics, bool with_links) {
  const Theme& theme = ThemeFor(view.options.dark);
  const Box all{0, 0, view.width(), kFooterHeight};
  DrawList list{all.right, all.bottom, {{all}}};
  Canvas canvas(list.layers.front(), metrics, view.scale());
  canvas.Add({all, theme.panel});
  canvas.HorizontalLine(0, all.right, canvas.hairline(), theme.line);
  std::vector<FooterText> texts = FooterOf(view, metrics);
  if (!with_links && texts.back().link == FooterText::Link::kMissing)
    texts[texts.size() - 2].box.left += texts.back().box.width();
  for (const FooterText& text : texts) {
    const bool is_link = text.link != FooterText::Link::kNone;
    if (!is_link || with_links)
      canvas.Label({text.box.left, all.middle()}, (with_links ? text.box.right : all.right) - text.box.left,
                   text.text, is_link ? theme.selection : theme.faint_text);
  }
  return list;
}

}  // namespace stallscope::timeline
