// What a user sees of a timeline and can do to it: the range, the display level, the selection, and where
// each lane is. The viewer passes input here and paints what paint.h makes of it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "timeline/frame_chart.h"
#include "timeline/stack_rows.h"

namespace stallscope::timeline {

inline constexpr int kLowestLevel = 1;
inline constexpr int kHighestLevel = 6;
inline constexpr float kRulerHeight = 22;
inline constexpr float kHeadingHeight = 18;

// Under this height, as in a window of 720 pixels, the static area gives up more for the threads.
inline constexpr float kLowView = 400;

class Loads;
struct Opening;

// A lane, or with no lane an area's heading.
struct Placed {
  const Area* area = nullptr;
  const Lane* lane = nullptr;
  const PathArea* path = nullptr;
  Box box;
  size_t rows = 0;  // Of packets or zones.
  bool scrolls = false;
  size_t thin_rows = 0;       // The deepest of a thread's rows, which are too low for labels.
  bool hides_stacks = false;  // They would push a thread of the short list out of sight.
  bool is_headless = false;   // Its area has no heading, so its label names the area too.

  Box BoxOf(const Band& band) const;
};

struct Layout {
  std::vector<Placed> placed;  // Top to bottom, those scrolled out of sight included.
  float scroll_top = 0;        // Where the fixed part ends.
  float scroll_height = 0;     // Of all that scrolls.
  // A heading that has scrolled away stays over its lanes, until the next area pushes it out.
  std::optional<Placed> pinned;

  const Placed* Find(LaneKey key) const;
  const Placed* FindThread(ThreadId thread) const { return Find({LaneKind::kThread, Index(thread)}); }
};

struct Hit {
  enum class Button : uint8_t { kNone, kThreadsOfArea, kRowsOfLane };

  Placed place;
  std::optional<Item> item;  // Nothing: the lane's background.
  uint32_t id = 0;
  bool on_label = false;
  Time ts = kNoTime;  // Under the mouse.
  Button button = Button::kNone;
};

struct ThreadCount {
  size_t hidden = 0;
  size_t all = 0;
};

// Of an Item::kWait: from the end of the run before to the start of the run after, or to the thread's end.
TimeRange RangeOfWait(const Trace& trace, ThreadId thread, size_t number);

// What was chosen in a table or a legend. Every picture marks its times, and may bring out its tasks.
struct Highlight {
  std::vector<TimeRange> ranges;     // Sorted, disjoint and not empty.
  std::vector<ProcessId> processes;  // Both sorted.
  std::vector<ThreadId> threads;
};

// An event of the Event Listing, as a line down the timeline.
struct EventLine {
  enum class Kind : uint8_t { kWarning, kError, kMarked, kMarkedAndSelected, kSelected };
  Time ts;
  ThreadId thread;
  Kind kind;
};

// The choices that do not depend on the trace.
struct Options {
  bool dark = false;
  bool fit_heights = false;  // Leave out the rows that have nothing in view.
  bool event_arrows = true;
};

class View {
 public:
  explicit View(std::shared_ptr<const Timeline> timeline);

  const Timeline& timeline() const { return *timeline_; }
  const Trace& trace() const { return *timeline_->trace; }

  void Resize(float width, float height, float scale = 1);
  float width() const { return width_; }
  float height() const { return height_; }
  float scale() const { return scale_; }  // Device pixels to a logical one.
  // Between the labels and the figures.
  Box plot() const;
  float XOf(Time ts) const;
  Time TimeAt(float x) const;

  TimeRange Whole() const;
  const Loads& loads() const { return *loads_; }

  // Each keeps the range inside the trace.
  TimeRange range() const { return range_; }
  void Show(TimeRange range);
  void ShowAll() { Show(Whole()); }
  void ShowWithMargin(TimeRange range);
  void Zoom(double factor, Time fixed);
  void Zoom(double factor) { Zoom(factor, range_.start + range_.length() / 2); }
  void Pan(double share_of_range);
  void CenterOn(Time ts);
  void ShowSelection() { Show(SelectedSpan().value_or(range_)); }

  void SelectBetween(Time one, Time other);
  // The selected range, or else all that is highlighted.
  std::optional<TimeRange> SelectedSpan() const;

  float scroll() const { return scroll_; }
  void ScrollTo(float position);

  // Which threads a level shows depends on the range, but is worked out only here, so that zooming
  // never moves the lanes. While a short list is shown, the next level is the first to add to it.
  int level() const { return level_; }
  void SetLevel(int level);
  // The lowest that shows the busiest threads in view.
  int OpeningLevel() const;

