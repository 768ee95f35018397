// CPU Utilization, with GPU Activity beneath it.
#include <QSplitter>
#include <QVBoxLayout>

#include "report/concurrency_text.h"
#include "timeline/concurrency/paint.h"
#include "viewer/concurrency/page.h"

namespace stallscope::concurrency {
namespace {

using viewer::Workspace;

constexpr float kLegendMargin = 200;

class UtilizationPlot : public viewer::TimePlot {
 public:
  UtilizationPlot(Workspace& workspace, Resource resource)
      : TimePlot(workspace, kLabelMargin, kLegendMargin),
        resource_(resource),
        note_(new PlotNote(*this, resource == Resource::kCores ? "cpu_note" : "gpu_note")) {
    setObjectName(resource == Resource::kCores ? "cpu_utilization" : "gpu_activity");
    setMinimumHeight(112);
    workspace.Listen(this, Workspace::kRange, [this](unsigned) { Explain(); });
  }

  void SetActivity(std::shared_ptr<const Activity> activity) {
    activity_ = std::move(activity);
    Explain();
    update();
  }

 protected:
  void Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) override {
    if (activity_)
      PaintUtilization(*activity_, resource_, axis, timeline::ThemeFor(view.options.dark), canvas);
  }
  timeline::Tooltip TooltipAt(timeline::Point point) const override {
    return activity_ ? UtilizationTooltip(*activity_, resource_, axis(), point.x) : timeline::Tooltip{};
  }
  void showEvent(QShowEvent* /*event*/) override { Explain(); }

 private:
  void Explain() {
    if (!isVisible()) return;
    if (!activity_ || workspace().view() == nullptr) return note_->Say({});
    const auto why = resource_ == Resource::kCores ? WhyNoCpuActivity : WhyNoGpuActivity;
    note_->Say(why(*activity_, workspace().view()->range()));
  }

  Resource resource_;
  PlotNote* note_;
  std::shared_ptr<const Activity> activity_;
};

class UtilizationPage : public Page {
 public:
  explicit UtilizationPage(Workspace& workspace)
      : cpu_(new UtilizationPlot(workspace, Resource::kCores)),
        gpu_(new UtilizationPlot(workspace, Resource::kEngines)) {
    auto* panes = new QSplitter(Qt::Vertical);
    panes->addWidget(cpu_);
    panes->addWidget(gpu_);
    panes->setHandleWidth(1);
    panes->setChildrenCollapsible(false);
    panes->setSizes({600, 400});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(new viewer::Ruler(workspace, kLabelMargin, kLegendMargin));
    layout->addWidget(panes);
  }

  void SetChannels(std::shared_ptr<const Channels> channels, bool /*is_rebuilt*/) override {
    for (UtilizationPlot* plot : {cpu_, gpu_}) plot->SetActivity(channels ? channels->activity : nullptr);
  }

 private:
  UtilizationPlot* cpu_;
  UtilizationPlot* gpu_;
};

}  // namespace

Page* MakeUtilizationPage(Workspace& workspace) { return new UtilizationPage(workspace); }

}  // namespace stallscope::concurrency
