// The report's chart of frame times. It takes its colours from the page, and has at most one bar for each of
// its columns, however many frames there are.
#include <cmath>
#include <map>

#include "analysis/basics/statistics.h"
#include "analysis/spans/frame_name.h"
#include "report/html_page.h"
#include "report/summary_parts.h"
#include "report/words.h"

namespace stallscope::html {
namespace {

constexpr double kChartWidth = 1180;
constexpr double kScaleWidth = 66;  // On the right, for the lengths.
constexpr double kPlotWidth = kChartWidth - kScaleWidth;
constexpr double kColumnWidth = 2;
constexpr double kLeastReach = 8;  // Of a late bar, for the mouse.
constexpr double kTitleHeight = 20;
constexpr double kTicksHeight = 18;
constexpr size_t kMostStrips = 3;
// With a longest frame of so many typical ones, a linear scale would flatten all others.
constexpr Duration kMostOnLinearScale = 12;

class ChartWriter {
 public:
  ChartWriter(const Trace& trace, const Frames& frames, const Summary& summary, Page& page)
      : trace_(trace),
        frames_(frames),
        summary_(summary),
        page_(page),
        cards_(CardsOfFrames(summary, frames)) {}

  // `typical` is by stream, and empty for stalls.
  void Write(const std::vector<uint32_t>& streams, const std::vector<Duration>& typical) {
    const double strip_height = streams.size() == 1 ? 110 : 132 / static_cast<double>(streams.size());
    const double height = static_cast<double>(streams.size()) * (kTitleHeight + strip_height);
    page_.Add(
        R"(<figure><div class="wide"><svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {} {}">)",
        kChartWidth, height + kTicksHeight);
    double top = kTitleHeight;
    for (const uint32_t stream : streams) {
      WriteStrip(frames_.streams[stream], typical.empty() ? 0 : frames_.budget.value_or(typical[stream]), top,
                 strip_height);
      top += kTitleHeight + strip_height;
    }
    WriteTicks(height + kTicksHeight - 4);
    page_.Add("</svg></div><figcaption>Each bar is a {}{}.{}{}</figcaption></figure>",
              NounOf(frames_.streams[streams.front()].unit),
              summary_.cards.empty() ? "" : ", and a red one leads to its finding",
              typical.empty()
                  ? ""
                  : fmt::format(" The dashed line is the {}.", frames_.budget ? "budget" : "typical time"),
              has_log_scale_ ? " Heights are on a logarithmic scale, so that short ones show too." : "");
  }

 private:
  double XOf(Time ts) const {
    const TimeRange whole = trace_.info.range;
    return kPlotWidth * std::clamp(Ratio(ts - whole.start, whole.length()), 0.0, 1.0);
  }

  // Of those that start in one column, a late one before any other, and then the longest. The late come last.
  std::vector<uint32_t> ChooseBars(const FrameStream& stream) const {
    const auto weight = [&](uint32_t number) {
      return std::pair(frames_.all[number].is_late(), frames_.all[number].range.length());
    };
    std::map<int, uint32_t> columns;
    for (const uint32_t number : stream.frames) {
      const Frame& frame = frames_.all[number];
      if (!frame.is_whole()) continue;
      uint32_t& chosen =
          columns.try_emplace(static_cast<int>(XOf(frame.range.start) / kColumnWidth), number).first->second;
      if (weight(number) > weight(chosen)) chosen = number;
    }
    std::vector<uint32_t> bars;
    bars.reserve(columns.size());
    for (const auto& [column, number] : columns) bars.push_back(number);
    std::ranges::stable_partition(bars, [&](uint32_t number) { return !frames_.all[number].is_late(); });
    return bars;
  }

