// A multi-select list of any length. QTableView keeps something for each row and visits them all to select
// all; this asks only for the rows that it paints.
#pragma once

#include <QAbstractScrollArea>
#include <QHeaderView>
#include <functional>
#include <string>
#include <vector>

#include "analysis/listing/row_set.h"

namespace stallscope::viewer {

// For one line of a widget: printable, and of a bounded length.
QString OneLine(std::string_view text);

class ListingRows : public QAbstractScrollArea {
 public:
  struct Heading {
    const char* title;
    int width;  // In digits. The last column takes what is left.
    bool is_number = false;
  };
  using CellsOf = std::function<std::vector<std::string>(uint32_t row)>;

  ListingRows(const char* name, std::vector<Heading> headings, CellsOf cells_of);

  // Scrolls to the selection, or to the top. Calls on_selected.
  void Show(uint32_t count, listing::RowSet selection = {});
  // More rows at the end. Nothing moves.
  void Grow(uint32_t count);
  void SetEmptyText(const QString& text);
  void Select(listing::RowSet selection);
  void SelectAll() { Select({0, count_}); }

  uint32_t count() const { return count_; }
  const listing::RowSet& selection() const { return selection_; }
  const QString& empty_text() const { return empty_text_; }
  std::vector<std::string> Cells(uint32_t row) const { return cells_of_(row); }
  QRect RectOf(uint32_t row) const;  // In the viewport.

  std::function<void()> on_selected = [] {};
  std::function<void(uint32_t row)> on_activated = [](uint32_t) {};  // A double click, or Enter.
  std::function<void()> on_delete = [] {};

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void scrollContentsBy(int dx, int dy) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  int RowHeight() const { return fontMetrics().height() + 4; }
  int RowsInSight() const;
  int64_t RowAt(int y) const;
  void FitScrollBars();
  void Reveal(uint32_t row);
  void GoTo(int64_t row, Qt::KeyboardModifiers modifiers);
  void Copy() const;

  std::vector<Heading> headings_;
  CellsOf cells_of_;
  QHeaderView* header_ = new QHeaderView(Qt::Horizontal, this);
  QString empty_text_;
  uint32_t count_ = 0;
  listing::RowSet selection_;
  uint32_t current_ = 0;
  uint32_t anchor_ = 0;  // Where a selection with Shift starts.
};

inline constexpr ListingRows::Heading kTimeHeading{"Time (s)", 13, true};

}  // namespace stallscope::viewer
