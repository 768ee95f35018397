// A query's table for the shared time range, and all that rearranges it. It asks for its lines only when it
// is painted.
#pragma once

#include "viewer/tabs/lines_view.h"
#include "viewer/tabs/session.h"

namespace stallscope::viewer::tabs {

class TablePane : public LinesView {
 public:
  // `name` goes into those of exported files.
  TablePane(Session& session, QString name);

  // `query` was made from `arrangement`. Its range is replaced by the view's.
  void SetQuery(const tables::TableQuery& query, const tables::Arrangement& arrangement);
  // Of the lines that are shown; null until the first have come.
  const std::shared_ptr<const tables::Pivot>& pivot() const { return pivot_; }

  // In table_menus.cc.
  void AddColumnMenus(QMenu& menu);
  void AddExportCommands(QMenu& menu);

  std::function<void(const tables::Arrangement&)> on_arranged;

 private:
  void AskIfStale();
  void ShowLines(std::shared_ptr<const tables::Pivot> pivot, std::vector<tables::Line> lines);
  void Toggle(const tables::Line& line);

  // In table_menus.cc. A place counts the groups and then the measures.
  void Rearrange(const std::function<void(tables::Arrangement&)>& change);
  void SortBy(size_t place);
  void Move(size_t from, size_t to, bool as_group);
  void Remove(size_t place);
  QMenu& PopUp(QPoint global);
  void ShowHeaderMenu(QPoint point);
  void ShowLineMenu(QPoint point);
  void AddFilterCommands(QMenu& menu, const QModelIndex& index);

  Session& session_;
  QString name_;
  tables::TableQuery query_;
  tables::Arrangement arrangement_;  // With a column for each of the query's.
  tables::OpenLines open_;
  std::shared_ptr<const tables::Pivot> pivot_;
  bool needs_pivot_ = false;
  bool needs_lines_ = false;
  BackgroundJob job_;
  BackgroundJob exporting_;
};

}  // namespace stallscope::viewer::tabs
