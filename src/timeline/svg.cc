#include "timeline/svg.h"

#include <fmt/core.h>

#include <set>

#include "report/words.h"

namespace stallscope::timeline {
namespace {

std::string PaintOf(const char* attribute, Color color) {
  const std::string opaque = fmt::format(R"({}="#{:06x}")", attribute, color & 0xFFFFFF);
  return color >> 24 == 0xFF ? opaque
                             : fmt::format(R"({} {}-opacity="{:.2f}")", opaque, attribute,
                                           static_cast<double>(color >> 24) / 255);
}

std::string PatternId(std::string_view prefix, Fill fill, Color color) {
  return fmt::format("{}p{}-{:08x}", prefix, static_cast<int>(fill), color);
}

std::string Geometry(const Box& box) {
  return fmt::format(R"(x="{:.5g}" y="{:.5g}" width="{:.5g}" height="{:.5g}")", box.left, box.top,
                     std::max(box.width(), 0.0F), std::max(box.height(), 0.0F));
}

void AppendLayer(const Layer& layer, std::string_view prefix, size_t number,
                 std::set<std::pair<Fill, Color>>& patterns, std::string& svg) {
  svg += fmt::format(
      "<clipPath id=\"{2}c{0}\"><rect {1}/></clipPath>\n<g clip-path=\"url(#{2}c{0})\">\n<g "
      "shape-rendering=\"crispEdges\">\n",
      number, Geometry(layer.clip), prefix);
  for (const Rect& rect : layer.rects) {
    if (rect.fill != Fill::kSolid) patterns.emplace(rect.fill, rect.color);
    svg += fmt::format("<rect {} {}/>\n", Geometry(rect.box),
                       rect.fill == Fill::kSolid
                           ? PaintOf("fill", rect.color)
                           : fmt::format("fill=\"url(#{})\"", PatternId(prefix, rect.fill, rect.color)));
  }
  svg += "</g>\n";
  for (const Polygon& polygon : layer.polygons) {
    svg += "<polygon points=\"";
    for (const Point point : polygon.points) svg += fmt::format("{:.5g},{:.5g} ", point.x, point.y);
    svg += fmt::format("\" {}/>\n", PaintOf("fill", polygon.color));
  }
  for (const Text& text : layer.texts) {
    const float size = PixelSizeOf(text.font);
    svg += fmt::format("<text x=\"{:.5g}\" y=\"{:.5g}\" font-size=\"{}\" {}{}{}>{}</text>\n", text.at.x,
                       text.at.y + size * 0.36F, size, PaintOf("fill", text.color),
                       text.font == Font::kBold ? " font-weight=\"600\"" : "",
                       text.align_right ? " text-anchor=\"end\"" : "", EscapeMarkup(text.text));
  }
  svg += "</g>\n";
}

}  // namespace

std::string ToSvg(const DrawList& list, std::string_view id_prefix) {
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"stallscope\" width=\"{0:g}\" height=\"{1:g}\" "
      "viewBox=\"0 0 {0:g} "
      "{1:g}\" "
      "font-family=\"Inter, 'Segoe UI', Helvetica, Arial, sans-serif\" style=\"font-variant-ligatures: "
      "none\">\n",
      list.width, list.height);
  std::set<std::pair<Fill, Color>> patterns;
  for (size_t number = 0; number < list.layers.size(); ++number)
    AppendLayer(list.layers[number], id_prefix, number, patterns, svg);
  for (const auto& [fill, color] : patterns) {
    svg += fmt::format(
        "<pattern id=\"{0}\" width=\"{1}\" height=\"{1}\" patternUnits=\"userSpaceOnUse\"><path d=\"M0 "
        "{1}L{1} 0{2}\" {3}/></pattern>\n",
        PatternId(id_prefix, fill, color), kHatchPeriod,
        fill == Fill::kCrossHatch ? fmt::format("M0 0L{0} {0}", kHatchPeriod) : "", PaintOf("stroke", color));
  }
  return svg + "</svg>\n";
}

}  // namespace stallscope::timeline
