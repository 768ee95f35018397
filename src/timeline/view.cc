#include "timeline/view.h"

#include <cmath>

#include "timeline/axis.h"
#include "timeline/chart_lanes.h"

namespace stallscope::timeline {
namespace {

constexpr Duration kShortestRange = 100;
constexpr int kAsyncLevel = 2;

}  // namespace

View::View(std::shared_ptr<const Timeline> timeline) : timeline_(std::move(timeline)), range_(Whole()) {
  SetLevel(OpeningLevel());
}

TimeRange View::Whole() const {
  const TimeRange whole = trace().info.range;
  return {whole.start, std::max(whole.end, whole.start + kShortestRange)};
}

void View::Resize(float width, float height, float scale) {
  width_ = width;
  height_ = height;
  scale_ = scale;
  ScrollTo(scroll_);
}

Box View::plot() const {
  const float labels = std::min(220.0F, std::floor(width_ / 4));
  const float figures = width_ >= 900 ? 196 : 0;
  return {labels, kRulerHeight, std::max(labels + 1, width_ - figures), height_};
}

float View::XOf(Time ts) const { return AxisOf(*this).XOf(ts); }
Time View::TimeAt(float x) const { return AxisOf(*this).TimeAt(x); }

void View::SelectBetween(Time one, Time other) {
  selected_range = TimeRange{std::min(one, other), std::max(one, other)};
  if (selected_range->empty()) selected_range.reset();
}

std::optional<TimeRange> View::SelectedSpan() const {
  if (selected_range || !highlight || highlight->ranges.empty()) return selected_range;
  return TimeRange{highlight->ranges.front().start, highlight->ranges.back().end};
}

void View::Show(TimeRange range) {
  const TimeRange whole = Whole();
  const Duration length = std::clamp(range.length(), kShortestRange, whole.length());
  const Time start = std::clamp(range.start, whole.start, whole.end - length);
  range_ = {start, start + length};
  if (options.fit_heights) ScrollTo(scroll_);
}

void View::ShowWithMargin(TimeRange range) {
  Show({range.start - range.length() / 16, range.end + range.length() / 16});
}

void View::Zoom(double factor, Time fixed) {
  const auto old_length = static_cast<double>(range_.length());
  const double length = std::clamp(old_length / factor, static_cast<double>(kShortestRange),
                                   static_cast<double>(Whole().length()));
  const Time start = fixed - std::llround(static_cast<double>(fixed - range_.start) * length / old_length);
  Show({start, start + std::llround(length)});
}

void View::Pan(double share_of_range) {
  const Duration shift =
      std::llround(std::clamp(share_of_range, -1.0, 1.0) * static_cast<double>(range_.length()));
  CenterOn(std::clamp(range_.start + range_.length() / 2 + shift, Whole().start, Whole().end));
}

void View::CenterOn(Time ts) {
  const Time start = ts - range_.length() / 2;
  Show({start, start + range_.length()});
}

void View::ScrollTo(float position) {
  const Layout layout = Arrange();
  scroll_ = std::round(
      std::clamp(position, 0.0F, std::max(0.0F, layout.scroll_height - (height_ - layout.scroll_top))));
}

// GPUView's levels, where zones count as profiled calls. A sample or a mark proves run time too.
int View::LevelOf(const Lane& thread) const {
  size_t zones = 0;
  bool ran = false;
  for (const Band& band : thread.bands) {
    const size_t count = band.track.Within(range_).count();
    zones += band.item == Item::kZone || band.item == Item::kCall ? count : 0;
    ran = ran || count > 0;
  }
  if (zones >= 100) return 2;
  if (thread.TrackOf(Item::kRun).BusyWithin(range_) >= range_.length() / 10) return 3;
  if (zones > 0) return 4;
  return ran ? 5 : 6;
}

void View::SetLevel(int level) {
  level_ = std::clamp(level, kLowestLevel, kHighestLevel);
  is_focused_ = false;
  thread_shown_.assign(trace().threads.size(), false);
  for (const Area& area : timeline_->areas) {
    for (const Lane& lane : area.lanes) {
      if (lane.kind == Lane::Kind::kThread) thread_shown_[lane.id] = LevelOf(lane) <= level_;
    }
  }
  ScrollTo(scroll_);
}

int View::OpeningLevel() const {
  constexpr size_t kBusiest = 3;
  const bool has_runs = trace().FindMissing(Data::kSwitches) == nullptr;
  std::vector<std::pair<Duration, int>> threads;
  for (const Area& area : timeline_->areas) {
    for (const Lane& lane : area.lanes) {
      if (lane.kind != Lane::Kind::kThread) continue;
      Duration weight = lane.TrackOf(Item::kRun).BusyWithin(range_);
      for (const Band& band : lane.bands)
        weight += has_runs ? 0 : static_cast<Duration>(band.track.Within(range_).count());
      if (weight > 0) threads.emplace_back(weight, LevelOf(lane));
    }
  }
  std::ranges::sort(threads, std::greater());
  int level = trace().async_zones.empty() ? kLowestLevel : kAsyncLevel;
  for (size_t i = 0; i < std::min(threads.size(), kBusiest) && threads[i].first >= threads[0].first / 4;
       ++i) {
    level = std::max(level, threads[i].second);
  }
  return level;
}

bool View::IsShown(const Lane& lane) const {
  if (is_focused_ && lane.kind != Lane::Kind::kPath) {
    const PathArea& path = *frame_path();
    if (lane.kind != Lane::Kind::kFrames)
      return std::ranges::count(path.route.lanes, LaneKey{lane.kind, lane.id}) > 0;
    return chart_->series[lane.id].stream == chart_->frames.all[path.path.target.frame.value_or(0)].stream;
  }
  if (lane.kind == Lane::Kind::kChart)
    return (shown_charts & BitOf(timeline_->charts[lane.id]->series().kind)) != 0;
  if (lane.kind == Lane::Kind::kAsync) return level_ >= kAsyncLevel;
  if (lane.kind != Lane::Kind::kThread || thread_shown_[lane.id]) return true;
  return std::ranges::any_of(
      paths_, [&](const auto& path) { return path->thread_colors.contains(static_cast<ThreadId>(lane.id)); });
}

void View::ToggleFold(const Area& area) {
  if (folded_.erase(&area) == 0) folded_.insert(&area);
  ScrollTo(scroll_);
}

void View::BringIntoView(const Area& area, const Lane* lane) {
  const auto find = [&](const Layout& layout) {
    return std::ranges::find_if(
        layout.placed, [&](const Placed& place) { return place.area == &area && place.lane == lane; });
  };
  if (lane != nullptr) folded_.erase(&area);
  Layout layout = Arrange();
  for (int level = level_; find(layout) == layout.placed.end(); ++level) {
    if (level > kHighestLevel) return;
    SetLevel(level);
    layout = Arrange();
  }
  const Placed& place = *find(layout);
  if (!place.scrolls) return;
  const float above = place.box.top - (lane == nullptr ? 0 : kHeadingHeight) - layout.scroll_top;
  const float below = place.box.bottom - height_;
  if (above < 0 || below > 0) ScrollTo(scroll_ + above);
}

void View::AddPath(std::shared_ptr<const PathArea> path) {
  const PathTarget target = path->path.target;
  const auto same =
      std::ranges::find_if(paths_, [&](const auto& other) { return other->path.target == target; });
  if (same != paths_.end()) RemovePath(**same);
  is_focused_ = false;
  paths_.push_back(std::move(path));
  Reveal({target.thread});
}

void View::SetChart(std::shared_ptr<const FrameChart> chart) {
  if (const PathArea* path = frame_path()) RemovePath(*path);
  if (chart_ && selected_ && selected_->place.area == &chart_->area) selected_.reset();
  if (chart_) folded_.erase(&chart_->area);
  chart_ = std::move(chart);
  ScrollTo(scroll_);
}

void View::ShowFrame(std::shared_ptr<const PathArea> path) {
  if (const PathArea* old = frame_path()) RemovePath(*old);
  const PathArea& shown = *paths_.emplace_back(std::move(path));
  is_focused_ = true;
  ShowWithMargin(shown.path.target.range);
  ScrollTo(0);
  RevealCulprit();
}

void View::RevealCulprit() {
  const PathArea* path = frame_path();
  if (path == nullptr || path->route.culprit.empty()) return;
  const Track& culprit = path->route.culprit;
  const PathSegment& segment = path->path.segments[culprit.IdOf(culprit.Longest({0, culprit.size()}))];
  if (const std::optional<LaneKey> lane = LaneOf(trace(), segment)) RevealLane(*lane);
}

const PathArea* View::frame_path() const {
  const auto found =
      std::ranges::find_if(paths_, [](const auto& path) { return path->path.target.frame.has_value(); });
  return found == paths_.end() ? nullptr : found->get();
}

void View::RemovePath(const PathArea& path) {
  if (selected_ && selected_->place.path == &path) selected_.reset();
  if (&path == frame_path()) is_focused_ = false;
  folded_.erase(&path.area);
  std::erase_if(paths_, [&](const auto& other) { return other.get() == &path; });
  ScrollTo(scroll_);
}

void View::Select(const std::optional<Hit>& hit) {
  selected_ = hit && hit->item ? hit : std::nullopt;
  if (!selected_ || selected_->item != Item::kLink) return;
  const PathLink& link = selected_->place.path->path.links[selected_->id];
  Reveal({link.from, link.to});
}

// If not all fit, the last wins.
void View::Reveal(std::initializer_list<ThreadId> threads) {
  for (const ThreadId thread : threads) RevealLane({LaneKind::kThread, Index(thread)});
}

// Scrolls no further than it must.
void View::RevealLane(LaneKey key) {
  const Layout layout = Arrange();
  const Placed* lane = layout.Find(key);
  if (lane == nullptr || !lane->scrolls) return;
  const float above = lane->box.top - kHeadingHeight - layout.scroll_top;
  ScrollTo(scroll_ + std::min(above, std::max(0.0F, lane->box.bottom - height_)));
}

}  // namespace stallscope::timeline
