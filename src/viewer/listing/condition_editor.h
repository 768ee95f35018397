// The advanced filters: rows of a field, a test and a value, which must all hold.
#pragma once

#include <QComboBox>
#include <QLineEdit>
#include <QVBoxLayout>
#include <functional>
#include <vector>

#include "analysis/listing/condition.h"

namespace stallscope::viewer {

class ConditionEditor : public QWidget {
 public:
  explicit ConditionEditor(std::function<void()> on_changed);

  // Rows without a value are left out.
  Result<std::vector<listing::Condition>> Read() const;
  void OfferFields(const QStringList& names);
  void Clear();

 private:
  struct Row {
    QWidget* whole;
    QComboBox* field;
    QComboBox* test;
    QLineEdit* value;
  };

  void AddRow();
  void RemoveRow(const QWidget* whole);
  void Offer(QComboBox& field) const;

  std::function<void()> on_changed_;
  QVBoxLayout* layout_ = new QVBoxLayout(this);
  std::vector<Row> rows_;
  QStringList names_;
};

}  // namespace stallscope::viewer
