#include "timeline/flame_picture.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/basics/statistics.h"
#include "analysis/stacks/named_stacks.h"
#include "base/text.h"
#include "report/flame_text.h"
#include "timeline/call_style.h"

namespace stallscope::timeline {
namespace {

using stacks::Call;
using stacks::Flame;

class FlamePainter {
 public:
  FlamePainter(const Flame& flame, const FlameOptions& options, Canvas& canvas)
      : flame_(flame), options_(options), canvas_(canvas), theme_(ThemeFor(options.dark)) {}

  void PaintBars(const FlameLayout& layout) {
    canvas_.Add({canvas_.clip(), theme_.background});
    for (const FlameLayout::Bar& bar : layout.bars) {
      const Box box = BoxOf(bar);
      if (box.bottom > canvas_.clip().top && box.top < canvas_.clip().bottom) PaintBar(layout, bar, box);
    }
    for (const FlameLayout::Bar& bar : layout.bars) {
      const Box box = BoxOf(bar);
      if (!flame_.nodes[bar.node].is_cause || (box.width() < 6 && bar.node != flame_.cause)) continue;
      canvas_.Outline({box.left + 1, box.top + 1, std::max(box.left + 1, box.right - 1), box.bottom - 1},
                      theme_.text, 1.5F);
    }
  }

  // What does not fit of the legend is left out, from its end.
  void PaintCaption(const FlameLayout& layout) {
    constexpr float kMostForCaption = 420;
    const Box& box = canvas_.clip();
    const FontMetrics& metrics = canvas_.metrics();
    canvas_.Add({box, theme_.background});
    const std::string caption = CaptionOf(flame_);
    const bool has_own_line = box.height() > kFlameCaptionHeight;
    std::vector<Key> keys = KeysOf(layout);
    const auto width_of = [&](Key key) { return metrics.WidthOf(TextOf(key), Font::kSmall) + 24; };
    const float room =
        box.width() - 8 -
        (has_own_line ? 0 : 16 + std::min(kMostForCaption, metrics.WidthOf(caption, Font::kNormal)));
    float width = 0;
    for (const Key key : keys) width += width_of(key);
    for (; !keys.empty() && width > room; keys.pop_back()) width -= width_of(keys.back());
    float left = has_own_line ? 8 : box.right - width;
    const float y = has_own_line ? box.bottom - 10 : box.middle();
    canvas_.Label({8, kFlameCaptionHeight / 2}, (has_own_line ? box.right : left) - 16, caption, theme_.text);
    for (const Key key : keys) {
      const Box swatch{left, y - 5, left + 10, y + 5};
      if (key == Key::kGrown || key == Key::kGuess) PaintGrowth(swatch, key == Key::kGuess, true);
      if (key == Key::kUsual) canvas_.Add({swatch, UsualColor()});
      if (key == Key::kCause) canvas_.Outline({left + 1, y - 3, left + 10, y + 3}, theme_.text, 1.5F);
      canvas_.Label({left + 14, y}, box.width(), TextOf(key), theme_.faint_text, Font::kSmall);
      left += width_of(key);
    }
  }

 private:
  enum class Key : uint8_t { kGrown, kGuess, kUsual, kCause };

  static const char* TextOf(Key key) {
    return std::array{"more than usual", "few samples", "usual, or unclear",
                      "the cause"}[static_cast<size_t>(key)];
  }

  std::vector<Key> KeysOf(const FlameLayout& layout) const {
    const auto shows_guess = [&](const FlameLayout::Bar& bar) {
      return flame_.nodes[bar.node].is_guess && bar.box.width() >= 6;
    };
    std::vector<Key> keys;
    if (flame_.is_compared()) keys = {Key::kGrown, Key::kUsual};
    if (std::ranges::any_of(layout.bars, shows_guess)) keys.insert(keys.begin() + 1, Key::kGuess);
    if (flame_.cause != 0) keys.push_back(Key::kCause);
    return keys;
  }

