// The bottom of the main window: the findings at the left, and beside them the panes, as tabs. It takes its
// room from what is above it, and so never covers the lanes.
#pragma once

#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>
#include <array>

namespace stallscope::viewer {

enum class PaneSize : uint8_t {
  kNarrow,  // Beside the findings.
  kWide,    // In their place too, and taller.
};

class PaneDock : public QSplitter {
 public:
  explicit PaneDock(QWidget* above);

  void SetSide(const QString& title, QWidget* side);
  void SetSideWanted(bool is_wanted);

  // The first is always there. Any other has a tab from when it is first shown until that is closed.
  void Add(const QString& title, QWidget* content, PaneSize size);
  void Show(QWidget& content);
  void Close(QWidget& content);

  // Folded, only the row of tabs is left.
  bool is_folded() const { return is_folded_; }
  void SetFolded(bool is_folded);

  // Of the window's height, for each size of pane.
  std::array<double, 2> shares = {0.3, 0.47};

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  size_t SizeIndex() const;
  void Arrange();

  QWidget* bottom_ = new QWidget;
  QSplitter* columns_ = new QSplitter(Qt::Horizontal);
  QWidget* side_ = nullptr;
  QWidget* side_content_ = nullptr;
  QTabBar* tabs_ = new QTabBar;
  QToolButton* fold_ = new QToolButton;
  QStackedWidget* panes_ = new QStackedWidget;
  std::vector<PaneSize> sizes_;  // As the tabs.
  bool is_side_wanted_ = true;
  bool is_folded_ = false;
};

}  // namespace stallscope::viewer
