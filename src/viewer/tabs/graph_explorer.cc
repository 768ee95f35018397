#include "viewer/tabs/graph_explorer.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace stallscope::viewer::tabs {
namespace {

using tables::Preset;

constexpr int kTitleHeight = 22;
constexpr int kThumbnailHeight = 32;
constexpr int kGap = 6;

// A category stands for its first graph that has data.
const Preset& PresetOf(const QModelIndex& index) {
  return tables::Presets()[index.data(Qt::UserRole).toInt()];
}

}  // namespace

class GraphExplorer::Delegate : public QStyledItemDelegate {
 public:
  explicit Delegate(GraphExplorer& explorer) : QStyledItemDelegate(&explorer), explorer_(explorer) {}

  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& index) const override {
    return {100, kTitleHeight + (HasThumbnail(index) ? kThumbnailHeight + kGap : 0)};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const bool is_category = !index.parent().isValid();
    const QRect inside = option.rect.adjusted(4, 0, -8, 0);
    QFont font = option.font;
    font.setWeight(is_category ? QFont::DemiBold : QFont::Normal);
    painter->save();
    if (option.state.testFlag(QStyle::State_Selected)) {
      QColor tint = option.palette.highlight().color();
      tint.setAlphaF(0.16F);
      painter->fillRect(option.rect, tint);
    }
    painter->setFont(font);
    painter->setPen(option.palette.color(HasData(index) ? QPalette::Text : QPalette::PlaceholderText));
    painter->drawText(QRect(inside.topLeft(), QSize(inside.width(), kTitleHeight)), Qt::AlignVCenter,
                      QFontMetrics(font).elidedText(index.data().toString(), Qt::ElideRight, inside.width()));
    if (HasThumbnail(index))
      explorer_.PaintThumbnail(PresetOf(index), *painter, inside.adjusted(0, kTitleHeight, 0, -kGap));
    painter->restore();
  }

 private:
  bool HasData(const QModelIndex& index) const {
    return explorer_.session_.catalog.TableOf(PresetOf(index))->why_empty.empty();
  }
  bool HasThumbnail(const QModelIndex& index) const { return HasData(index) && !explorer_.isExpanded(index); }

  GraphExplorer& explorer_;
};

GraphExplorer::GraphExplorer(Session& session) : session_(session) {
  setObjectName("graph_explorer");
  setHeaderLabel("Graph Explorer");
  setFrameShape(NoFrame);
  setIndentation(14);
  setVerticalScrollMode(ScrollPerPixel);
  setContextMenuPolicy(Qt::CustomContextMenu);
  setItemDelegate(new Delegate(*this));
  setStyleSheet(
      "QTreeView { show-decoration-selected: 0; selection-background-color: transparent; }"
      "QTreeView::item:selected { background: transparent; }");
  QTreeWidgetItem* category = nullptr;
  for (int number = 0; number < std::ssize(tables::Presets()); ++number) {
    const Preset& preset = tables::Presets()[number];
    if (category == nullptr || category->text(0).toStdString() != preset.category)
      category = new QTreeWidgetItem(this, {QString::fromStdString(preset.category)});
    (new QTreeWidgetItem(category))->setData(0, Qt::UserRole, number);
  }
  Describe();
  session.workspace.Listen(this, Workspace::kExplanation, [this](unsigned changed) {
    if ((changed & Workspace::kTrace) != 0) return;
    job_.Cancel();
    may_ask_ = true;
    std::erase_if(thumbnails_, [](const auto& entry) { return IsOfFrames(*entry.first); });
    Describe();
  });
  for (const auto signal : {&QTreeView::expanded, &QTreeView::collapsed})
    connect(this, signal, this, [this] { scheduleDelayedItemsLayout(); });
  connect(this, &QTreeView::activated, this, [this](const QModelIndex& index) {
    if (index.parent().isValid()) on_chosen(PresetOf(index), false);
  });
  connect(this, &QWidget::customContextMenuRequested, this, &GraphExplorer::ShowMenu);
}