  // Puts its processes first at every level. Unless a level has been set, it also shows only its lanes.
  void SetOpening(std::shared_ptr<const Opening> opening);
  const Opening* opening() const { return opening_.get(); }  // Null until one is set.
  // Goes back to its lanes, or without one to the OpeningLevel.
  void ShowOpening();
  bool shows_opening() const { return shows_opening_; }
  // Adds as many of its spare threads as fit in the height that would stay blank. Once the user has picked or
  // unfolded anything, the lanes stay as they are.
  void FillBlankRoom();

  ThreadCount CountThreads(const Area& area) const;
  // Shows all of one process's threads, or takes that back.
  void ToggleThreads(const Area& area);
  bool HasRevealed(const Area& area) const;
  // In a short list, a thread's deep rows are thin and its stacks may be left out, until it is expanded.
  bool IsExpanded(const Lane& lane) const { return expanded_.contains(&lane); }
  void ToggleRows(const Lane& lane);

  bool IsFolded(const Area& area) const { return folded_.contains(&area); }
  void ToggleFold(const Area& area);
  // For a saved view.
  std::vector<std::string> FoldedTitles() const;
  void SetFoldedTitles(const std::vector<std::string>& titles);
  // Unfolds and scrolls as far as it takes to show a lane, or with none the area's heading. A level that was
  // set is raised; any other list just gains the lane.
  void BringIntoView(const Area& area, const Lane* lane);

  // A path's threads are shown at every level.
  void AddPath(std::shared_ptr<const PathArea> path);
  void RemovePath(const PathArea& path);
  const std::vector<std::shared_ptr<const PathArea>>& paths() const { return paths_; }

  // Null until one is set. Setting one drops the path of a frame, whose number may now be another's.
  const std::shared_ptr<const FrameChart>& chart() const { return chart_; }
  void SetChart(std::shared_ptr<const FrameChart> chart);

  // Goes to the path of a frame, a stall or a command, which replaces the one followed before. Until a level
  // is set or the path is removed, only the lanes that it runs through are shown, with arrows between them.
  void FollowPath(std::shared_ptr<const PathArea> path);
  const PathArea* followed_path() const { return followed_; }  // Null if there is none.
  // Removes it, unless it is the opening's own.
  void LeavePath();
  // Goes back to its lanes, or where it is the opening's own or there is none, to the opening's.
  void ShowShortList();
  // Scrolls to the lane of what made it late.
  void RevealCulprit();
  bool is_focused() const { return is_focused_; }

  Layout Arrange() const;
  std::optional<Hit> HitTest(Point point) const;

  // Selecting a link scrolls to its threads.
  void Select(const std::optional<Hit>& hit);
  const std::optional<Hit>& selected() const { return selected_; }

  Options options;
  std::optional<TimeRange> selected_range;
  std::shared_ptr<const Highlight> highlight;
  std::vector<std::shared_ptr<const std::vector<EventLine>>> event_lines;  // Each sorted by time.
  std::optional<Time> tracked;  // The mouse's time, when it is tracked.
  std::set<DisplayId> vsync_lines;
  unsigned shown_charts = 0;                           // A bit for each ChartKind.
  std::pair<const Area*, const Lane*> search_match{};  // Whose label a search matched last.
  StackRows stacks;

 private:
  int LevelOf(const Lane& thread) const;
  void ApplyLevel(int level);
  bool IsShown(const Lane& lane) const;
  bool IsOnFollowedPath(const Lane& lane) const;
  size_t RankOf(const Lane& lane) const;
  bool FollowsOpening() const;
  void Follow(std::shared_ptr<const PathArea> path);
  Placed Measure(const Area& area, const Lane& lane) const;
  void Place(const Area& area, const PathArea* path, std::vector<Placed>& placed) const;
  std::vector<Placed> PlaceProcesses() const;
  void Reveal(std::initializer_list<ThreadId> threads);
  void RevealLane(LaneKey key);

  std::shared_ptr<const Timeline> timeline_;
  float width_ = 1600;
  float height_ = 900;
  float scale_ = 1;
  TimeRange range_;
  float scroll_ = 0;
  std::shared_ptr<const Loads> loads_;
  int level_ = kLowestLevel;
  bool level_was_set_ = false;
  std::vector<bool> thread_shown_;
  std::shared_ptr<const Opening> opening_;
  std::map<LaneKey, size_t> ranks_;  // Of the opening's lanes.
  bool shows_opening_ = false;
  std::set<const Lane*> revealed_;  // Shown besides, until another list is chosen.
  std::set<const Lane*> spare_;     // Those that fill the opening's blank room.
  std::set<const Lane*> expanded_;
  std::set<const Area*> folded_;
  std::vector<std::shared_ptr<const PathArea>> paths_;
  const PathArea* followed_ = nullptr;  // One of those.
  bool is_focused_ = false;
  std::shared_ptr<const FrameChart> chart_;
  std::optional<Hit> selected_;
};

}  // namespace stallscope::timeline
