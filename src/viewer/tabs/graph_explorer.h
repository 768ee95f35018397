// The graphs on offer, by category, each with a thumbnail of the whole trace. A thumbnail is worked out when
// it first comes into sight.
#pragma once

#include <QTreeWidget>

#include "viewer/tabs/session.h"
#include "viewer/widgets/rasterizer.h"

namespace stallscope::viewer::tabs {

class GraphExplorer : public QTreeWidget {
 public:
  explicit GraphExplorer(Session& session);

  // Null unless its thumbnail is there.
  const tables::Graph* ThumbnailOf(const tables::Preset& preset) const;

  std::function<void(const tables::Preset&, bool in_new_window)> on_chosen;

 private:
  class Delegate;
  struct Thumbnail {
    std::shared_ptr<const tables::Graph> graph;
    std::vector<timeline::Color> colors;
  };

  // Titles, tooltips and which graph a category stands for.
  void Describe();
  void PaintThumbnail(const tables::Preset& preset, QPainter& painter, QRect place);
  void AskFor(const tables::Preset& preset);
  void ShowMenu(QPoint point);

  Session& session_;
  std::map<const tables::Preset*, Thumbnail> thumbnails_;
  bool may_ask_ = true;  // One at a time, and none after the user has cancelled one.
  Rasterizer rasterizer_;
  BackgroundJob job_;
};

}  // namespace stallscope::viewer::tabs
