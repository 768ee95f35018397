// The Cores view: which thread had each core, over the table of cross-core switches that filters it.
#include <QSplitter>
#include <QVBoxLayout>

#include "report/concurrency_text.h"
#include "timeline/concurrency/paint.h"
#include "viewer/concurrency/page.h"
#include "viewer/concurrency/report_view.h"

namespace stallscope::concurrency {
namespace {

using viewer::Workspace;

class CoresPlot : public ScrollingPlot {
 public:
  explicit CoresPlot(Workspace& workspace)
      : ScrollingPlot(workspace), note_(new PlotNote(*this, "cores_note")) {
    setObjectName("cores");
  }

  void SetChannels(std::shared_ptr<const Channels> channels, bool keeps_tracks) {
    channels_ = std::move(channels);
    const bool lacks_cores = channels_ && channels_->activity->cores.empty();
    note_->Say(lacks_cores ? WhyNoCpuActivity(*channels_->activity, kAllTime) : "");
    if (keeps_tracks) return;
    tracks_ = std::make_shared<Tracks>();
    Filter({});
    Refit();
  }

  // None: all of the subject's.
  void Filter(std::vector<ThreadId> threads) {
    job_.Cancel();
    threads_ = std::move(threads);
    is_stale_ = true;
    if (isVisible()) Build();
  }

 protected:
  size_t MostScroll() const override { return Layout().most_scroll; }
  void Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) override {
    if (channels_)
      PaintCores(*channels_, *tracks_, Layout(), axis, timeline::ThemeFor(view.options.dark), canvas);
  }
  timeline::Tooltip TooltipAt(timeline::Point point) const override {
    if (!channels_ || channels_->activity->cores.empty()) return {};
    return CoresTooltip(*channels_->activity->trace, Layout(), axis(), point);
  }
  void showEvent(QShowEvent* /*event*/) override { Build(); }

 private:
  using Tracks = std::vector<timeline::Track>;

  CoresLayout Layout() const {
    return {channels_ ? channels_->activity->cores.size() : 0, static_cast<float>(height()), scroll()};
  }

  void Build() {
    if (!channels_ || !std::exchange(is_stale_, false)) return;
    const std::shared_ptr<const Activity> activity = channels_->activity;
    const auto work = [this, activity, threads = threads_.empty() ? activity->subject.threads : threads_](
                          const viewer::BackgroundJob::Handle& job) {
      const auto tracks = std::make_shared<const Tracks>(
          BuildCoreTracks(*activity, threads, [&](double share) { return job.Report(share); }));
      job.Post([this, tracks] {
        tracks_ = tracks;
        if (!channels_->activity->cores.empty()) note_->Say({});
        update();
      });
    };
    workspace().Run(job_, "Reading the cores", work, this, [this] {
      is_stale_ = true;
      note_->Say("Cancelled. Select a thread below to try again.");
    });
  }

  PlotNote* note_;
  std::shared_ptr<const Channels> channels_;
  std::shared_ptr<const Tracks> tracks_ = std::make_shared<Tracks>();
  std::vector<ThreadId> threads_;
  bool is_stale_ = false;
  viewer::BackgroundJob job_;
};

class CoresPage : public Page {
 public:
  explicit CoresPage(Workspace& workspace)
      : workspace_(workspace),
        plot_(new CoresPlot(workspace)),
        table_(new ReportView(workspace, "core_switches", 12)) {
    auto* panes = new QSplitter(Qt::Vertical);
    panes->addWidget(plot_->Framed());
    panes->addWidget(table_);
    panes->setHandleWidth(1);
    panes->setChildrenCollapsible(false);
    panes->setSizes({600, 400});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(panes);
    table_->bar_of = [this](const Report::Row& row) {
      return ReportView::Bar{{channels_->ColorOf(row.thread), 1}};
    };
    table_->on_selection = [this] {
      std::vector<ThreadId> threads;
      for (const Report::Row* row : table_->Selected()) threads.push_back(row->thread);
      plot_->Filter(std::move(threads));
    };
    workspace.Listen(this, Workspace::kRange | Workspace::kSelection, [this](unsigned) { Count(); });
  }

  void SetChannels(std::shared_ptr<const Channels> channels, bool is_rebuilt) override {
    if (!is_rebuilt) table_->Clear();
    channels_ = std::move(channels);
    plot_->SetChannels(channels_, is_rebuilt);
    counted_.reset();
    Count();
  }

 private:
  void Count() {
    if (!channels_ || workspace_.view() == nullptr) return;
    const TimeRange range = ReportedRange(*workspace_.view());
    if (std::exchange(counted_, range) == range) return;
    table_->Show([activity = channels_->activity, range](const KeepGoing&) {
      return ReportCores({activity, range, activity->subject.threads});
    });
  }

  Workspace& workspace_;
  CoresPlot* plot_;
  ReportView* table_;
  std::shared_ptr<const Channels> channels_;
  std::optional<TimeRange> counted_;
};

}  // namespace

Page* MakeCoresPage(Workspace& workspace) { return new CoresPage(workspace); }

}  // namespace stallscope::concurrency
