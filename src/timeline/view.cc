#include "timeline/view.h"

#include <cmath>

#include "timeline/axis.h"
#include "timeline/loads.h"
#include "timeline/opening.h"

namespace stallscope::timeline {
namespace {

constexpr Duration kShortestRange = 100;
constexpr size_t kMostUnfoldedCpus = 8;

}  // namespace

View::View(std::shared_ptr<const Timeline> timeline)
    : timeline_(std::move(timeline)), range_(Whole()), loads_(std::make_shared<Loads>(timeline_, range_)) {
  for (const Area& area : timeline_->areas) {
    if (IsOfCpus(area) && area.lanes.size() > kMostUnfoldedCpus) folded_.insert(&area);
  }
  ShowOpening();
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
  // Of what a window has beyond 1280 pixels, a little goes to longer names and fuller figures.
  const float spare = std::clamp(width_ - 1280, 0.0F, 640.0F);
  const float labels = std::floor(std::min(188 + spare / 10, width_ / 4));
  const float figures = width_ >= 900 ? std::floor(128 + spare / 12) : 0;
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
  if (followed_ != nullptr) RemovePath(*followed_);
  if (opening_)
    opening_ = std::make_shared<Opening>(Opening{.lanes = opening_->lanes, .spare = opening_->spare});
  if (chart_ && selected_ && selected_->place.area == &chart_->area) selected_.reset();
  if (chart_) folded_.erase(&chart_->area);
  chart_ = std::move(chart);
  ScrollTo(scroll_);
}

void View::Follow(std::shared_ptr<const PathArea> path) {
  if (followed_ != nullptr) RemovePath(*followed_);
  followed_ = paths_.emplace_back(std::move(path)).get();
}

void View::FollowPath(std::shared_ptr<const PathArea> path) {
  Follow(std::move(path));
  is_focused_ = true;
  revealed_.clear();
  ShowWithMargin(followed_->path.target.range);
  ScrollTo(0);
  RevealCulprit();
}

bool View::FollowsOpening() const {
  return followed_ != nullptr && opening_ && followed_ == opening_->path.get();
}

void View::LeavePath() {
  is_focused_ = false;
  if (followed_ != nullptr && !FollowsOpening()) RemovePath(*followed_);
  if (followed_ == nullptr && opening_ && opening_->path) Follow(opening_->path);
  ScrollTo(scroll_);
}

void View::RevealCulprit() {
  const PathArea* path = followed_;
  if (path == nullptr || path->route.culprit.empty()) return;
  const Track& culprit = path->route.culprit;
  const PathSegment& segment = path->path.segments[culprit.IdOf(culprit.Longest({0, culprit.size()}))];
  if (const std::optional<LaneKey> lane = path->route.LaneOf(trace(), segment)) RevealLane(*lane);
}

void View::RemovePath(const PathArea& path) {
  if (selected_ && selected_->place.path == &path) selected_.reset();
  if (&path == followed_) {
    followed_ = nullptr;
    is_focused_ = false;
  }
  folded_.erase(&path.area);
  std::erase_if(paths_, [&](const auto& other) { return other.get() == &path; });
  ScrollTo(scroll_);
}

void View::Select(const std::optional<Hit>& hit) {
  selected_ = hit && hit->item ? hit : std::nullopt;
  if (hit && !hit->item && hit->on_label && hit->place.lane != nullptr &&
      hit->place.lane->kind == LaneKind::kThread)
    selected_ = Hit{hit->place, Item::kThread, hit->place.lane->id, true};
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
