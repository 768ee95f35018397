#include "viewer/objects/details_view.h"

#include <QHeaderView>

#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {

DetailsView::DetailsView(const char* name, const ObjectOpener& follow) {
  setObjectName(name);
  setColumnCount(2);
  setHeaderHidden(true);
  setUniformRowHeights(true);
  setSelectionMode(ExtendedSelection);
  setExpandsOnDoubleClick(false);
  setIndentation(14);
  connect(this, &QTreeWidget::itemActivated, this, [=, this](const QTreeWidgetItem* item) {
    if (const std::optional<ObjectRef> link = LinkOf(item)) follow(*link);
  });
}

void DetailsView::Show(const std::vector<DetailSection>& sections) {
  clear();
  links_.clear();
  QFont bold = font();
  bold.setWeight(QFont::DemiBold);
  QFont underlined = font();
  underlined.setUnderline(true);
  int widest_label = 0;
  for (const DetailSection& section : sections) {
    auto* heading = new QTreeWidgetItem({CellText(section.title)});
    heading->setFont(0, bold);
    if (section.subject) links_[heading] = *section.subject;
    for (const Detail& detail : section.details) {
      auto* row = new QTreeWidgetItem(heading, {CellText(detail.label), CellText(detail.value)});
      row->setToolTip(1, "<p style='white-space: pre-wrap'>" + Html(detail.value) + "</p>");
      widest_label = std::max(widest_label, fontMetrics().horizontalAdvance(row->text(0)));
      if (!detail.link) continue;
      links_[row] = *detail.link;
      row->setFont(1, underlined);
    }
    addTopLevelItem(heading);
    heading->setFirstColumnSpanned(true);
    heading->setExpanded(true);
  }
  setColumnWidth(0, widest_label + 2 * indentation() + 28);
}

std::optional<ObjectRef> DetailsView::LinkOf(const QTreeWidgetItem* item) const {
  const auto link = links_.find(item);
  return link == links_.end() ? std::nullopt : std::optional(link->second);
}

std::optional<ObjectRef> DetailsView::Chosen() const {
  for (const QTreeWidgetItem* item = currentItem(); item != nullptr; item = item->parent()) {
    if (const std::optional<ObjectRef> link = LinkOf(item)) return link;
  }
  return LinkOf(topLevelItem(0));
}

}  // namespace stallscope::viewer
