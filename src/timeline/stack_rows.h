// A thread's sampled stacks over time, as rows of bars at the bottom of its lane. They are built only for the
// threads that are shown, at about 8 bytes a bar, and drawing them costs what the pixels cost.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/trace.h"
#include "timeline/draw_list.h"

namespace stallscope::timeline {

class Canvas;
class View;
struct Hit;
struct Lane;
struct Placed;
struct ThreadStacks;
struct Tooltip;

// One bar.
struct StackBar {
  ThreadId thread = kNone<ThreadId>;
  TimeRange range;
  std::string name;    // Of the function; of unnamed code, its module.
  std::string module;  // May be empty.
  bool is_named = false;
  std::vector<std::string> stack;  // "module!function", outermost first, down to the bar's own.
  size_t samples = 0;              // None if it comes from the stack of a wait.
  Duration off_core = 0;
};

class StackRows {
 public:
  enum class Mode : uint8_t { kOff, kFew, kAll };

  // What one thread's rows are built from. It holds on to the timeline of its view only by `lane`.
  struct Order {
    const Lane* lane = nullptr;
    std::optional<size_t> rows;  // Nothing: all.
    uint64_t symbols_version = 0;
    bool operator==(const Order&) const = default;
  };
  using Built = std::vector<std::shared_ptr<const ThreadStacks>>;

  static bool CanShow(const Lane& lane);
  // Unless it was set: a few rows for a thread that has samples, and no zones within zones.
  Mode ModeOf(const Lane& lane) const;
  void Set(ThreadId thread, Mode mode) { modes_[thread] = mode; }

  // For each thread that the view shows with stacks.
  std::vector<Order> OrdersOf(const View& view) const;
  // Slow, and for any thread. It reuses what `known` has, and stops early if `is_cancelled` says so.
  static Built Build(const Trace& trace, const std::vector<Order>& orders, const StackRows& known,
                     const std::function<bool()>& is_cancelled = {});
  // In place of all that it had. Drop a selected bar first.
  void Take(const Built& built);
  void BuildNow(const View& view);
  // Whether taking these would change the bars of that thread.
  bool WouldChange(ThreadId thread, const Built& built) const;

  // 0 until its rows are built.
  float HeightOf(const Lane& lane) const;
  void Paint(const View& view, const Placed& place, Canvas& canvas) const;
  // An Item::kStackBar, or beside the label an Item::kStackToggle.
  std::optional<Hit> HitTest(const View& view, const Placed& place, Point point) const;
  std::optional<StackBar> BarAt(const Hit& hit) const;
  Tooltip Describe(const Hit& hit) const;

 private:
  const ThreadStacks* Find(const Lane* lane) const;

  std::map<ThreadId, Mode> modes_;
  std::map<ThreadId, std::shared_ptr<const ThreadStacks>> built_;
};

}  // namespace stallscope::timeline
