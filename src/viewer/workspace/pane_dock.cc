#include "viewer/workspace/pane_dock.h"

#include <QBoxLayout>
#include <QLabel>

namespace stallscope::viewer {
namespace {

constexpr int kTitleHeight = 28;

// A row of titles, and under it `content`, which may be squeezed as far as the user likes.
QWidget* MakeColumn(const std::vector<QWidget*>& titles, QWidget* content) {
  auto* header = new QFrame;
  header->setObjectName("pane_titles");
  header->setFixedHeight(kTitleHeight);
  auto* row = new QHBoxLayout(header);
  row->setContentsMargins(0, 0, 4, 0);
  for (QWidget* title : titles) row->addWidget(title, title == titles.front() ? 1 : 0);
  content->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  auto* column = new QWidget;
  column->setMinimumWidth(200);
  auto* layout = new QVBoxLayout(column);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(header, 0, Qt::AlignTop);
  layout->addWidget(content, 1);
  return column;
}

}  // namespace

PaneDock::PaneDock(QWidget* above) : QSplitter(Qt::Vertical) {
  tabs_->setObjectName("panes");
  tabs_->setExpanding(false);
  tabs_->setFocusPolicy(Qt::TabFocus);
  fold_->setObjectName("fold panes");
  fold_->setAutoRaise(true);
  fold_->setFocusPolicy(Qt::TabFocus);
  columns_->addWidget(MakeColumn({tabs_, fold_}, panes_));
  auto* layout = new QVBoxLayout(bottom_);
  layout->setContentsMargins({});
  layout->addWidget(columns_);
  above->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  above->setMinimumHeight(150);
  addWidget(above);
  addWidget(bottom_);
  for (QSplitter* splitter : {static_cast<QSplitter*>(this), columns_}) {
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
  }
  connect(tabs_, &QTabBar::currentChanged, this, [this](int index) {
    panes_->setCurrentIndex(index);
    Arrange();
  });
  connect(tabs_, &QTabBar::tabBarClicked, this, [this] { SetFolded(false); });
  connect(fold_, &QToolButton::clicked, this, [this] { SetFolded(!is_folded_); });
  connect(this, &QSplitter::splitterMoved, this,
          [this] { shares[SizeIndex()] = static_cast<double>(bottom_->height()) / height(); });
}

void PaneDock::SetSide(const QString& title, QWidget* side) {
  auto* label = new QLabel(title);
  label->setObjectName("pane_title");
  side_content_ = side;
  side_ = MakeColumn({label}, side);
  columns_->insertWidget(0, side_);
  columns_->setSizes({3800, 6200});  // Only their ratio counts.
}

void PaneDock::SetSideWanted(bool is_wanted) {
  is_side_wanted_ = is_wanted;
  Arrange();
}

void PaneDock::Add(const QString& title, QWidget* content, PaneSize size) {
  if (content->objectName().isEmpty()) content->setObjectName(title);
  sizes_.push_back(size);
  panes_->addWidget(content);
  const int index = tabs_->addTab(title);
  if (index == 0) return;
  auto* close = new QToolButton;
  close->setObjectName("close_pane");
  close->setText("×");
  close->setAccessibleName("Close " + title);
  connect(close, &QToolButton::clicked, this, [=, this] { Close(*content); });
  tabs_->setTabButton(index, QTabBar::RightSide, close);
  tabs_->setTabVisible(index, false);
}

void PaneDock::Show(QWidget& content) {
  const int index = panes_->indexOf(&content);
  tabs_->setTabVisible(index, true);
  tabs_->setCurrentIndex(index);
  SetFolded(false);
}

void PaneDock::Close(QWidget& content) {
  const int index = panes_->indexOf(&content);
  if (index == tabs_->currentIndex()) tabs_->setCurrentIndex(0);
  tabs_->setTabVisible(index, index == 0);
}

void PaneDock::SetFolded(bool is_folded) {
  is_folded_ = is_folded;
  Arrange();
}

void PaneDock::resizeEvent(QResizeEvent* event) {
  QSplitter::resizeEvent(event);
  Arrange();
}

size_t PaneDock::SizeIndex() const {
  return tabs_->currentIndex() < 0 ? 0 : static_cast<size_t>(sizes_[tabs_->currentIndex()]);
}

void PaneDock::Arrange() {
  if (side_ != nullptr) {
    side_->setVisible(is_side_wanted_ && SizeIndex() == 0);
    side_content_->setVisible(!is_folded_);
  }
  panes_->setVisible(!is_folded_);
  fold_->setArrowType(is_folded_ ? Qt::UpArrow : Qt::DownArrow);
  fold_->setToolTip(is_folded_ ? "Unfold the panes (F10)" : "Fold the panes away (F10)");
  bottom_->setMaximumHeight(is_folded_ ? kTitleHeight : QWIDGETSIZE_MAX);
  const int wanted = is_folded_ ? kTitleHeight : static_cast<int>(shares[SizeIndex()] * height());
  setSizes({height() - handleWidth() - wanted, wanted});
}

}  // namespace stallscope::viewer
