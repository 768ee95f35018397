// An object's details, in sections. A value that names another object is a link to it.
#pragma once

#include <QTreeWidget>

#include "analysis/objects/details.h"
#include "viewer/objects/table_widgets.h"
#include "viewer/objects/windows.h"

namespace stallscope::viewer {

class DetailsView : public ListWithHint<QTreeWidget> {
 public:
  // `follow` hears of a double click or Enter on a link, or on a section about an object.
  DetailsView(const char* name, const ObjectOpener& follow);

  void Show(const std::vector<DetailSection>& sections);
  // What the highlighted row links to; or else what its section, or the first, is about.
  std::optional<ObjectRef> Chosen() const;

 private:
  std::optional<ObjectRef> LinkOf(const QTreeWidgetItem* item) const;

  std::map<const QTreeWidgetItem*, ObjectRef> links_;
};

}  // namespace stallscope::viewer
