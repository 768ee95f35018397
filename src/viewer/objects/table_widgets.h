// Lists that say why they are empty, and copy as text.
#pragma once

#include <QKeyEvent>
#include <QPainter>
#include <QTableView>
#include <string_view>

namespace stallscope::viewer {

// For a cell, which shows plain text on one line.
QString CellText(std::string_view text);

// Its selected rows, with tabs between the cells.
void CopySelectedRows(const QAbstractItemView& view);

template <typename Base>
class ListWithHint : public Base {
 public:
  // Shown while there are no rows.
  void SetHint(const QString& hint) {
    hint_ = hint;
    this->setAccessibleDescription(hint);
    this->viewport()->update();
  }

 protected:
  void paintEvent(QPaintEvent* event) override {
    Base::paintEvent(event);
    if (this->model() != nullptr && this->model()->rowCount() > 0) return;
    QPainter painter(this->viewport());
    painter.setPen(this->palette().placeholderText().color());
    painter.drawText(this->viewport()->rect().adjusted(16, 8, -16, -8), Qt::AlignCenter | Qt::TextWordWrap,
                     hint_);
  }

  void keyPressEvent(QKeyEvent* event) override {
    if (event->matches(QKeySequence::Copy)) return CopySelectedRows(*this);
    Base::keyPressEvent(event);
  }

 private:
  QString hint_;
};

// Unlike a tree, it lays out only the rows in sight.
class FlatTable : public ListWithHint<QTableView> {
 public:
  explicit FlatTable(const char* name);
};

}  // namespace stallscope::viewer