  void WriteStrip(const FrameStream& stream, Duration line, double top, double height) {
    const std::vector<uint32_t> bars = ChooseBars(stream);
    Duration ceiling = std::max<Duration>(1, Scaled(line, 1.5));
    for (const uint32_t number : bars) {
      if (frames_.all[number].is_judged()) ceiling = std::max(ceiling, frames_.all[number].range.length());
    }
    const bool has_log_scale = line > 0 && ceiling / kMostOnLinearScale > line;
    has_log_scale_ = has_log_scale_ || has_log_scale;
    const auto height_of = [&](Duration time) {
      const double share = has_log_scale ? std::log1p(Ratio(std::max<Duration>(time, 0), line)) /
                                               std::log1p(Ratio(ceiling, line))
                                         : Ratio(time, ceiling);
      return std::clamp(height * share, 1.0, height);
    };
    const bool are_stalls = stream.unit == Unit::kStall;
    page_.Add(
        R"(<text x="0" y="{:.1f}">{}</text><rect class="strip" x="0" y="{:.1f}" width="{}" height="{:.1f}"/>)",
        top - 5,
        Escaped(are_stalls ? ThreadLabel(trace_, frames_.all[stream.frames.front()].thread) : stream.name,
                kLongestName),
        top, kPlotWidth, height);
    for (const uint32_t number : bars)
      WriteBar(number, top, height, height_of(frames_.all[number].range.length()));
    const auto label = [&](double y, Duration time) {
      page_.Add(R"(<text x="{}" y="{:.1f}">{}</text>)", kPlotWidth + 6, y, FormatDuration(time));
    };
    label(top + 9, ceiling);
    if (line == 0) return;
    const double y = top + height - height_of(line);
    page_.Add(R"(<line x1="0" x2="{0}" y1="{1:.1f}" y2="{1:.1f}"/>)", kPlotWidth, y);
    label(std::clamp(y + 4, top + 22, top + height), line);
  }

  void WriteBar(uint32_t number, double top, double strip_height, double height) {
    const Frame& frame = frames_.all[number];
    const double left = XOf(frame.range.start);
    const double whole = XOf(frame.range.end) - left;
    const double width = std::max(kColumnWidth, whole > 2 * kColumnWidth ? whole - 1 : whole);
    const char* judged = frame.is_judged() ? "on-time" : "unjudged";
    const std::string bar =
        fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                    frame.is_late() ? "late" : judged, left, top + strip_height - height, width, height);
    const size_t card = cards_[number];
    if (card >= kMostFindings) return page_.Add("{}", bar);
    const double reach = std::max(width, kLeastReach);
    const bool is_stall = frames_.streams[frame.stream].unit == Unit::kStall;
    page_.Add(
        R"(<a href="#finding-{}"><title>{} took {}: {}</title>{}<rect class="reach" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/></a>)",
        card + 1,
        is_stall ? "The stall at " + SecondsInto(trace_, frame.range.start) + " s"
                 : Capitalised(FrameName(trace_, frames_, number)),
        FormatDuration(frame.range.length()), Escaped(summary_.cards[card].kind), bar,
        left - (reach - width) / 2, top, reach, strip_height);
  }

  void WriteTicks(double y) {
    constexpr double kMostTicks = 12;
    const TimeRange whole = trace_.info.range;
    const double least = std::max(1.0, static_cast<double>(whole.length()) / kMostTicks);
    const double power = std::pow(10, std::floor(std::log10(least)));
    const double factor = least <= 2 * power ? 2 : (least <= 5 * power ? 5 : 10);
    const Duration step = std::llround(power * factor);
    const Duration first = (trace_.info.skipped + step - 1) / step * step;
    for (Duration at = first; at - trace_.info.skipped < whole.length(); at += step) {
      page_.Add(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{:.10g} s</text>)",
                XOf(trace_.info.origin() + at), y, at == 0 ? "start" : "middle", Ratio(at, kSecond));
    }
  }

  const Trace& trace_;
  const Frames& frames_;
  const Summary& summary_;
  Page& page_;
  std::vector<size_t> cards_;
  bool has_log_scale_ = false;
};

// The headline's, and then those of the costliest findings.
std::vector<uint32_t> StreamsToChart(const Explanation& explanation) {
  const Frames& frames = explanation.frames;
  std::vector<uint32_t> streams;
  if (!explanation.command && !explanation.streams.empty()) streams.push_back(StreamOfTopic(explanation));
  for (const Finding& finding : explanation.findings) {
    const uint32_t stream = frames.all[explanation.WorstOf(finding).frame].stream;
    if (streams.size() < kMostStrips && std::ranges::count(streams, stream) == 0 &&
        frames.streams[stream].unit != Unit::kCommand)
      streams.push_back(stream);
  }
  return streams;
}

}  // namespace

void AddChart(const Trace& trace, const Explanation& explanation, const Summary& summary, Page& page) {
  const Explanation& charted =
      TopicOf(explanation) == Topic::kStalls ? explanation.stalls->explained : explanation;
  const std::vector<uint32_t> streams = StreamsToChart(charted);
  if (streams.empty()) return;
  std::vector<Duration> typical;
  typical.reserve(charted.streams.size());
  for (const StreamSummary& stream : charted.streams) typical.push_back(stream.typical);
  ChartWriter(trace, charted.frames, summary, page).Write(streams, typical);
}

}  // namespace stallscope::html
