// Which lanes a view shows: those of a level, of the opening, or of a path.
#include "timeline/chart_lanes.h"
#include "timeline/opening.h"
#include "timeline/view.h"

namespace stallscope::timeline {
namespace {

constexpr int kAsyncLevel = 2;

template <typename Member>
void Toggle(std::set<const Member*>& set, const Member& member) {
  if (set.erase(&member) == 0) set.insert(&member);
}

// The first stream's threads are in the short list, so its frames are too, even if only another has late
// ones.
bool OpensWith(const FrameChart& chart, size_t series, float height) {
  const auto unit_of = [&](size_t each) { return chart.frames.streams[chart.series[each].stream].unit; };
  return series == chart.main || (series == 0 && unit_of(0) == unit_of(chart.main)) ||
         (height >= kLowView && chart.series[series].has_late());
}

}  // namespace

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

void View::ApplyLevel(int level) {
  level_ = std::clamp(level, kLowestLevel, kHighestLevel);
  is_focused_ = false;
  shows_opening_ = false;
  revealed_.clear();
  spare_.clear();
  thread_shown_.assign(trace().threads.size(), false);
  for (const Area& area : timeline_->areas) {
    for (const Lane& lane : area.lanes) {
      if (lane.kind == Lane::Kind::kThread) thread_shown_[lane.id] = LevelOf(lane) <= level_;
    }
  }
}

void View::SetLevel(int level) {
  level_was_set_ = true;
  ApplyLevel(level);
  ScrollTo(scroll_);
}

void View::SetOpening(std::shared_ptr<const Opening> opening) {
  if (FollowsOpening()) RemovePath(*followed_);
  opening_ = std::move(opening);
  ranks_.clear();
  for (const LaneKey& lane : opening_->lanes) ranks_.try_emplace(lane, ranks_.size());
  if (followed_ == nullptr && opening_->path) Follow(opening_->path);
  if (level_was_set_ || shows_opening_) return ScrollTo(scroll_);
  // What the user did while the trace was being explained stands.
  const auto kept = std::tuple(is_focused_, revealed_, is_focused_ ? scroll_ : 0);
  ShowOpening();
  std::tie(is_focused_, revealed_, scroll_) = kept;
  ScrollTo(scroll_);
}

void View::ShowOpening() {
  level_was_set_ = false;
  scroll_ = 0;
  if (!opening_) return ApplyLevel(OpeningLevel());
  int covering = kAsyncLevel;
  int next = kHighestLevel;
  for (const Area& area : timeline_->areas) {
    for (const Lane& lane : area.lanes) {
      if (lane.kind != Lane::Kind::kThread) continue;
      if (ranks_.contains({lane.kind, lane.id})) {
        covering = std::max(covering, LevelOf(lane));
      } else {
        next = std::min(next, LevelOf(lane));
      }
    }
  }
  ApplyLevel(std::max(covering, next) - 1);
  shows_opening_ = true;
}

void View::ShowShortList() {
  ShowOpening();
  is_focused_ = followed_ != nullptr && !FollowsOpening();
  if (is_focused_) RevealCulprit();
}

bool View::IsOnFollowedPath(const Lane& lane) const {
  if (followed_ == nullptr) return false;
  if (lane.kind != Lane::Kind::kFrames)
    return std::ranges::count(followed_->route.lanes, LaneKey{lane.kind, lane.id}) > 0;
  return followed_->frame && chart_->series[lane.id].stream == followed_->frame->stream;
}

bool View::IsShown(const Lane& lane) const {
  using enum LaneKind;
  if (lane.kind == kNote) return false;  // The footer has them all in one line.
  if (lane.kind == kPath || revealed_.contains(&lane)) return true;
  // A command's one bar says nothing that its path does not.
  if (lane.kind == kFrames && followed_ != nullptr && followed_->command) return false;
  if (is_focused_) return IsOnFollowedPath(lane);
  if (lane.kind == kFrames && shows_opening_) return OpensWith(*chart_, lane.id, height_);
  if (lane.kind == kChart) return (shown_charts & BitOf(timeline_->charts[lane.id]->series().kind)) != 0;
  if (lane.kind != kThread && lane.kind != kAsync && lane.kind != kContext) return true;
  if (shows_opening_ && (ranks_.contains({lane.kind, lane.id}) || spare_.contains(&lane))) return true;
  if (lane.kind != kThread) return !shows_opening_ && (lane.kind == kContext || level_ >= kAsyncLevel);
  if (!shows_opening_ && thread_shown_[lane.id]) return true;
  return std::ranges::any_of(paths_, [&](const auto& path) {
    // A command's path has every stranger on it that once held one of its cores.
    if (path.get() == followed_ && FollowsOpening()) return false;
    if (path.get() == followed_ && shows_opening_) return IsOnFollowedPath(lane);
    return path->thread_colors.contains(static_cast<ThreadId>(lane.id));
  });
}

// The lowest comes first; SIZE_MAX for a lane that nothing sets apart.
size_t View::RankOf(const Lane& lane) const {
  const LaneKey key{lane.kind, lane.id};
  if (is_focused_) {
    const auto found = std::ranges::find(followed_->route.lanes, key);
    return found == followed_->route.lanes.end() ? SIZE_MAX : found - followed_->route.lanes.begin();
  }
  const auto found = ranks_.find(key);
  return found == ranks_.end() ? SIZE_MAX : found->second;
}

ThreadCount View::CountThreads(const Area& area) const {
  ThreadCount count;
  for (const Lane& lane : area.lanes) {
    if (lane.kind != Lane::Kind::kThread) continue;
    ++count.all;
    count.hidden += IsShown(lane) ? 0 : 1;
  }
  return count;
}

bool View::HasRevealed(const Area& area) const {
  return std::ranges::any_of(area.lanes, [&](const Lane& lane) { return revealed_.contains(&lane); });
}

void View::ToggleThreads(const Area& area) {
  const bool reveals = CountThreads(area).hidden > 0;
  for (const Lane& lane : area.lanes) {
    if (!reveals) revealed_.erase(&lane);
    if (reveals && lane.kind != Lane::Kind::kChart) revealed_.insert(&lane);
  }
  folded_.erase(&area);
  BringIntoView(area, nullptr);
}

void View::ToggleRows(const Lane& lane) {
  Toggle(expanded_, lane);
  ScrollTo(scroll_);
}

void View::ToggleFold(const Area& area) {
  const std::optional<Placed> pinned = Arrange().pinned;
  Toggle(folded_, area);
  if (pinned && pinned->area == &area) BringIntoView(area, nullptr);
  ScrollTo(scroll_);
}

std::vector<std::string> View::FoldedTitles() const {
  std::vector<std::string> titles;
  if (chart_ && IsFolded(chart_->area)) titles.push_back(chart_->area.title);
  for (const Area& area : timeline_->areas) {
    if (IsFolded(area)) titles.push_back(area.title);
  }
  return titles;
}

void View::SetFoldedTitles(const std::vector<std::string>& titles) {
  const std::set<std::string> wanted(titles.begin(), titles.end());
  folded_.clear();
  if (chart_ && wanted.contains(chart_->area.title)) folded_.insert(&chart_->area);
  for (const Area& area : timeline_->areas) {
    if (wanted.contains(area.title)) folded_.insert(&area);
  }
  ScrollTo(scroll_);
}

void View::BringIntoView(const Area& area, const Lane* lane) {
  const auto find = [&](const Layout& layout) {
    return std::ranges::find_if(layout.placed, [&](const Placed& place) {
      return place.area == &area && (lane == nullptr || place.lane == lane);
    });
  };
  if (lane != nullptr) folded_.erase(&area);
  Layout layout = Arrange();
  if (find(layout) == layout.placed.end() && (!level_was_set_ || is_focused_)) {
    for (const Lane& other : area.lanes) {
      if (lane == nullptr ? other.kind == Lane::Kind::kThread : &other == lane) revealed_.insert(&other);
    }
    layout = Arrange();
  }
  for (int level = level_; find(layout) == layout.placed.end(); ++level) {
    if (level > kHighestLevel) return;
    SetLevel(level);
    layout = Arrange();
  }
  const Placed& place = *find(layout);
  const bool is_under_heading = place.lane != nullptr && !place.is_headless;
  const float above = place.box.top - (is_under_heading ? kHeadingHeight : 0) - layout.scroll_top;
  const bool is_out_of_sight = place.scrolls && (above < 0 || place.box.bottom > height_);
  ScrollTo(scroll_ + (is_out_of_sight ? above : 0));
}

}  // namespace stallscope::timeline
