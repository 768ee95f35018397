// The lanes of the Threads view, and the commands that arrange them.
#pragma once

#include <QAction>
#include <functional>
#include <optional>

#include "timeline/concurrency/details.h"
#include "viewer/concurrency/page.h"

namespace stallscope::concurrency {

class LanePlot : public ScrollingPlot {
 public:
  explicit LanePlot(viewer::Workspace& workspace);

  void SetChannels(std::shared_ptr<const Channels> channels, bool is_rebuilt);
  // Empty while there is nothing to show.
  const std::optional<Board>& board() const { return board_; }
  BoardLayout Layout() const;

  // Changes the board, and saves it beside the trace.
  void Arrange(const std::function<void(Board&)>& change);
  // Selects their lanes, and scrolls to the first.
  void Reveal(const std::vector<ThreadId>& threads);

  std::function<void()> on_lanes_shown;  // Other threads are.

 protected:
  size_t MostScroll() const override { return Layout().most_scroll; }
  void Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) override;
  timeline::Tooltip TooltipAt(timeline::Point point) const override;
  void Click(timeline::Point point) override;
  void FillMenu(QMenu& menu, timeline::Point point) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  // A label that is held down.
  struct Drag {
    size_t lane;
    float from;
    std::optional<std::pair<size_t, bool>> target;  // The lane to drop it on, and whether below that.
  };

  QAction* AddLaneAction(const QString& text, const std::function<void(Board&)>& change);
  void Refresh();
  void SetPick(std::optional<Pick> pick);
  void ScrollIntoSight(size_t lane);

  std::optional<Board> board_;
  std::optional<Pick> pick_;
  std::shared_ptr<const timeline::Highlight> highlight_;  // Of the pick.
  std::optional<Drag> drag_;
  QAction* pin_;
  QAction* up_;
  QAction* down_;
  QAction* hide_;
  QAction* hide_others_;
  QAction* show_all_;
};

}  // namespace stallscope::concurrency