void GraphExplorer::Describe() {
  for (int place = 0; place < topLevelItemCount(); ++place) {
    QTreeWidgetItem& category = *topLevelItem(place);
    category.setData(0, Qt::UserRole, category.child(0)->data(0, Qt::UserRole));
    for (int child = category.childCount(); child-- > 0;) {
      QTreeWidgetItem& item = *category.child(child);
      const Preset& preset = PresetOf(indexFromItem(&item));
      const auto table = session_.catalog.TableOf(preset);
      const QString title = QString::fromStdString(TitleOf(preset, *table));
      const QString tip = table->why_empty.empty() ? "Double-click to add it to the analysis window."
                                                   : QString::fromStdString(table->why_empty);
      item.setText(0, title);
      item.setToolTip(0, "<b>" + title + "</b><br>" + tip.toHtmlEscaped());
      if (table->why_empty.empty()) category.setData(0, Qt::UserRole, item.data(0, Qt::UserRole));
    }
  }
  scheduleDelayedItemsLayout();
}

const tables::Graph* GraphExplorer::ThumbnailOf(const Preset& preset) const {
  const auto found = thumbnails_.find(&preset);
  return found == thumbnails_.end() ? nullptr : found->second.graph.get();
}

void GraphExplorer::AskFor(const Preset& preset) {
  constexpr size_t kBins = 200;
  const auto table = session_.catalog.TableOf(preset);
  const auto query = tables::MakeQuery(table, preset.arrangement, table->trace->info.range);
  if (!query || !std::exchange(may_ask_, false)) return;
  const tables::GraphRequest request{preset.graph, kBins, IsOfValues(preset.graph) ? 2U : 8U};
  session_.workspace.Run(
      job_, "Drawing thumbnails", [this, &preset, request, asked = *query](const BackgroundJob::Handle& job) {
        job.Post([this, &preset, graph = tables::BuildGraph(asked, request, WatcherOf(job))] {
          thumbnails_[&preset] = {graph, session_.colors.Assign(*graph)};
          may_ask_ = true;
          viewport()->update();
        });
      });
}

void GraphExplorer::PaintThumbnail(const Preset& preset, QPainter& painter, QRect place) {
  const timeline::View* view = session_.workspace.view();
  if (view == nullptr || place.width() < 8) return;
  const timeline::Theme& theme = timeline::ThemeFor(view->options.dark);
  const auto scale = static_cast<float>(devicePixelRatioF());
  const timeline::Box whole{0, 0, static_cast<float>(place.width()), static_cast<float>(place.height())};
  timeline::DrawList list{whole.right, whole.bottom, {{whole}}};
  timeline::Canvas canvas(list.layers[0], rasterizer_.metrics(), scale);
  canvas.Add({whole, theme.background});
  canvas.Outline({1, 1, whole.right - 1, whole.bottom - 1}, theme.line, 1);
  if (const auto found = thumbnails_.find(&preset); found == thumbnails_.end()) {
    AskFor(preset);
  } else if (const tables::Graph& graph = *found->second.graph; graph.lanes.empty()) {
    canvas.Label({8, whole.middle()}, whole.right - 12, "None in this trace", theme.faint_text,
                 timeline::Font::kSmall);
  } else {
    GraphPainter(graph, found->second.colors, {graph.range(), 3, whole.right - 3}, whole.bottom, theme.dark)
        .PaintData(canvas);
  }
  painter.drawImage(place.topLeft(), rasterizer_.Paint(list, scale));
}

void GraphExplorer::ShowMenu(QPoint point) {
  const QModelIndex index = indexAt(point);
  if (!index.isValid()) return;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  const Preset* preset = &PresetOf(index);
  menu->addAction("Add Graph to This Analysis Window", this, [=, this] { on_chosen(*preset, false); });
  menu->addAction("Add Graph to New Analysis Window", this, [=, this] { on_chosen(*preset, true); });
  menu->popup(viewport()->mapToGlobal(point));
}

}  // namespace stallscope::viewer::tabs
