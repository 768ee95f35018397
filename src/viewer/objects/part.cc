#include <QMenu>
#include <QSettings>

#include "timeline/chart_lanes.h"
#include "timeline/search.h"
#include "viewer/objects/windows.h"

namespace stallscope::viewer {
namespace {

void RevealChart(ChartKind kind, timeline::View& view) {
  for (const timeline::Placed& place : view.Arrange().placed) {
    if (place.lane != nullptr && place.lane->kind == timeline::LaneKind::kChart &&
        view.timeline().charts[place.lane->id]->series().kind == kind)
      return view.BringIntoView(*place.area, place.lane);
  }
}

// The choice is kept across restarts.
void AddChartCommand(Workspace& workspace, ChartKind kind, const char* text, const char* keys) {
  const QString setting = QString("charts/") + NameOf(kind);
  QAction* action =
      workspace.AddCommand("Charts", text, {{keys}}, [&workspace] { workspace.ShowTimeline(); });
  action->setCheckable(true);
  action->setChecked(QSettings().value(setting).toBool());
  const auto apply = [=, &workspace](bool reveals) {
    workspace.Change([&](timeline::View& view) {
      view.shown_charts &= ~timeline::BitOf(kind);
      if (action->isChecked()) view.shown_charts |= timeline::BitOf(kind);
      view.ScrollTo(view.scroll());
      if (action->isChecked() && reveals) RevealChart(kind, view);
    });
  };
  QObject::connect(action, &QAction::toggled, action, [=](bool checked) {
    QSettings().setValue(setting, checked);
    apply(true);
  });
  workspace.Listen(action, Workspace::kTrace, [=](unsigned) {
    if (action->isChecked()) apply(false);
  });
}

}  // namespace

void ShowInTimeline(Workspace& workspace, ObjectRef ref) {
  workspace.ShowTimeline();
  workspace.Change([&](timeline::View& view) {
    if (!timeline::ShowObject(ref, view))
      workspace.Tell("No queue shows it: the trace lacks its times or its queue");
  });
}

void AddObjectWindows(Workspace& workspace) {
  workspace.open_object = AddObjectViewer(workspace);
  AddModuleInfo(workspace);
  AddGoto(workspace);
  AddChartCommand(workspace, ChartKind::kPresent, "&Present Charts", "Ctrl+F6");
  AddChartCommand(workspace, ChartKind::kMemory, "&Memory Charts", "Ctrl+F7");
  AddChartCommand(workspace, ChartKind::kReference, "&Reference Charts", "Ctrl+F8");
  AddChartCommand(workspace, ChartKind::kPower, "P&ower Charts", "Ctrl+F9");
  AddChartCommand(workspace, ChartKind::kHeat, "&Thermal Charts", "Ctrl+F10");
}

}  // namespace stallscope::viewer
