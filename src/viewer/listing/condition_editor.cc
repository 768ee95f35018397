#include "viewer/listing/condition_editor.h"

#include <QToolButton>
#include <algorithm>

namespace stallscope::viewer {
namespace {

using listing::Condition;

constexpr const char* kAnyField = "(any field)";

}  // namespace

ConditionEditor::ConditionEditor(std::function<void()> on_changed) : on_changed_(std::move(on_changed)) {
  setObjectName("advanced filters");
  layout_->setContentsMargins({});
  layout_->setSpacing(4);
  AddRow();
}

void ConditionEditor::AddRow() {
  const Row row{new QWidget, new QComboBox, new QComboBox, new QLineEdit};
  row.field->setObjectName("field");
  row.field->setEditable(true);
  row.field->setInsertPolicy(QComboBox::NoInsert);
  row.field->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  row.field->setMinimumContentsLength(14);
  Offer(*row.field);
  row.test->setObjectName("test");
  row.test->addItems({"=", "≠", "<", "≤", ">", "≥", "contains", "lacks"});  // As Condition::Test.
  row.value->setObjectName("value");
  row.value->setPlaceholderText("a number or a text");
  auto* line = new QHBoxLayout(row.whole);
  line->setContentsMargins({});
  line->addWidget(row.field, 2);
  line->addWidget(row.test);
  line->addWidget(row.value, 3);
  const auto add_button = [&](const char* text, const char* name, const std::function<void()>& act) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setObjectName(name);
    button->setToolTip(name);
    connect(button, &QToolButton::clicked, this, act, Qt::QueuedConnection);  // It may remove itself.
    line->addWidget(button);
  };
  add_button("+", "Add a condition", [this] { AddRow(); });
  add_button("−", "Remove this condition", [this, whole = row.whole] { RemoveRow(whole); });
  for (const QComboBox* box : {row.field, row.test}) connect(box, &QComboBox::activated, this, on_changed_);
  for (const QLineEdit* edit : {row.field->lineEdit(), row.value})
    connect(edit, &QLineEdit::editingFinished, this, on_changed_);
  layout_->addWidget(row.whole);
  rows_.push_back(row);
}

void ConditionEditor::RemoveRow(const QWidget* whole) {
  if (std::erase_if(rows_, [&](const Row& row) { return row.whole == whole; }) == 0) return;
  delete whole;
  if (rows_.empty()) AddRow();
  on_changed_();
}

void ConditionEditor::Clear() {
  for (const Row& row : std::exchange(rows_, {})) delete row.whole;
  AddRow();
}

void ConditionEditor::Offer(QComboBox& field) const {
  const QString typed = field.currentText();
  field.clear();
  field.addItem(kAnyField);
  field.addItems(names_);
  if (typed.isEmpty()) return;
  field.setCurrentIndex(field.findText(typed));
  field.setEditText(typed);
}

void ConditionEditor::OfferFields(const QStringList& names) {
  if (std::exchange(names_, names) == names) return;
  for (const Row& row : rows_) Offer(*row.field);
}

Result<std::vector<Condition>> ConditionEditor::Read() const {
  std::vector<Condition> conditions;
  for (const Row& row : rows_) {
    if (row.value->text().trimmed().isEmpty()) continue;
    const QString field = row.field->currentText().trimmed();
    conditions.push_back({field == kAnyField ? std::string(listing::kAnyField) : field.toStdString(),
                          static_cast<Condition::Test>(row.test->currentIndex()),
                          row.value->text().trimmed().toStdString()});
    if (const Status checked = Check(conditions.back()); !checked) return checked.error();
  }
  return conditions;
}

}  // namespace stallscope::viewer
