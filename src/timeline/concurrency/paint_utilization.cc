#include <fmt/core.h>

#include "timeline/concurrency/paint.h"
#include "timeline/time_text.h"

namespace stallscope::concurrency {
namespace {

using timeline::Font;

constexpr float kBucketWidth = 2;
constexpr float kPadding = 12;

struct Layer {
  User user;
  const char* title;
};

// From the bottom up.
std::vector<Layer> LayersOf(Resource resource) {
  if (resource == Resource::kEngines)
    return {{User::kSubject, "This process"},
            {User::kOther, "Other or unknown"},
            {User::kIdle, "Unused"},
            {User::kUnknown, "Not recorded"}};
  return {{User::kSubject, "This process"},
          {User::kSystem, "System"},
          {User::kOther, "Other processes"},
          {User::kIdle, "Idle"},
          {User::kUnknown, "Not recorded"}};
}

std::vector<const Strip*> StripsOf(const Activity& activity, Resource resource) {
  std::vector<const Strip*> strips;
  if (resource == Resource::kCores) {
    for (const Strip& core : activity.cores) strips.push_back(&core);
  } else {
    for (const Device& engine : activity.engines) strips.push_back(&engine.users);
  }
  return strips;
}

Strip::Totals TotalsOf(const Activity& activity, Resource resource, TimeRange range) {
  return resource == Resource::kCores ? activity.CoresWithin(range) : activity.EnginesWithin(range);
}

timeline::Columns BucketsOf(const timeline::Axis& axis) {
  const auto fit = static_cast<Duration>(axis.width() / kBucketWidth);
  return {axis.range, static_cast<int>(std::max<Duration>(1, std::min(fit, axis.range.length())))};
}

double Average(Duration time, TimeRange range) {
  return static_cast<double>(time) / static_cast<double>(std::max<Duration>(1, range.length()));
}

void PaintBuckets(const std::vector<const Strip*>& strips, const std::vector<Layer>& layers,
                  const timeline::Axis& axis, timeline::Box box, const timeline::Theme& theme,
                  timeline::Canvas& canvas) {
  const timeline::Columns buckets = BucketsOf(axis);
  std::vector<Strip::Totals> totals(buckets.count);
  for (const Strip* strip : strips) {
    Strip::Reader reader(*strip, axis.range.start);
    for (int bucket = 0; bucket < buckets.count; ++bucket)
      totals[bucket] += reader.Take(buckets.StartOf(bucket + 1));
  }
  const float unit = box.height() / static_cast<float>(strips.size());
  const float step = box.width() / static_cast<float>(buckets.count);
  for (int bucket = 0; bucket < buckets.count; ++bucket) {
    const TimeRange range{buckets.StartOf(bucket), buckets.StartOf(bucket + 1)};
    const float left = box.left + step * static_cast<float>(bucket);
    float bottom = box.bottom;
    Duration below = 0;
    for (const Layer& layer : layers) {
      const Duration time = totals[bucket][layer.user];
      below += time;
      if (time == 0) continue;
      float top = std::max(box.top, box.bottom - unit * static_cast<float>(Average(below, range)));
      if (layer.user == User::kSubject) top = std::min(top, bottom - 1);
      if (bottom - top < canvas.hairline() / 2) continue;
      canvas.Add({{left, top, left + step, bottom}, ColorOf(layer.user, theme)});
      bottom = top;
    }
  }
}

void PaintScale(size_t count, timeline::Box box, const timeline::Theme& theme, timeline::Canvas& canvas) {
  const float unit = box.height() / static_cast<float>(count);
  size_t step = 1;
  while (step < count && unit * static_cast<float>(step) < 22) step *= 2;
  for (size_t level = 0; level <= count; level += step) {
    const float y = box.bottom - unit * static_cast<float>(level);
    canvas.HorizontalLine(box.left, box.right, y + canvas.hairline(),
                          timeline::WithAlpha(theme.faint_text, 0.22F));
    canvas.Label({box.left - 7, y}, 40, std::to_string(level), theme.faint_text, Font::kSmall, true);
  }
}

}  // namespace

void PaintUtilization(const Activity& activity, Resource resource, const timeline::Axis& axis,
                      const timeline::Theme& theme, timeline::Canvas& canvas) {
  const timeline::Box whole = canvas.clip();
  const bool is_cpu = resource == Resource::kCores;
  PaintMargins(axis, theme, canvas);
  canvas.Label({10, 18}, axis.left - 40, is_cpu ? "CPU Utilization" : "GPU Activity", theme.text,
               Font::kBold);
  canvas.Label({10, 36}, axis.left - 40, is_cpu ? "logical cores in use" : "engines at work",
               theme.faint_text);
  const std::vector<const Strip*> strips = StripsOf(activity, resource);
  if (strips.empty()) return;
  const std::vector<Layer> layers = LayersOf(resource);
  const timeline::Box box{axis.left, kPadding, axis.right, std::max(kPadding + 1, whole.bottom - kPadding)};
  PaintBuckets(strips, layers, axis, box, theme, canvas);
  PaintScale(strips.size(), box, theme, canvas);

  const Strip::Totals totals = TotalsOf(activity, resource, axis.range);
  float y = 18;
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    if (layer->user == User::kUnknown && totals[layer->user] == 0) continue;
    const timeline::Box swatch{axis.right + 12, y - 5, axis.right + 22, y + 5};
    canvas.Outline(swatch, theme.line, 1);
    canvas.Add({swatch, ColorOf(layer->user, theme)});
    canvas.Label({axis.right + 30, y}, whole.right - axis.right - 76, layer->title, theme.text);
    canvas.Label({whole.right - 8, y}, 48, fmt::format("{:.2f}", Average(totals[layer->user], axis.range)),
                 theme.faint_text, Font::kNormal, true);
    y += 20;
  }
}

timeline::Tooltip UtilizationTooltip(const Activity& activity, Resource resource, const timeline::Axis& axis,
                                     float x) {
  if (x < axis.left || StripsOf(activity, resource).empty()) return {};
  const timeline::Columns buckets = BucketsOf(axis);
  const int bucket = std::min(static_cast<int>(buckets.Of(axis.TimeAt(x))), buckets.count - 1);
  const TimeRange range =
      x > axis.right ? axis.range : TimeRange{buckets.StartOf(bucket), buckets.StartOf(bucket + 1)};
  timeline::Tooltip tooltip{
      resource == Resource::kCores ? "Logical cores, on average" : "GPU engines, on average",
      {{"From", timeline::FormatTime(range.start - activity.trace->info.origin(), axis.range)},
       {"Over", FormatDuration(range.length())}}};
  const Strip::Totals totals = TotalsOf(activity, resource, range);
  for (const Layer& layer : LayersOf(resource)) {
    if (layer.user != User::kUnknown || totals[layer.user] > 0)
      tooltip.rows.emplace_back(layer.title, fmt::format("{:.2f}", Average(totals[layer.user], range)));
  }
  return tooltip;
}

}  // namespace stallscope::concurrency
