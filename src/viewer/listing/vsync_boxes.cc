#include "viewer/listing/vsync_boxes.h"

#include <QMenu>
#include <QVBoxLayout>
#include <algorithm>

#include "timeline/theme.h"

namespace stallscope::viewer {

VsyncBoxes::VsyncBoxes(Workspace& workspace) : workspace_(workspace) {
  none_->setObjectName("hint");
  (new QVBoxLayout(this))->addWidget(none_);
  const QMenu& options = workspace.Menu("Options");
  for (QAction* action : options.actions()) {
    if (action->shortcut() == QKeySequence(Qt::Key_F8)) first_display_ = action;
  }
  // A menu tells of an item before the item has acted.
  connect(&options, &QMenu::triggered, this, [this] { Follow(); }, Qt::QueuedConnection);
  workspace.Listen(this, Workspace::kTrace, [this](unsigned) { Rebuild(); });
}

void VsyncBoxes::Rebuild() {
  constexpr size_t kMostBoxes = 16;  // The Options menu has them all.
  for (const auto& [display, box] : std::exchange(boxes_, {})) delete box;
  std::vector<const Display*> displays;
  const auto trace = workspace_.trace();
  if (trace) {
    for (const Display& display : trace->gpu.displays) displays.push_back(&display);
  }
  std::ranges::stable_sort(displays, {}, &Display::number);
  displays.resize(std::min(displays.size(), kMostBoxes));
  for (const Display* display : displays) {
    const DisplayId id = trace->gpu.displays.IdOf(*display);
    auto* box = new QCheckBox(QString("Display %1").arg(display->number));
    box->setObjectName(QString("vsync %1").arg(display->number));
    QPixmap swatch(3, 14);
    swatch.fill(QColor(timeline::VsyncColor(display->number)));
    box->setIcon(swatch);
    box->setIconSize(swatch.size());
    box->setEnabled(!display->vsyncs.empty());
    if (display->vsyncs.empty()) box->setToolTip("The trace has flips of this display, but no vsyncs");
    connect(box, &QCheckBox::clicked, this, [=, this](bool on) { Switch(id, on); });
    layout()->addWidget(box);
    boxes_.emplace_back(id, box);
  }
  none_->setVisible(boxes_.empty());
  QMetaObject::invokeMethod(
      this, [this] { Follow(); }, Qt::QueuedConnection);  // Once the options are applied.
}

void VsyncBoxes::Follow() {
  for (const auto& [display, box] : boxes_) box->setChecked(workspace_.view()->vsync_lines.contains(display));
}

void VsyncBoxes::Switch(DisplayId display, bool on) {
  if (first_display_ != nullptr && display == boxes_.front().first) first_display_->setChecked(on);
  workspace_.Change([&](timeline::View& view) {
    view.vsync_lines.erase(display);
    if (on) view.vsync_lines.insert(display);
  });
}

void VsyncBoxes::UncheckAll() {
  for (const auto& [display, box] : boxes_) Switch(display, false);
  Follow();
}

}  // namespace stallscope::viewer
