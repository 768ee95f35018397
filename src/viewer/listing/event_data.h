// One event's header and decoded payload, as a tree.
#pragma once

#include <QTreeWidget>
#include <optional>

#include "analysis/listing/event_index.h"

namespace stallscope::viewer {

class EventDataTree : public QTreeWidget {
 public:
  EventDataTree();

  void Show(const listing::EventIndex& index, uint32_t row);
  void ShowNothing(const QString& why);

  // The chosen value, if it could be a handle or an address.
  std::optional<uint64_t> ChosenNumber() const;
  Time ts() const { return ts_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QString why_empty_;
  std::optional<uint32_t> row_;
  Time ts_ = 0;
};

}  // namespace stallscope::viewer
