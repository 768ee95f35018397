#include "viewer/stacks/stacks_tab.h"

#include <fmt/core.h>

#include <QFile>
#include <QFileDialog>
#include <QFileInfo>
#include <QHBoxLayout>
#include <QVBoxLayout>

#include "base/process.h"
#include "base/text.h"
#include "report/profile_text.h"

namespace stallscope::viewer {

using stacks::Shape;

struct StacksTab::Request {
  std::shared_ptr<StackCache> cache;
  stacks::StackQuery query;
  stacks::Detail detail;
  std::string search;
  Page page;
  std::string scope;  // In words.
  std::string frame_name;
  bool wants_tasks;
  bool wants_plot;
};

struct StacksTab::Answer {
  ShownStacks shown;
  std::shared_ptr<const stacks::Flame> flame;
  std::string summary;
  std::pair<std::vector<ProcessId>, std::vector<ThreadId>> tasks;
  std::shared_ptr<const std::vector<Time>> times;
};

StacksTab::StacksTab(Workspace& workspace)
    : workspace_(workspace),
      symbols_(workspace),
      plot_(new SamplePlot(workspace)),
      callers_(new CallersPane(workspace)) {
  setObjectName("stacks");
  const auto show_callers = [this](const std::string& label) {
    callers_->Choose(label);
    views_->setCurrentIndex(kCallers);
  };
  pages_->addWidget(flame_ = new FlameGraph(workspace, show_callers));
  pages_->addWidget(top_down_ = new TreePane(workspace, "stack_top_down", show_callers));
  pages_->addWidget(bottom_up_ = new TreePane(workspace, "stack_bottom_up", show_callers));
  pages_->addWidget(callers_);
  pages_->addWidget(message_);
  message_->setObjectName("empty");
  message_->setAlignment(Qt::AlignCenter);
  message_->setWordWrap(true);
  message_->setMargin(48);
  message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  views_->setObjectName("stack_views");
  for (const char* title : {"Flame Graph", "Top-Down", "Bottom-Up", "Callers", "What Grew"})
    views_->addTab(title);
  views_->setTabVisible(kGrown, false);
  views_->setUsesScrollButtons(false);
  summary_->setObjectName("stack_summary");
  summary_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  for (QLabel* label : {message_, summary_}) label->setTextFormat(Qt::PlainText);

  auto* heading = new QHBoxLayout;
  heading->setContentsMargins(0, 0, 10, 0);
  heading->addWidget(views_);
  heading->addWidget(summary_, 1);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(controls_);
  layout->addWidget(ruler_ = new Ruler(workspace, SamplePlot::kLeftMargin, SamplePlot::kRightMargin));
  layout->addWidget(plot_);
  layout->addLayout(heading);
  layout->addWidget(pages_, 1);
  setFocusProxy(views_);

  controls_->on_changed = [this] { Refresh(); };
  controls_->on_next_match = [this] {
    if (table() != nullptr) table()->GoToMatch(true);
  };
  symbols_.on_changed = [this] {
    if (dialog_ != nullptr && dialog_->isVisible()) dialog_->Refresh();
  };
  connect(&controls_->symbols_button(), &QPushButton::clicked, this, &StacksTab::ShowSymbols);
  connect(views_, &QTabBar::currentChanged, this, [this] {
    found_.clear();
    Refresh();
  });
  workspace.Listen(
      this,
      Workspace::kTrace | Workspace::kRange | Workspace::kSelection | Workspace::kPaths | Workspace::kSymbols,
      [this](unsigned topics) { OnChanged(topics); });
}

void StacksTab::ShowSymbols() {
  if (dialog_ == nullptr) dialog_ = new SymbolsDialog(symbols_, this);
  if (symbols_.state() == SymbolSearch::State::kNotStarted) symbols_.Start(false);
  dialog_->Refresh();
  dialog_->show();
  dialog_->raise();
  dialog_->activateWindow();
}

void StacksTab::OnChanged(unsigned topics) {
  if ((topics & Workspace::kTrace) != 0) {
    controls_->Reset(workspace_.trace());
    plot_->Show(nullptr, 0);
    plotted_.reset();
    found_.clear();
    flame_->Show(nullptr);
    late_.reset();
    top_down_->Show({});
    bottom_up_->Show({});
    callers_->Show({});
    ShowMessage("Reading the stacks…");
    asked_.reset();
  }
  if ((topics & (Workspace::kTrace | Workspace::kSymbols)) != 0) grown_.reset();
  const timeline::View* view = workspace_.view();
  // Zooming under a selection changes nothing here, and neither does tracking the mouse.
  const bool is_same = view != nullptr && asked_ &&
                       (topics & (Workspace::kPaths | Workspace::kSymbols)) == 0 &&
                       (views_->currentIndex() == kGrown || *asked_ == controls_->Query(*view));
  if (!isVisible()) {
    is_stale_ = true;
  } else if (!is_same) {
    Refresh();
  }
}

void StacksTab::showEvent(QShowEvent* /*event*/) {
  if (is_stale_) Refresh();
}

void StacksTab::Refresh() {
  const timeline::View* view = workspace_.view();
  is_stale_ = view == nullptr || !symbols_.cache() || !isVisible();
  if (is_stale_) return;
  controls_->ListPaths(*view);
  asked_ = controls_->Query(*view);
  OfferGrowth(*view);
  const bool is_of_growth = views_->currentIndex() == kGrown;
  controls_->EnableFilters(!is_of_growth);
  for (QWidget* of_range : {ruler_, static_cast<QWidget*>(plot_)}) of_range->setVisible(!is_of_growth);
  if (is_of_growth) return RefreshGrowth(*view);
  const Request request{symbols_.cache(),
                        *asked_,
                        controls_->detail(),
                        controls_->search(),
                        static_cast<Page>(views_->currentIndex()),
                        view->selected_range ? "Selection" : (view->highlight ? "Highlighted" : "In view"),
                        controls_->FrameOfPath(),
                        !controls_->has_tasks(),
                        plotted_ != std::pair(asked_->processes, asked_->threads)};
  const auto work = [this, request](const BackgroundJob::Handle& job) {
    if (const std::shared_ptr<Answer> answer = Compute(request, job))
      job.Post([this, request, answer] { Show(request, *answer); });
  };
  workspace_.Run(job_, "Adding up stacks", work, this, [this] { ShowCancelled(); });
}

void StacksTab::ShowCancelled() {
  is_stale_ = true;
  asked_.reset();
  ShowMessage("Cancelled. Change the range or any choice to start again.");
}

// A late frame that is new takes the place of the flame graph, but not that of a table.
void StacksTab::OfferGrowth(const timeline::View& view) {
  const auto found = std::ranges::find_if(view.paths(), [](const auto& path) {
    return path->path.target.frame && !path->causes.empty() && path->causes.front().unit != Unit::kStall;
  });
  const std::shared_ptr<const timeline::PathArea> late =
      found == view.paths().end() || !view.chart() ? nullptr : *found;
  const bool is_new = std::exchange(late_, late) != late;
  if (is_new) grown_.reset();
  const QSignalBlocker quiet(views_);
  if (!late && views_->currentIndex() == kGrown) views_->setCurrentIndex(kFlame);
  if (views_->isTabVisible(kGrown) != (late != nullptr)) {
    views_->setTabVisible(kGrown, late != nullptr);
    views_->updateGeometry();
  }
  if (late && is_new && views_->currentIndex() == kFlame) views_->setCurrentIndex(kGrown);
}

void StacksTab::RefreshGrowth(const timeline::View& view) {
  const auto work = [this, trace = workspace_.trace(), late = late_, chart = view.chart(), known = grown_,
                     search = controls_->search()](const BackgroundJob::Handle& job) {
    const std::shared_ptr<const stacks::Flame> flame =
        known ? known
              : std::make_shared<stacks::Flame>(stacks::FlameOfAccount(*trace, *late, &chart->frames));
    std::shared_ptr<std::vector<bool>> matches;
    if (!search.empty()) {
      matches = std::make_shared<std::vector<bool>>();
      for (const stacks::Call& call : flame->calls)
        matches->push_back(ContainsIgnoringCase(call.Label(), search));
    }
    job.Post([=, this] {
      grown_ = flame;
      if (flame->empty()) return ShowMessage("The trace has no stacks and no zones on this path.");
      summary_->setText(PlainText(
          fmt::format("The {} path of {}", FormatDuration(flame->nodes.front().time), late->frame_name)));
      pages_->setCurrentWidget(flame_);
      flame_->SetForm(false, true);
      flame_->Show(flame, matches);
    });
  };
  workspace_.Run(job_, "Comparing stacks", work, this, [this] { ShowCancelled(); });
}

std::shared_ptr<StacksTab::Answer> StacksTab::Compute(const Request& request,
                                                      const BackgroundJob::Handle& job) {
  constexpr Shape kShapes[] = {Shape::kTopDown, Shape::kTopDown, Shape::kBottomUp, Shape::kFunctions};
  const auto names = request.cache->Named(request.detail, [&](double share) { return job.Report(share); });
  if (!names) return nullptr;
  const auto profile = stacks::MakeProfile(names, request.query);
  if (job.cancelled()) return nullptr;
  auto answer = std::make_shared<Answer>();
  answer->shown.tree = std::make_shared<stacks::CallTree>(profile, kShapes[request.page]);
  if (request.page == kFlame) answer->flame = std::make_shared<stacks::Flame>(FlameOfProfile(*profile));
  answer->summary = fmt::format("{}: {}", request.scope, Summarize(*profile, request.frame_name));
  if (!request.search.empty()) {
    answer->shown.matches = std::make_shared<std::vector<bool>>(names->Matching(request.search));
    const Duration time = profile->TimeIn(*answer->shown.matches);
    if (request.query.containing.empty())
      answer->summary +=
          time == 0 ? ". Nothing matches"
                    : fmt::format(". Matches: {} ({})", FormatDuration(time), ShareText(*profile, time));
  }
  if (request.wants_tasks) answer->tasks = names->index->Tasks();
  if (request.wants_plot)
    answer->times = std::make_shared<std::vector<Time>>(SampleTimes(*names->index, request.query));
  return answer;
}

void StacksTab::Show(const Request& request, const Answer& answer) {
  const stacks::Profile& profile = answer.shown.tree->profile();
  const stacks::StackIndex& index = *profile.names->index;
  if (request.wants_tasks) controls_->ListTasks(index.trace, answer.tasks.first, answer.tasks.second);
  if (request.wants_plot) {
    plot_->Show(answer.times, index.sample_period > 0 ? index.sample_period : stacks::kAssumedPeriod);
    plotted_ = {request.query.processes, request.query.threads};
  }
  if (profile.total().empty()) return ShowMessage(PlainText(WhyEmpty(profile)));
  summary_->setText(PlainText(answer.summary));
  pages_->setCurrentIndex(request.page);
  if (request.page == kFlame) {
    flame_->SetForm(false, false);
    return flame_->Show(answer.flame, answer.shown.matches);
  }
  if (request.page == kCallers) {
    callers_->Show(answer.shown);
  } else {
    table()->Show(answer.shown);
  }
  if (std::exchange(found_, request.search) != request.search) table()->GoToMatch(false);
}

void StacksTab::ShowMessage(const QString& text) {
  summary_->clear();
  message_->setText(text);
  pages_->setCurrentWidget(message_);
}

TreePane* StacksTab::table() const {
  TreePane* const tables[] = {nullptr, top_down_, bottom_up_, &callers_->functions(), nullptr};
  return tables[views_->currentIndex()];
}

void StacksTab::ExportFolded() {
  auto* dialog = new QFileDialog(this, "Export Folded Stacks", workspace_.trace_path() + ".folded");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& path) {
    if (workspace_.view() == nullptr) return;
    if (QFileInfo(path) == QFileInfo(workspace_.trace_path()))
      return workspace_.Tell("That is the trace itself");
    controls_->ListPaths(*workspace_.view());
    const auto work = [this, path, cache = symbols_.cache(), query = controls_->Query(*workspace_.view()),
                       detail = controls_->detail()](const BackgroundJob::Handle& job) {
      const auto names = cache->Named(detail, [&](double share) { return job.Report(share); });
      if (!names) return;
      const auto profile = stacks::MakeProfile(names, query);
      std::string text;
      WriteFolded(*profile, [&](const std::string& line) { text.append(line).push_back('\n'); });
      if (job.cancelled()) return;
      const Status status = text.empty() ? Error{WhyEmpty(*profile)}
                                         : WriteWholeFile(QFile::encodeName(path).toStdString(), text);
      job.Post([=, this] { workspace_.Tell(status ? "Wrote " + path : PlainText(status.error().message)); });
    };
    workspace_.Run(exporting_, "Exporting stacks", work);
  });
  dialog->open();
}

}  // namespace stallscope::viewer
