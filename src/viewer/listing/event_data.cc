#include "viewer/listing/event_data.h"

#include <fmt/core.h>

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QPainter>

#include "analysis/basics/task_labels.h"
#include "analysis/listing/event_text.h"
#include "base/text.h"
#include "viewer/listing/listing_rows.h"
#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {
namespace {

constexpr int kNumber = Qt::UserRole;
constexpr int kWholeText = Qt::UserRole + 1;

QTreeWidgetItem* AddItem(QTreeWidgetItem& parent, std::string_view name, const std::string& value) {
  constexpr size_t kFits = 40;
  auto* item = new QTreeWidgetItem(&parent, {OneLine(name), OneLine(value)});
  item->setData(1, kWholeText, QString::fromStdString(value));
  if (value.size() > kFits) item->setToolTip(1, "<p>" + Html(value) + "</p>");
  return item;
}

void AddFields(QTreeWidgetItem& parent, const Fields& fields) {
  for (size_t place = 0; place < fields.size(); ++place) {
    const Field& field = fields[place];
    const std::string name = field.name.empty() ? fmt::format("[{}]", place) : field.name;
    const auto* group = std::get_if<Field::Group>(&field.value);
    if (group == nullptr) {
      QTreeWidgetItem* item = AddItem(parent, name, listing::ValueText(field));
      if (field.Number() != 0 && !std::holds_alternative<bool>(field.value))
        item->setData(1, kNumber, qulonglong{field.Number()});
      continue;
    }
    const size_t count = group->items.size();
    AddFields(
        *AddItem(parent, name, group->is_array ? fmt::format("{} item{}", count, count == 1 ? "" : "s") : ""),
        group->items);
  }
}

void AddHeader(QTreeWidgetItem& parent, const Trace& trace, const Event& event) {
  QTreeWidgetItem& header = *AddItem(parent, "Header", "");
  AddItem(header, "Provider", event.type->provider);
  if (!event.type->guid.empty()) AddItem(header, "GUID", event.type->guid);
  AddItem(header, "Event ID", std::to_string(event.type->id));
  AddItem(header, "Time", FormatSeconds(event.ts - trace.info.origin()) + " s");
  AddItem(header, "CPU", std::to_string(event.cpu));
  const ThreadId thread = trace.FindThread(event.tid, event.ts).value_or(kNone<ThreadId>);
  const ProcessId process = trace.ProcessOf(thread, event.ts);
  const auto add_task = [&](const char* title, int32_t number, const std::string& name) {
    if (number != kUnknownId)
      AddItem(header, title, name.empty() ? std::to_string(number) : NumberedLabel(name, number));
  };
  const bool is_named = trace.PidOf(process) == event.pid && process != kNone<ProcessId> &&
                        trace.processes[process].name != StringId::kEmpty;
  add_task("Process", event.pid, is_named ? trace.ProcessName(process) : "");
  add_task("Thread", event.tid, thread == kNone<ThreadId> ? "" : OwnNameOf(trace, thread, event.ts));
  AddItem(header, "Size", fmt::format("{} bytes", event.size));
}

}  // namespace

EventDataTree::EventDataTree() {
  setObjectName("event data");
  setHeaderLabels({"Field", "Value"});
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setIndentation(14);
  setColumnWidth(0, 19 * fontMetrics().horizontalAdvance('0'));
}

void EventDataTree::Show(const listing::EventIndex& index, uint32_t row) {
  if (std::exchange(row_, row) == row) return;
  clear();
  const Event event = index.EventAt(row);
  ts_ = event.ts;
  QTreeWidgetItem root;  // Filled before the view hears of it, since an array may be long.
  AddItem(root, "Event", listing::ListedNameOf(index, row));
  AddFields(root, index.Decode(row));
  AddHeader(root, *index.trace, event);
  addTopLevelItems(root.takeChildren());
  expandAll();
  scrollToTop();
}

void EventDataTree::ShowNothing(const QString& why) {
  row_.reset();
  why_empty_ = why;
  clear();
  viewport()->update();
}

std::optional<uint64_t> EventDataTree::ChosenNumber() const {
  const QList<QTreeWidgetItem*> chosen = selectedItems();
  if (chosen.isEmpty() || !chosen.front()->data(1, kNumber).isValid()) return std::nullopt;
  return chosen.front()->data(1, kNumber).toULongLong();
}

void EventDataTree::paintEvent(QPaintEvent* event) {
  QTreeWidget::paintEvent(event);
  if (row_) return;
  QPainter painter(viewport());
  painter.setPen(palette().placeholderText().color());
  painter.drawText(viewport()->rect().adjusted(24, 0, -24, 0), Qt::AlignCenter | Qt::TextWordWrap,
                   why_empty_);
}

void EventDataTree::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy) || currentItem() == nullptr)
    return QTreeWidget::keyPressEvent(event);
  QApplication::clipboard()->setText(currentItem()->data(1, kWholeText).toString());
}

}  // namespace stallscope::viewer
