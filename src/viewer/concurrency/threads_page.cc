// The Threads view: the lanes, and under them the legend and the reports. What is clicked goes to the
// Details pane.
#include <QCheckBox>
#include <QComboBox>
#include <QHBoxLayout>
#include <QSpinBox>
#include <QSplitter>
#include <QToolButton>

#include "report/concurrency_text.h"
#include "timeline/concurrency/paint.h"
#include "viewer/concurrency/lane_plot.h"
#include "viewer/concurrency/report_view.h"

namespace stallscope::concurrency {
namespace {

using viewer::Workspace;

State StateOf(const Report::Row& legend_row) {
  return std::ranges::find(kStates, std::get<std::string>(legend_row.cells.front()), &StateName::key)->state;
}

QVBoxLayout* TightColumn(QWidget* owner) {
  auto* layout = new QVBoxLayout(owner);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  return layout;
}

class ThreadsPage : public Page {
 public:
  explicit ThreadsPage(Workspace& workspace)
      : workspace_(workspace),
        plot_(new LanePlot(workspace)),
        legend_(new ReportView(workspace, "thread_legend", 12)),
        profile_(new ReportView(workspace, "thread_profile")),
        summary_(new ReportView(workspace, "thread_summary", 120)),
        disk_(new ReportView(workspace, "disk_operations")) {
    auto* below = new QSplitter;
    connect(shows_reports_, &QToolButton::toggled, below, &QWidget::setVisible);
    below->addWidget(legend_);
    below->addWidget(MakeReports());
    below->setStretchFactor(1, 1);
    below->setSizes({340, 1000});
    auto* panes = new QSplitter(Qt::Vertical);
    panes->addWidget(plot_->Framed());
    panes->addWidget(below);
    panes->setSizes({6400, 3600});  // Only their ratio counts.
    for (QSplitter* splitter : {below, panes}) {
      splitter->setHandleWidth(1);
      splitter->setChildrenCollapsible(false);
    }
    note_->setObjectName("threads_note");
    note_->setTextFormat(Qt::PlainText);
    note_->setWordWrap(true);
    note_->setContentsMargins(10, 0, 10, 6);
    note_->setForegroundRole(QPalette::PlaceholderText);
    QVBoxLayout* layout = TightColumn(this);
    layout->addLayout(MakeTools());
    layout->addWidget(note_);
    layout->addWidget(panes, 1);
    Connect();
  }

  void SetChannels(std::shared_ptr<const Channels> channels, bool is_rebuilt) override {
    if (!is_rebuilt) {
      for (ReportView* view : {legend_, profile_, summary_, disk_}) view->Clear();
    }
    std::string note;
    if (channels) {
      note = WhyWaitsAreVague(*channels->activity->trace);
      const std::string gpu =
          channels->activity->engines.empty() ? "" : WhyNoGpuActivity(*channels->activity, kAllTime);
      note += (note.empty() || gpu.empty() ? "" : " ") + gpu;
    }
    note_->setText(PlainText(note));
    note_->setVisible(!note.empty());
    plot_->SetChannels(std::move(channels), is_rebuilt);
    Sum();
  }

 protected:
  // In a low window the reports give way to the lanes, until there is room again or they are asked for.
  void resizeEvent(QResizeEvent* /*event*/) override {
    constexpr int kLowestForBoth = 520;
    if (std::exchange(has_room_, height() >= kLowestForBoth) != has_room_)
      shows_reports_->setChecked(has_room_);
  }

 private:
  const timeline::Theme& theme() const {
    return timeline::ThemeFor(workspace_.view() != nullptr && workspace_.view()->options.dark);
  }

  QLayout* MakeTools() {
    auto* sort = new QComboBox;
    sort->setObjectName("sort_threads");
    sort->setPlaceholderText("Sort Threads By");
    sort->addItem("Start");
    for (const StateName& name : kStates) sort->addItem(name.title);
    sort->setMaxVisibleItems(sort->count());
    connect(sort, &QComboBox::activated, this, [sort, this](int index) {
      sort->setCurrentIndex(-1);
      plot_->Arrange([&](Board& board) {
        board.SortThreads(index == 0 ? std::nullopt : std::optional(kStates[index - 1].state),
                          ReportedRange(*workspace_.view()));
      });
    });
    auto* tools = new QHBoxLayout;
    tools->setContentsMargins(8, 4, 8, 4);
    tools->setSpacing(4);
    tools->addWidget(sort);
    for (QAction* action : plot_->actions()) {
      auto* button = new QToolButton;
      button->setObjectName(action->text());
      button->setDefaultAction(action);
      button->setAutoRaise(true);
      tools->addWidget(button);
    }
    tools->addStretch();
    shows_reports_->setObjectName("Reports");
    shows_reports_->setText("Reports");
    shows_reports_->setToolTip("Show the legend and the reports under the lanes");
    shows_reports_->setAutoRaise(true);
    shows_reports_->setCheckable(true);
    shows_reports_->setChecked(true);
    tools->addWidget(shows_reports_);
    return tools;
  }

