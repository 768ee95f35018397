#include "timeline/frame_chart.h"

#include <fmt/core.h>

#include "analysis/spans/typical_time.h"
#include "base/text.h"
#include "report/words.h"

namespace stallscope::timeline {
namespace {

constexpr size_t kMostLanes = 4;
constexpr size_t kFewestFrames = 10;  // For a stream other than the first, unless one of them is late.

void ChooseScale(const Frames& frames, FrameChart::Series& series) {
  Duration longest = 1;
  Duration longest_on_time = 0;
  for (const uint32_t number : frames.streams[series.stream].frames) {
    const Frame& frame = frames.all[number];
    if (frame.status == Frame::Status::kOnTime)
      longest_on_time = std::max(longest_on_time, frame.range.length());
    if (frame.status != Frame::Status::kDropped) longest = std::max(longest, frame.range.length());
  }
  const Duration usual = TypicalTimeOf(frames, frames.streams[series.stream]);
  series.line = frames.budget.value_or(usual);
  const Duration unit = std::min(std::max(series.line, usual), kMaxTime / 4);
  // A late frame must stand higher than those on time, however uneven they are.
  const Duration highest = std::max(4 * unit, longest_on_time + longest_on_time / 2);
  series.ceiling = unit == 0 ? longest : std::clamp(longest, unit + unit / 2, highest);
}

void AddBand(const Frames& frames, Frame::Status status, FrameChart::Series& series, Lane& lane) {
  std::vector<std::pair<TimeRange, uint32_t>> chosen;
  for (const uint32_t number : frames.streams[series.stream].frames) {
    if (frames.all[number].status == status) chosen.emplace_back(frames.all[number].range, number);
  }
  Track slots;
  Track& lengths = series.lengths[static_cast<size_t>(status)];
  Time total = 0;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const auto [range, number] = chosen[i];
    const Time next = i + 1 < chosen.size() ? chosen[i + 1].first.start : range.end;
    // A dropped frame had no time on the screen.
    slots.Add({range.start, status == Frame::Status::kDropped ? range.start : std::min(range.end, next)},
              number);
    const Duration length = std::clamp<Duration>(range.length(), 0, kMaxTime / std::ssize(chosen));
    lengths.Add({total, total + length}, number);
    total += length;
  }
  lengths.Finish();
  lane.Add(Item::kFrame, static_cast<size_t>(status), std::move(slots));
}

bool Matters(const Frames& frames, const FrameStream& stream) {
  return stream.frames.size() >= kFewestFrames ||
         std::ranges::any_of(stream.frames, [&](uint32_t number) { return frames.all[number].is_late(); });
}

}  // namespace

std::shared_ptr<const FrameChart> BuildFrameChart(Frames frames) {
  auto chart = std::make_shared<FrameChart>();
  chart->area = {"", Tint::kFrames, true};
  for (uint32_t stream = 0; stream < frames.streams.size() && chart->series.size() < kMostLanes; ++stream) {
    if (stream > 0 && !Matters(frames, frames.streams[stream])) continue;
    Lane lane{Lane::Kind::kFrames, static_cast<uint32_t>(chart->series.size()), frames.streams[stream].name};
    FrameChart::Series& series = chart->series.emplace_back(FrameChart::Series{stream});
    ChooseScale(frames, series);
    if (series.line > 0)
      lane.detail = fmt::format("{} {}", frames.budget ? "budget" : "typical", FormatDuration(series.line));
    for (const Frame::Status status :
         {Frame::Status::kIdle, Frame::Status::kStartUp, Frame::Status::kShutdown, Frame::Status::kPartial,
          Frame::Status::kOnTime, Frame::Status::kLate, Frame::Status::kDropped})
      AddBand(frames, status, series, lane);
    chart->area.lanes.push_back(std::move(lane));
  }
  const auto late = std::ranges::find_if(chart->series, [&](const FrameChart::Series& series) {
    return series.has_late() && frames.streams[series.stream].is_target == frames.streams.front().is_target;
  });
  if (late != chart->series.end()) chart->main = late - chart->series.begin();
  const Unit unit =
      chart->series.empty() ? Unit::kFrame : frames.streams[chart->series[chart->main].stream].unit;
  chart->area.title = Capitalised(std::string(NounOf(unit))) + "s";
  // How many of the lanes are shown is the view's choice.
  if (chart->series.size() < frames.streams.size())
    chart->area.title += fmt::format(" (the trace has {} streams)", FormatCount(frames.streams.size()));
  chart->frames = std::move(frames);
  return chart;
}

std::optional<uint32_t> FrameChart::Find(const Lane& lane, Time ts, Duration pixel) const {
  constexpr Duration kReach = 4;
  pixel = std::clamp<Duration>(pixel, 1, kMaxTime / (4 * kReach));
  for (auto band = lane.bands.rbegin(); band != lane.bands.rend(); ++band) {
    const auto status = static_cast<Frame::Status>(band->row);
    const Duration reach =
        status == Frame::Status::kLate || status == Frame::Status::kDropped ? kReach * pixel : pixel;
    const Track::Span near = band->track.Within({ts - reach, ts + reach});
    if (near.count() == 0) continue;
    const size_t longest = series[lane.id].Longest(*band, near);
    if (band->track.RangeOf(longest).length() < 2 * kReach * pixel) return band->track.IdOf(longest);
    // Bars this wide are easy to point at.
    if (const std::optional<size_t> exact = band->track.Find(ts, 0)) return band->track.IdOf(*exact);
  }
  return std::nullopt;
}

std::vector<std::string> ListFrameNames(const Trace& trace) {
  constexpr size_t kMostNames = 200;
  struct Total {
    Duration time = 0;
    size_t count = 0;
    StringId name{};
  };
  std::vector<Total> totals;
  const auto add = [&](StringId name, Duration time) {
    if (Index(name) >= totals.size()) totals.resize(Index(name) + 1);
    Total& total = totals[Index(name)];
    total = {CappedSum(total.time, time), total.count + 1, name};
  };
  for (const Zone& zone : trace.zones.all) add(zone.name, zone.range.length());
  for (const Mark& mark : trace.marks) add(mark.name, 0);
  std::erase_if(totals, [](const Total& total) { return total.count < 2 || total.name == StringId::kEmpty; });
  std::ranges::stable_sort(totals, std::greater(),
                           [](const Total& total) { return std::pair(total.time, total.count); });
  std::vector<std::string> names(std::min(totals.size(), kMostNames));
  for (size_t i = 0; i < names.size(); ++i) names[i] = trace.strings[totals[i].name];
  return names;
}

}  // namespace stallscope::timeline
