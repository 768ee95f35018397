// What a user sees of a timeline and can do to it: the range, the display level, the selection, and where
// each lane is. The viewer passes input here and paints what paint.h makes of it.
#pragma once

#include <optional>
#include <set>

#include "timeline/frame_chart.h"

namespace stallscope::timeline {

inline constexpr int kLowestLevel = 1;
inline constexpr int kHighestLevel = 6;
inline constexpr float kRulerHeight = 30;
inline constexpr float kHeadingHeight = 20;

// A lane, or with no lane an area's heading.
struct Placed {
  const Area* area = nullptr;
  const Lane* lane = nullptr;
  const PathArea* path = nullptr;
  Box box;
  size_t rows = 0;  // Of packets or zones.
  bool scrolls = false;

  Box BoxOf(const Band& band) const;
};

struct Layout {
  std::vector<Placed> placed;  // Top to bottom, those scrolled out of sight included.
  float scroll_top = 0;        // Where the fixed part ends.
  float scroll_height = 0;     // Of all that scrolls.

  const Placed* Find(LaneKey key) const;
  const Placed* FindThread(ThreadId thread) const { return Find({LaneKind::kThread, Index(thread)}); }
};

struct Hit {
  Placed place;
  std::optional<Item> item;  // Nothing: the lane's background.
  uint32_t id = 0;
  bool on_label = false;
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
  // never moves the lanes.
  int level() const { return level_; }
  void SetLevel(int level);
  // The lowest that shows the busiest threads in view.
  int OpeningLevel() const;

  bool IsFolded(const Area& area) const { return folded_.contains(&area); }
  void ToggleFold(const Area& area);
  // Raises the level, unfolds and scrolls as far as it takes to show a lane, or with none the area's heading.
  void BringIntoView(const Area& area, const Lane* lane);

  // A path's threads are shown at every level.
  void AddPath(std::shared_ptr<const PathArea> path);
  void RemovePath(const PathArea& path);
  const std::vector<std::shared_ptr<const PathArea>>& paths() const { return paths_; }

  // Null until one is set. Setting one drops the path of a frame, whose number may now be another's.
  const std::shared_ptr<const FrameChart>& chart() const { return chart_; }
  void SetChart(std::shared_ptr<const FrameChart> chart);

  // Goes to a frame's path, which replaces that of any other frame. Until a level is set or the path is
  // removed, only the lanes that it runs through are shown, so that its arrows fit on the screen.
  void ShowFrame(std::shared_ptr<const PathArea> path);
  const PathArea* frame_path() const;  // Null if there is none.
  // Scrolls to the lane of what made that frame late.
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
  float chart_height = 62;                             // Of the first stream.

 private:
  TimeRange Whole() const;
  int LevelOf(const Lane& thread) const;
  bool IsShown(const Lane& lane) const;
  void Place(const Area& area, const PathArea* path, std::vector<Placed>& placed) const;
  void Reveal(std::initializer_list<ThreadId> threads);
  void RevealLane(LaneKey key);

  std::shared_ptr<const Timeline> timeline_;
  float width_ = 1600;
  float height_ = 900;
  float scale_ = 1;
  TimeRange range_;
  float scroll_ = 0;
  int level_ = kLowestLevel;
  std::vector<bool> thread_shown_;
  std::set<const Area*> folded_;
  std::vector<std::shared_ptr<const PathArea>> paths_;
  std::shared_ptr<const FrameChart> chart_;
  bool is_focused_ = false;
  std::optional<Hit> selected_;
};

}  // namespace stallscope::timeline