  // Where the cause's bar is too narrow for its name, and its row has room. False if it does nothing.
  bool LabelBeside(const FlameLayout& layout, const FlameLayout::Bar& bar) {
    const std::string growth = GrowthText(flame_.nodes[bar.node]);
    const std::string text = ShortNameOf(flame_.CallAt(bar.node)) + (growth.empty() ? "" : "  " + growth);
    const float width = canvas_.metrics().WidthOf(text, Font::kBold) + 12;
    if (width <= bar.box.width()) return false;
    for (const bool is_left : {false, true}) {
      const float left = is_left ? bar.box.left - width : bar.box.right;
      const auto is_in_the_way = [&](const FlameLayout::Bar& other) {
        return other.box.top == bar.box.top && other.box.left < left + width - 1 &&
               other.box.right > left + 1;
      };
      if (left < 0 || left + width > options_.width || std::ranges::any_of(layout.bars, is_in_the_way))
        continue;
      canvas_.Label({is_left ? bar.box.left - 6 : left + 6, BoxOf(bar).middle()}, width, text, theme_.text,
                    Font::kBold, is_left);
      return true;
    }
    return false;
  }

  // On whole device pixels, with a gap to its neighbours where it can spare one.
  Box BoxOf(const FlameLayout::Bar& bar) const {
    const auto snap = [&](float at) { return std::round(at * options_.scale) / options_.scale; };
    return {snap(bar.box.left), snap(bar.box.top - options_.scroll),
            snap(bar.box.right - (bar.box.width() >= 3 ? 1.0F : 0)),
            snap(bar.box.bottom - 1 - options_.scroll)};
  }

  Color UsualColor() const { return Mix(theme_.line, theme_.faint_text, 0.14F); }
  Color GrowthColor(bool is_strong) const {
    return Mix(theme_.background, theme_.alert, (is_strong ? 0.52F : 0.3F) + (theme_.dark ? 0.1F : 0));
  }

  void PaintGrowth(Box box, bool is_guess, bool is_strong) {
    canvas_.Add({box, GrowthColor(is_strong)});
    if (is_guess) canvas_.Add({box, WithAlpha(theme_.background, 0.7F), Fill::kDiagonal});
  }

  bool IsInCause(uint32_t node) const {
    while (node != 0 && !flame_.nodes[node].is_cause) node = flame_.nodes[node].parent;
    return node != 0 || flame_.cause == 0;
  }

  // Where frames are compared, colour means growth and nothing else.
  Color ColorOf(uint32_t node) const {
    if (options_.matches && (*options_.matches)[flame_.nodes[node].call]) return theme_.selection;
    const Color color = flame_.is_compared() ? UsualColor() : HueOf(flame_.CallAt(node), theme_);
    // A parent comes before its children, so of the nodes in sight these are the callers.
    return Mix(color, theme_.background, options_.matches ? 0.72F : (node < options_.zoomed ? 0.6F : 0));
  }

  void PaintBar(const FlameLayout& layout, const FlameLayout::Bar& bar, Box box) {
    const Flame::Node& node = flame_.nodes[bar.node];
    const Color color = ColorOf(bar.node);
    canvas_.Add({box, color});
    if (node.growth > 0 && !options_.matches) {
      const auto width = static_cast<float>(std::min(1.0, Ratio(node.growth, node.time))) * box.width();
      PaintGrowth({box.left, box.top, std::min(box.right, box.left + std::round(width)), box.bottom},
                  node.is_guess, IsInCause(bar.node));
    }
    if (bar.node == options_.hovered) canvas_.Add({box, WithAlpha(theme_.text, 0.13F)});
    if (bar.node != 0 && bar.node == flame_.cause && LabelBeside(layout, bar)) return;
    LabelBar(bar, box, flame_.is_compared() && color != theme_.selection ? theme_.text : ReadableOn(color));
  }

