#include "viewer/tabs/marks.h"

#include <QInputDialog>
#include <QJsonArray>

#include "base/text.h"
#include "timeline/time_text.h"

namespace stallscope::viewer::tabs {
namespace {

constexpr const char* kMarksKey = "marks";
constexpr size_t kMostMarks = 1000;

timeline::Color MarkColor(const timeline::Theme& theme) { return theme.AccentOf(timeline::Tint::kPath); }
bool Touches(TimeRange mark, TimeRange range) { return mark.start <= range.end && range.start <= mark.end; }

}  // namespace

Marks::Marks(Workspace& workspace, QObject* parent) : QObject(parent), workspace_(workspace) {
  workspace.Listen(this, Workspace::kTrace, [this](unsigned) { Load(); });
  workspace.AddCommand("View", "Mar&k the Selection", {QKeySequence(Qt::Key_M)}, [this] {
    const std::optional<TimeRange> span = workspace_.view()->SelectedSpan();
    if (!span) return workspace_.Tell("Select a range or a row first, and then mark it");
    Add(*span);
  });
  QMenu* menu = workspace.Menu("View").addMenu("Go to Mark");
  connect(menu, &QMenu::aboutToShow, this, [this, menu] {
    menu->clear();
    for (size_t index = 0; index < marks_.size(); ++index) {
      const QString name = QString::fromStdString(Printable(marks_[index].name.left(80).toStdString()));
      menu->addAction(QString(name).replace('&', "&&"), this, [this, index] { GoTo(index); });
    }
    if (marks_.empty()) menu->addAction("There are none; M marks the selection")->setEnabled(false);
  });
}

void Marks::Load() {
  marks_.clear();
  for (const auto& saved :
       workspace_.view() == nullptr ? QJsonArray() : workspace_.sidecar().Get(kMarksKey).toArray()) {
    const QJsonObject mark = saved.toObject();
    const TimeRange range{mark["start_ns"].toInteger(kNoTime), mark["end_ns"].toInteger(kNoTime)};
    if (kAllTime.Contains(range.start) && kAllTime.Contains(range.end) && range.start <= range.end &&
        marks_.size() < kMostMarks)
      marks_.push_back({range, mark["name"].toString()});
  }
  Refresh();
}

void Marks::Save() {
  Refresh();
  QJsonArray saved;
  for (const Mark& mark : marks_)
    saved.append(QJsonObject{
        {"name", mark.name}, {"start_ns", qint64{mark.range.start}}, {"end_ns", qint64{mark.range.end}}});
  workspace_.sidecar().Set(kMarksKey, saved.isEmpty() ? QJsonValue() : saved);
}

void Marks::Refresh() {
  std::ranges::stable_sort(marks_, {}, [](const Mark& mark) { return mark.range.start; });
  std::erase_if(widgets_, [](const auto& each) { return each.first.isNull(); });
  for (const auto& [widget, only_with_marks] : widgets_) {
    if (only_with_marks) widget->setVisible(!marks_.empty());
    widget->update();
  }
}

void Marks::ShowIn(QWidget* widget, bool only_with_marks) {
  widgets_.emplace_back(widget, only_with_marks);
  if (only_with_marks && marks_.empty()) widget->hide();
}

void Marks::Add(TimeRange range) {
  if (marks_.size() >= kMostMarks) return workspace_.Tell("A trace can have 1,000 marks; remove one first");
  QString name;
  for (size_t number = marks_.size() + 1; name.isEmpty() || std::ranges::count(marks_, name, &Mark::name) > 0;
       ++number)
    name = QString("Mark %1").arg(number);
  marks_.push_back({range, name});
  Save();
  workspace_.Tell(name + " is added. It shows in the Analysis tab, and under View, Go to Mark");
}

void Marks::AskForName(size_t index) {
  if (index >= marks_.size()) return;
  auto* dialog = new QInputDialog(&workspace_.window());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Rename Mark");
  dialog->setLabelText("Name:");
  dialog->setTextValue(marks_[index].name);
  workspace_.Listen(dialog, Workspace::kTrace, [dialog](unsigned) { dialog->reject(); });
  connect(dialog, &QInputDialog::textValueSelected, this, [this, index](const QString& name) {
    if (index >= marks_.size() || name.trimmed().isEmpty()) return;
    marks_[index].name = name.trimmed();
    Save();
  });
  dialog->open();
}

void Marks::Remove(size_t index) {
  if (index < marks_.size()) marks_.erase(marks_.begin() + static_cast<ptrdiff_t>(index));
  Save();
}

void Marks::GoTo(size_t index) {
  if (index >= marks_.size()) return;
  workspace_.Change([range = marks_[index].range](timeline::View& view) {
    if (range.empty()) return view.CenterOn(range.start);
    view.SelectBetween(range.start, range.end);
    view.ShowWithMargin(range);
  });
}

void Marks::PaintLines(const timeline::Axis& axis, const timeline::Theme& theme,
                       timeline::Canvas& canvas) const {
  for (const Mark& mark : marks_) {
    for (const Time ts : {mark.range.start, mark.range.end}) {
      if (Touches({ts, ts}, axis.range))
        canvas.VerticalLine(axis.XOf(ts), 0, canvas.clip().bottom,
                            timeline::WithAlpha(MarkColor(theme), 0.7F));
    }
  }
}

MarkStrip::MarkStrip(Workspace& workspace, Marks& marks, float left_margin, float right_margin)
    : TimePlot(workspace, left_margin, right_margin), marks_(marks) {
  setObjectName("mark_strip");
  setFixedHeight(22);
  marks.ShowIn(this, true);
}

void MarkStrip::Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) {
  const timeline::Theme& theme = timeline::ThemeFor(view.options.dark);
  const timeline::Box whole = canvas.clip();
  canvas.Add({{0, 0, axis.left, whole.bottom}, theme.panel});
  canvas.Label({10, whole.middle()}, axis.left - 14, "Your marks", theme.faint_text);
  drawn_.clear();
  const std::vector<Marks::Mark>& all = marks_.all();
  for (size_t index = 0; index < all.size(); ++index) {
    if (!Touches(all[index].range, axis.range)) continue;
    const std::string name = all[index].name.left(200).toStdString();
    const float left = std::max(axis.left, axis.XOf(all[index].range.start));
    const float end = std::min(axis.right, axis.XOf(all[index].range.end));
    const float next = index + 1 < all.size()
                           ? std::clamp(axis.XOf(all[index + 1].range.start), left, whole.right)
                           : whole.right;
    const float right = std::max(
        {end, left + 4, std::min(next, left + canvas.metrics().WidthOf(name, timeline::Font::kNormal) + 12)});
    canvas.Add(
        {{left, 2, std::max(end, left + 2), whole.bottom - 2}, timeline::WithAlpha(MarkColor(theme), 0.25F)});
    canvas.Label({left + 5, whole.middle()}, next - left - 6, name, theme.text);
    drawn_.emplace_back(timeline::Box{left - 3, 0, right, whole.bottom}, index);
  }
  marks_.PaintLines(axis, theme, canvas);
  canvas.HorizontalLine(0, whole.right, whole.bottom, theme.line);
}