  QWidget* MakeReports() {
    noise_->setObjectName("noise");
    noise_->setRange(0, 99);
    noise_->setValue(static_cast<int>(ProfileOptions().noise_percent));
    noise_->setSuffix("%");
    just_my_code_->setObjectName("just_my_code");
    auto* options = new QHBoxLayout;
    options->setContentsMargins(10, 4, 8, 4);
    options->setSpacing(8);
    options->addWidget(profile_title_, 1);
    options->addWidget(just_my_code_);
    options->addWidget(new QLabel("Noise reduction"));
    options->addWidget(noise_);
    auto* profile = new QWidget;
    QVBoxLayout* layout = TightColumn(profile);
    layout->addLayout(options);
    layout->addWidget(profile_, 1);
    reports_->setObjectName("thread_reports");
    reports_->setDocumentMode(true);
    reports_->addTab(profile, "Profile Report");
    reports_->addTab(summary_, "Per Thread Summary");
    reports_->addTab(disk_, "Disk Operations");
    return reports_;
  }

  void Connect() {
    legend_->tree().setSelectionMode(QAbstractItemView::SingleSelection);
    legend_->bar_of = [this](const Report::Row& row) {
      return ReportView::Bar{{ColorOf(StateOf(row), theme()), 1}};
    };
    legend_->on_selection = [this] {
      if (legend_->Selected().empty()) return;
      state_ = StateOf(*legend_->Selected().front());
      profile_->Clear();
      Profile();
      reports_->setCurrentIndex(0);
    };
    summary_->bar_of = [this](const Report::Row& row) { return BarOfThread(row); };
    for (ReportView* view : {summary_, disk_}) {
      view->on_selection = [view, this] {
        std::vector<ThreadId> threads;
        for (const Report::Row* row : view->Selected()) threads.push_back(row->thread);
        plot_->Reveal(threads);
      };
    }
    connect(noise_, &QSpinBox::valueChanged, this, [this] { Profile(); });
    connect(just_my_code_, &QCheckBox::toggled, this, [this] { Profile(); });
    plot_->on_lanes_shown = [this] { Sum(); };
    workspace_.Listen(this, Workspace::kRange | Workspace::kSelection, [this](unsigned) {
      if (workspace_.view() != nullptr && ReportedRange(*workspace_.view()) != scope_.range) Sum();
    });
  }

  ReportView::Bar BarOfThread(const Report::Row& row) const {
    const size_t first = row.cells.size() - kStates.size();
    ReportView::Bar bar;
    double all = 0;
    for (size_t index = 0; index < kStates.size(); ++index) {
      bar.emplace_back(ColorOf(kStates[index].state, theme()), std::get<int64_t>(row.cells[first + index]));
      all += bar.back().second;
    }
    for (auto& part : bar) part.second /= all;
    return bar;
  }

  void Sum() {
    scope_ = {};
    const std::optional<Board>& board = plot_->board();
    if (!board || workspace_.view() == nullptr) return;
    scope_ = {board->channels().activity, ReportedRange(*workspace_.view()), board->ShownThreads()};
    legend_->Show([scope = scope_](const KeepGoing&) { return ReportStates(scope); });
    summary_->Show([scope = scope_](const KeepGoing&) { return ReportThreads(scope); });
    disk_->Show([scope = scope_](const KeepGoing&) { return ReportDiskOperations(scope); });
    Profile();
  }

  void Profile() {
    profile_title_->setText(
        QString("<b>%1</b> in the lanes shown. Click the legend for another state.").arg(TitleOf(state_)));
    if (!scope_.activity) return;
    const ProfileOptions options{state_, static_cast<double>(noise_->value()), just_my_code_->isChecked()};
    profile_->Show([scope = scope_, options](const KeepGoing& keep_going) {
      return ReportProfile(scope, options, keep_going);
    });
  }

  Workspace& workspace_;
  LanePlot* plot_;
  ReportView* legend_;
  ReportView* profile_;
  ReportView* summary_;
  ReportView* disk_;
  QLabel* note_ = new QLabel;
  QTabWidget* reports_ = new QTabWidget;
  QLabel* profile_title_ = new QLabel;
  QSpinBox* noise_ = new QSpinBox;
  QCheckBox* just_my_code_ = new QCheckBox("Just My Code");
  QToolButton* shows_reports_ = new QToolButton;
  bool has_room_ = true;
  Scope scope_;
  State state_ = State::kExecution;
};

}  // namespace

Page* MakeThreadsPage(Workspace& workspace) { return new ThreadsPage(workspace); }

}  // namespace stallscope::concurrency