  void LabelBar(const FlameLayout::Bar& bar, Box box, Color ink) {
    constexpr float kNarrowestWithText = 28;
    constexpr float kLeastForName = 56;
    if (box.width() < kNarrowestWithText) return;
    const Flame::Node& node = flame_.nodes[bar.node];
    const Call& call = flame_.CallAt(bar.node);
    const FontMetrics& metrics = canvas_.metrics();
    const Font font = node.is_cause ? Font::kBold : Font::kNormal;
    const std::string fold = bar.follows_fold ? "… " : "";
    const std::string growth = GrowthText(node);
    const float room = box.width() - 8;
    const float for_growth = growth.empty() ? 0 : metrics.WidthOf(growth, Font::kBold) + 4;
    // An amount that its caller shows too gives way to the name.
    const bool is_news = node.is_cause || node.growth < Scaled(flame_.nodes[node.parent].growth, 0.95);
    const float for_whole_name = metrics.WidthOf(fold + ShortNameOf(call), font) + 8;
    const bool has_growth =
        !growth.empty() &&
        room - for_growth >= (is_news ? std::min(for_whole_name, kLeastForName) : for_whole_name);
    const float name_room = room - (has_growth ? for_growth : 0);
    const std::string name = fold + NameToFit(call, metrics, font, name_room - metrics.WidthOf(fold, font));
    const float for_name = metrics.WidthOf(name, font) + 8;
    canvas_.Label({box.left + 4, box.middle()}, name_room, name, ink, font);
    if (has_growth)
      canvas_.Label({box.left + 4 + std::min(for_name, name_room + 4), box.middle()}, room, growth, ink,
                    Font::kBold);
    const bool has_module = call.kind == Call::Kind::kFunction && call.module != call.name;
    if (has_module && for_name + for_growth + 12 + metrics.WidthOf(call.module, Font::kSmall) < room)
      canvas_.Label({box.right - 4, box.middle()}, room, call.module, Mix(ink, ColorOf(bar.node), 0.3F),
                    Font::kSmall, true);
  }

  const Flame& flame_;
  const FlameOptions& options_;
  Canvas& canvas_;
  const Theme& theme_;
};

}  // namespace

DrawList PaintFlame(const Flame& flame, const FlameOptions& options, const FlameLayout& layout,
                    const FontMetrics& metrics) {
  DrawList list{options.width, options.folds ? std::min(options.height, layout.height + 4) : options.height};
  Canvas bars(list.layers.emplace_back(Layer{{0, layout.top, list.width, list.height}}), metrics,
              options.scale);
  FlamePainter(flame, options, bars).PaintBars(layout);
  if (layout.top == 0) return list;
  Canvas caption(list.layers.emplace_back(Layer{{0, 0, list.width, layout.top}}), metrics, options.scale);
  FlamePainter(flame, options, caption).PaintCaption(layout);
  return list;
}

Tooltip TooltipOf(const Flame& flame, uint32_t node, const FlameLayout& layout) {
  constexpr size_t kLongestTitle = 600;
  constexpr size_t kMostFolded = 8;
  const Flame::Node& own = flame.nodes[node];
  const Call& call = flame.CallAt(node);
  const auto with_share = [&](Duration time) {
    return fmt::format("{} ({:.1f}%)", FormatDuration(time), 100 * Ratio(time, flame.nodes.front().time));
  };
  const std::string label = call.Label();
  Tooltip tip{label.size() > kLongestTitle ? stacks::Shortened(label) : label};
  tip.rows.emplace_back("Time", with_share(own.time));
  if (flame.is_compared())
    tip.rows.emplace_back("Usually", own.usual == 0 ? "none" : FormatDuration(own.usual));
  if (own.growth > 0)
    tip.rows.emplace_back("Grew by", FormatDuration(own.growth) +
                                         (own.is_guess ? ", but there are too few samples to be sure" : ""));
  tip.rows.emplace_back("Self", with_share(own.self));
  if (own.count > 0) tip.rows.emplace_back(flame.counted, FormatCount(own.count));
  if (!call.file.empty()) tip.rows.emplace_back("Source", call.file);
  if (call.kind == Call::Kind::kUnnamed && call.name != kCutShortName)
    tip.rows.emplace_back("No name", call.module.empty() ? "It lies in no module; it may be generated code."
                                                         : "Options > Symbol Path says why.");
  size_t folded = 0;
  for (uint32_t caller = own.parent; caller != 0 && layout.Find(caller) == nullptr && folded < kMostFolded;
       caller = flame.nodes[caller].parent)
    tip.rows.emplace_back(folded++ == 0 ? "Called from" : "", ShortNameOf(flame.CallAt(caller)));
  return tip;
}

}  // namespace stallscope::timeline