std::optional<size_t> MarkStrip::MarkAt(timeline::Point point) const {
  std::optional<size_t> found;
  for (const auto& [box, index] : drawn_) {
    if (box.Contains(point) && index < marks_.all().size()) found = index;
  }
  return found;
}

timeline::Tooltip MarkStrip::TooltipAt(timeline::Point point) const {
  const std::optional<size_t> index = MarkAt(point);
  if (!index) return {};
  const Marks::Mark& mark = marks_.all()[*index];
  return {mark.name.toStdString(),
          {{"Start", timeline::TimeInView(*workspace().view(), mark.range.start)},
           {"Length", FormatDuration(mark.range.length())}}};
}

void MarkStrip::Click(timeline::Point point) {
  const std::optional<size_t> index = MarkAt(point);
  if (!index || marks_.all()[*index].range.empty()) return;
  const TimeRange range = marks_.all()[*index].range;
  workspace().Change([&](timeline::View& view) { view.SelectBetween(range.start, range.end); });
}

void MarkStrip::FillMenu(QMenu& menu, timeline::Point point) {
  const std::optional<size_t> index = MarkAt(point);
  if (!index) return;
  menu.addAction("Rename Mark…", this, [=, this] { marks_.AskForName(*index); });
  menu.addAction("Remove Mark", this, [=, this] { marks_.Remove(*index); });
}

}  // namespace stallscope::viewer::tabs
