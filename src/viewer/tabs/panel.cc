#include "viewer/tabs/panel.h"

#include <QVBoxLayout>

#include "base/text.h"
#include "viewer/widgets/time_input.h"

namespace stallscope::viewer::tabs {
namespace {

using tables::GraphKind;
using timeline::View;

constexpr int kHeaderHeight = 28;
constexpr int kTableHeight = 190;
constexpr int kNarrowWindow = 1000;
// By GraphKind.
constexpr const char* kKindTitles[] = {"Lanes", "Stacked Usage", "Lanes of Usage by Process", "Values",
                                       "Bars"};

QToolButton* MakeButton(const QString& text, const QString& tip) {
  auto* button = new QToolButton;
  button->setObjectName(text);
  button->setText(text);
  button->setToolTip(tip);
  button->setAutoRaise(true);
  return button;
}

}  // namespace

Panel::Panel(Session& session, PanelState state)
    : session_(session),
      state_(std::move(state)),
      graph_(new GraphPlot(session)),
      table_(new TablePane(session, QString::fromStdString(state_.preset->name))) {
  setObjectName(QString::fromStdString(state_.preset->name));
  const auto source = session.catalog.TableOf(*state_.preset);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(MakeHeader());
  why_empty_->setObjectName("empty");
  trouble_->setObjectName("warning");
  for (QLabel* label : {why_empty_, trouble_}) {
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setContentsMargins(10, 0, 10, 6);
    layout->addWidget(label);
  }
  parts_->addWidget(graph_);
  parts_->addWidget(table_);
  parts_->setHandleWidth(1);
  parts_->setChildrenCollapsible(false);
  layout->addWidget(parts_, 1);
  layout->addStretch();

  if (!tables::CanDraw(*source, state_.kind)) state_.kind = state_.preset->graph;
  TakeTable();
  const bool has_columns = !state_.arrangement.groups.empty() || !state_.arrangement.columns.empty();
  if (!has_columns || !Arrange(state_.arrangement)) Arrange(state_.preset->arrangement);
  graph_->on_clicked = [this](const tables::Graph& graph, const tables::Graph::Entry* entry) {
    HighlightEntry(graph, entry);
  };
  table_->on_selected = [this] { HighlightSelectedLines(); };
  table_->on_arranged = [this](const tables::Arrangement& arrangement) { Change(arrangement); };
  table_->on_escape = [this] {
    session_.workspace.Change(
        [](View& view) { ApplyTimeKey(QKeyEvent(QEvent::KeyPress, Qt::Key_Escape, {}), view); });
  };
  session.workspace.Listen(this, Workspace::kSelection, [this](unsigned) {
    const View* view = session_.workspace.view();
    if (view != nullptr && std::exchange(seen_, view->highlight) != view->highlight) table_->Select({});
  });
  session.workspace.Listen(this, Workspace::kSymbols | Workspace::kExplanation, [this](unsigned changed) {
    if ((changed & Workspace::kTrace) != 0) return;
    graph_->update();  // Other processes may come first now.
    if ((changed & Workspace::kSymbols) == 0 && !IsOfFrames(*state_.preset)) return;
    const bool was_empty = is_empty_;
    TakeTable();
    Arrange(state_.arrangement);
    if (is_empty_ != was_empty) on_reshaped();
  });
}

void Panel::TakeTable() {
  const auto source = session_.catalog.TableOf(*state_.preset);
  // It keeps its shape while the frames are judged anew, so that the graphs below do not jump.
  if (!is_empty_ && IsOfFrames(*state_.preset) && !source->explanation) return;
  const bool was_empty = std::exchange(is_empty_, !source->why_empty.empty());
  title_->setText(QString::fromStdString(TitleOf(*state_.preset, *source)));
  why_empty_->setText(QString::fromStdString(source->why_empty));
  why_empty_->setVisible(is_empty_);
  for (QWidget* control : controls_) control->setHidden(is_empty_);
  if (was_empty || is_empty_) ShowParts();
}

QWidget* Panel::MakeHeader() {
  auto* header = new QWidget;
  header->setFixedHeight(kHeaderHeight);
  auto* layout = new QHBoxLayout(header);
  layout->setContentsMargins(10, 2, 4, 2);
  layout->setSpacing(4);
  title_->setStyleSheet("font-weight: 600; padding-right: 4px");
  grouping_->setObjectName("hint");
  grouping_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  filter_->setObjectName("filter");
  filter_->setPlaceholderText("Filter");
  filter_->setToolTip(
      "Words to look for, or conditions such as\nprocess~game and cpu=2 and ready>1ms\nEnter applies them.");
  filter_->setMaxLength(1 << 20);
  filter_->setMaximumWidth(260);
  connect(filter_, &QLineEdit::returnPressed, this, [this] {
    tables::Arrangement changed = state_.arrangement;
    changed.filter = filter_->text().toStdString();
    Change(changed);
  });
  QToolButton* more = MakeButton("Edit", "Group, choose columns, export");
  connect(more, &QToolButton::clicked, this, [this, more] {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    FillMenu(*menu);
    menu->popup(more->mapToGlobal(more->rect().bottomLeft()));
  });
  QToolButton* close = MakeButton("×", "Close this graph");
  connect(close, &QToolButton::clicked, this, [this] { on_closed(); });
  layout->addWidget(title_);
  layout->addWidget(grouping_, 1);
  controls_ = {filter_, MakeToggle("Graph", state_.shows_graph), MakeToggle("Table", state_.shows_table),
               more};
  for (QWidget* control : controls_) layout->addWidget(control, control == filter_ ? 1 : 0);
  layout->addWidget(close);
  return header;
}

QToolButton* Panel::MakeToggle(const QString& text, bool& shown) {
  QToolButton* button = MakeButton(text, "Show or hide the " + text.toLower());
  button->setCheckable(true);
  button->setChecked(shown);
  connect(button, &QToolButton::toggled, this, [this, &shown](bool checked) {
    shown = checked;
    ShowParts();
    on_reshaped();
    session_.on_layout_changed();
  });
  return button;
}

void Panel::FillMenu(QMenu& menu) {
  table_->AddColumnMenus(menu);
  QMenu* kinds = menu.addMenu("Draw As");
  for (size_t index = 0; index < std::size(kKindTitles); ++index) {
    const auto kind = static_cast<GraphKind>(index);
    if (!tables::CanDraw(*session_.catalog.TableOf(*state_.preset), kind)) continue;
    QAction* action = kinds->addAction(kKindTitles[index], this, [this, kind] {
      state_.kind = kind;
      Change(state_.arrangement);
    });
    action->setCheckable(true);
    action->setChecked(kind == state_.kind);
  }
  menu.addAction("Reset the Table", this, [this] {
    state_.kind = state_.preset->graph;
    Change(state_.preset->arrangement);
  });
  menu.addSeparator();
  table_->AddExportCommands(menu);
  menu.addSeparator();
  add_window_commands(menu);
}

int Panel::GraphHeight() const {
  constexpr int kLegendRows[] = {4, 7, 10, 8, 5};  // By GraphKind.
  return 8 + static_cast<int>(kLegendRow) * kLegendRows[static_cast<size_t>(state_.kind)];
}

int Panel::WantedHeight() const {
  if (is_empty_) return kHeaderHeight + why_empty_->heightForWidth(kNarrowWindow);
  return kHeaderHeight + (state_.shows_graph ? GraphHeight() : 0) + (state_.shows_table ? kTableHeight : 0);
}

void Panel::ShowParts() {
  parts_->setHidden(is_empty_ || !(state_.shows_graph || state_.shows_table));
  graph_->setHidden(!state_.shows_graph);
  table_->setHidden(!state_.shows_table);
  parts_->setSizes({GraphHeight(), kTableHeight});
}

bool Panel::Arrange(const tables::Arrangement& arrangement) {
  const auto query = tables::MakeQuery(session_.catalog.TableOf(*state_.preset), arrangement, {});
  trouble_->setHidden(static_cast<bool>(query));
  if (!query) {
    trouble_->setText("The filter is not applied: " + QString::fromStdString(query.error().message));
    return false;
  }
  const QString filter = QString::fromStdString(arrangement.filter);
  if (&arrangement != &state_.arrangement || !filter_->isModified()) filter_->setText(filter);
  state_.arrangement = arrangement;
  QStringList groups;
  for (const tables::TableColumn* group : query->groups) groups.append(QString::fromStdString(group->title));
  grouping_->setText(groups.isEmpty() || is_empty_ ? "" : "by " + groups.join(", "));
  graph_->SetQuery(*query, state_.kind);
  table_->SetQuery(*query, arrangement);
  return true;
}

void Panel::Change(const tables::Arrangement& arrangement) {
  if (Arrange(arrangement)) session_.on_layout_changed();
}

void Panel::Highlight(const std::shared_ptr<const tables::Pivot>& pivot, const std::vector<uint32_t>& nodes,
                      const std::vector<tables::RowRef>& rows) {
  session_.workspace.Run(highlighting_, "Highlighting", [=, this](const BackgroundJob::Handle& job) {
    std::optional<tables::Extent> extent = tables::FindExtent(*pivot, nodes, rows, WatcherOf(job));
    std::shared_ptr<const timeline::Highlight> highlight;
    if (extent && !extent->ranges.empty()) {
      highlight = std::make_shared<timeline::Highlight>(timeline::Highlight{
          std::move(extent->ranges), std::move(extent->processes), std::move(extent->threads)});
    }
    job.Post([this, highlight] {
      session_.workspace.Change([&](View& view) {
        view.highlight = seen_ = highlight;
        if (highlight) view.selected_range.reset();
      });
    });
  });
}

void Panel::HighlightSelectedLines() {
  std::vector<uint32_t> nodes;
  std::vector<tables::RowRef> rows;
  for (const tables::Line* line : table_->SelectedLines()) {
    if (line->kind == tables::Line::Kind::kGroup) nodes.push_back(line->node);
    if (line->kind == tables::Line::Kind::kRow) rows.push_back(line->row);
  }
  if (table_->pivot()) Highlight(table_->pivot(), nodes, rows);
}

void Panel::HighlightEntry(const tables::Graph& graph, const tables::Graph::Entry* entry) {
  const std::vector<uint32_t> nodes = entry == nullptr ? std::vector<uint32_t>() : entry->nodes;
  std::vector<tables::LineId> ids;
  for (const uint32_t node : std::span(nodes).first(std::min(nodes.size(), tables::kPageLines))) {
    const uint32_t parent = graph.pivot->nodes()[node].parent;
    const tables::LineId above = parent == tables::Pivot::kRoot
                                     ? tables::kRootLine
                                     : tables::IdOfLine(tables::kRootLine, graph.pivot->LabelOf(parent));
    ids.push_back(tables::IdOfLine(above, graph.pivot->LabelOf(node)));
  }
  table_->Select(ids);
  if (const QItemSelection selection = table_->selectionModel()->selection(); !selection.isEmpty())
    table_->scrollTo(selection.front().topLeft());
  Highlight(graph.pivot, nodes, {});
}

}  // namespace stallscope::viewer::tabs
