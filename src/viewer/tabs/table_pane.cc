#include "viewer/tabs/table_pane.h"

#include <QHeaderView>

namespace stallscope::viewer::tabs {
namespace {

using tables::Line;
using tables::Unit;

// A group's column must also fit what is not open yet.
int WidthOfGroup(Unit unit) {
  if (unit == Unit::kStack) return 400;
  return unit == Unit::kText ? 170 : 0;
}

}  // namespace

TablePane::TablePane(Session& session, QString name) : session_(session), name_(std::move(name)) {
  setObjectName("table");
  setMinimumHeight(72);
  on_painted = [this] { AskIfStale(); };
  on_toggled = [this](const Line& line) { Toggle(line); };
  session.workspace.Listen(this, Workspace::kRange, [this](unsigned) { viewport()->update(); });
  header()->setSectionsClickable(true);
  header()->setSectionsMovable(true);
  header()->setFirstSectionMovable(true);
  header()->setSortIndicatorShown(true);
  header()->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(header(), &QHeaderView::sectionClicked, this, [this](int section) { SortBy(section); });
  connect(header(), &QHeaderView::customContextMenuRequested, this, &TablePane::ShowHeaderMenu);
  connect(this, &QWidget::customContextMenuRequested, this, &TablePane::ShowLineMenu);
  // It is the query's columns that move, so the header's go back.
  connect(header(), &QHeaderView::sectionMoved, this, [this](int section, int from, int to) {
    if (section != from) return;
    header()->moveSection(to, from);
    Move(from, to, to < std::ssize(query_.groups));
  });
}

void TablePane::SetQuery(const tables::TableQuery& query, const tables::Arrangement& arrangement) {
  query_ = query;
  arrangement_ = arrangement;
  arrangement_.groups.clear();
  arrangement_.columns.clear();
  for (const tables::TableColumn* group : query.groups) arrangement_.groups.push_back(group->name);
  for (const tables::Measure& measure : query.measures) arrangement_.columns.push_back(measure.Spec());
  if (query.SortMeasure() != nullptr) arrangement_.sort = query.SortMeasure()->Spec();
  needs_pivot_ = needs_lines_ = true;
  viewport()->update();
}

void TablePane::AskIfStale() {
  const timeline::View* view = session_.workspace.view();
  if (view == nullptr || !query_.table) return;
  if (std::exchange(query_.range, view->range()) != view->range()) needs_pivot_ = needs_lines_ = true;
  if (!std::exchange(needs_lines_, false)) return;
  SetMessage("Reading the trace…");
  const auto work = [this, query = query_, open = open_,
                     known = needs_pivot_ ? nullptr : pivot_](const BackgroundJob::Handle& job) {
    const auto pivot = known ? known : tables::Pivot::Build(query, WatcherOf(job));
    auto lines = pivot ? tables::BuildOutline(*pivot, open, WatcherOf(job)) : std::nullopt;
    if (!lines) return;
    job.Post([this, pivot, shared = std::make_shared<std::vector<Line>>(std::move(*lines))] {
      ShowLines(pivot, std::move(*shared));
    });
  };
  session_.workspace.Run(job_, "Grouping a table", work, this, [this] {
    pivot_.reset();
    Show({}, 0, {});
    SetMessage("Cancelled. Zoom, or change the filter, to try again.");
  });
}

void TablePane::ShowLines(std::shared_ptr<const tables::Pivot> pivot, std::vector<Line> lines) {
  pivot_ = std::move(pivot);
  needs_pivot_ = needs_pivot_ && needs_lines_;  // The query may have changed again, and not been painted yet.
  const tables::TableQuery& query = pivot_->query();
  std::vector<Heading> headings;
  headings.reserve(query.groups.size() + query.measures.size());
  for (const tables::TableColumn* group : query.groups)
    headings.push_back({QString::fromStdString(group->title), false, WidthOfGroup(group->unit)});
  for (const tables::Measure& measure : query.measures) {
    const bool is_number = !measure.column->is_text() || measure.aggregate == tables::Aggregate::kUnique;
    const int width = measure.column->unit == Unit::kDetail ? 600 : 200;
    headings.push_back(
        {QString::fromStdString(query.groups.empty() ? measure.column->title : measure.Title()), is_number,
         is_number ? 0 : width, measure.column->about});
  }
  Show(std::move(headings), query.groups.size(), std::move(lines));
  header()->setSortIndicator(query.sort ? static_cast<int>(*query.sort) : -1,
                             query.descending ? Qt::DescendingOrder : Qt::AscendingOrder);
  SetMessage(query.conditions.empty() ? "Nothing in view. Ctrl+H shows the whole trace."
                                      : "Nothing in view passes the filter.");
  if (!query.table->why_empty.empty()) SetMessage(QString::fromStdString(query.table->why_empty));
}

void TablePane::Toggle(const Line& line) {
  if (line.kind == Line::Kind::kMore) {
    size_t& limit = open_[line.parent];
    limit = std::max(limit, tables::kPageLines) + 4 * tables::kPageLines;
  } else {
    open_[line.id] = line.is_open ? 0 : tables::kPageLines;
  }
  needs_lines_ = true;
  viewport()->update();
}

}  // namespace stallscope::viewer::tabs
