// One finding in the list. The chosen one has buttons that step through its late frames or stalls.
#pragma once

#include <QFrame>
#include <QLabel>
#include <QToolButton>
#include <functional>

#include "report/summary.h"

namespace stallscope::viewer {

// Wraps, and shows `text` as it is, markup and all. `name` is for the style sheet.
QLabel* MakePlainLabel(std::string_view text, const char* name);

class FindingCard : public QFrame {
 public:
  // `card` must outlast it. `choose` is given a place in its occurrences, or 0 if it has none.
  FindingCard(size_t rank, const Summary::Card& card, Duration dearest, std::function<void(size_t)> choose);

  void Mark(std::optional<size_t> step);
  void Unmark();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void SetChosen(bool chosen);

  const Summary::Card& card_;
  double share_;  // Of the dearest card's cost.
  std::function<void(size_t)> choose_;
  size_t step_ = 0;
  QWidget* stepper_ = new QWidget;
  QLabel* position_ = MakePlainLabel({}, "position");
};

}  // namespace stallscope::viewer
