#include "viewer/stacks/stack_controls.h"

#include <QAbstractItemView>
#include <QHBoxLayout>
#include <algorithm>

#include "analysis/basics/target.h"
#include "analysis/basics/task_labels.h"
#include "viewer/stacks/stack_pane.h"

namespace stallscope::viewer {
namespace {

template <typename Id>
std::vector<Id> ChosenIn(const QComboBox& box) {
  if (box.currentIndex() <= 0) return {};
  return {static_cast<Id>(box.currentData().toUInt())};
}

}  // namespace

StackControls::StackControls() {
  measure_->addItems({"Running time", "Waiting time", "Critical path"});
  detail_->addItems({"By function", "By source line", "By module"});
  search_->setPlaceholderText("Search functions");
  search_->setClearButtonEnabled(true);
  only_matches_->setToolTip("Leave out the stacks in which the search finds nothing");
  for (QComboBox* box : {path_, process_, thread_}) {
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(8);
    box->view()->setMinimumWidth(340);
  }
  struct Part {
    QWidget* widget;
    const char* name;
    const char* spoken;
    int stretch;
  };
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(8, 6, 8, 6);
  for (const Part& part : {Part{measure_, "stack_measure", "Time to add up", 0},
                           {path_, "stack_path", "Critical path", 3},
                           {process_, "stack_process", "Process", 3},
                           {thread_, "stack_thread", "Thread", 3},
                           {detail_, "stack_detail", "What a frame is", 0},
                           {search_, "stack_search", "Search functions", 4},
                           {only_matches_, "stack_only_matches", "Only matches", 0},
                           {symbols_, "stack_symbols", "Symbols", 0}}) {
    part.widget->setObjectName(part.name);
    part.widget->setAccessibleName(part.spoken);
    layout->addWidget(part.widget, part.stretch);
  }
  path_->hide();
  Reset(nullptr);
  // A path goes through other programs too.
  connect(measure_, &QComboBox::currentIndexChanged, this, [this](int measure) {
    if (measure == static_cast<int>(stacks::Measure::kPath) && IsTargetChosen()) process_->setCurrentIndex(0);
  });
  connect(process_, &QComboBox::currentIndexChanged, this, &StackControls::ListThreads);
  const auto changed = [this] {
    path_->setVisible(measure_->currentIndex() == static_cast<int>(stacks::Measure::kPath));
    on_changed();
  };
  for (QComboBox* box : {measure_, path_, process_, thread_, detail_})
    connect(box, &QComboBox::currentIndexChanged, this, changed);
  connect(search_, &QLineEdit::textChanged, this, changed);
  connect(only_matches_, &QCheckBox::toggled, this, changed);
  connect(search_, &QLineEdit::returnPressed, this, [this] { on_next_match(); });
}

void StackControls::Reset(const std::shared_ptr<const Trace>& trace) {
  paths_.clear();
  target_.clear();
  const QSignalBlocker quiet_path(path_);
  const QSignalBlocker quiet_process(process_);
  path_->clear();
  process_->clear();
  process_->addItem("All processes");
  if (trace) std::ranges::copy(ProcessesOfTarget(*trace), std::back_inserter(target_));
  if (!target_.empty()) {
    process_->addItem("The recorded program");
    if (measure_->currentIndex() != static_cast<int>(stacks::Measure::kPath)) process_->setCurrentIndex(1);
  }
  ListTasks(nullptr, {}, {});
}

void StackControls::EnableFilters(bool enabled) {
  for (QWidget* filter : std::initializer_list<QWidget*>{measure_, process_, thread_, detail_, only_matches_})
    filter->setEnabled(enabled);
}

std::vector<ProcessId> StackControls::ChosenProcesses() const {
  return IsTargetChosen() ? target_ : ChosenIn<ProcessId>(*process_);
}

void StackControls::ListTasks(std::shared_ptr<const Trace> trace, const std::vector<ProcessId>& processes,
                              std::vector<ThreadId> threads) {
  trace_ = std::move(trace);
  threads_ = std::move(threads);
  for (const ProcessId process : processes)
    process_->addItem(PlainText(ProcessLabel(*trace_, process)), Index(process));
  ListThreads();
}

void StackControls::ListThreads() {
  const std::vector<ProcessId> chosen = ChosenProcesses();
  const QSignalBlocker quiet(thread_);
  thread_->clear();
  thread_->addItem("All threads");
  for (const ThreadId id : threads_) {
    const Thread& thread = trace_->threads[id];
    const auto is_chosen = [&](ProcessId process) { return std::ranges::binary_search(chosen, process); };
    if (!chosen.empty() && !is_chosen(thread.process) &&
        std::ranges::none_of(thread.former_names, is_chosen, &Thread::FormerName::process))
      continue;
    thread_->addItem(PlainText(ThreadLabel(*trace_, id, kMaxTime)), Index(id));
  }
}

void StackControls::ListPaths(const timeline::View& view) {
  path_->setEnabled(!view.paths().empty());
  if (paths_ == view.paths()) return;
  const auto current = static_cast<size_t>(path_->currentIndex());
  std::shared_ptr<const timeline::PathArea> chosen = current < paths_.size() ? paths_[current] : nullptr;
  const QSignalBlocker quiet(path_);
  path_->clear();
  for (const auto& path : view.paths()) {
    path_->addItem(PlainText(path->area.lanes.front().label));
    if (std::ranges::find(paths_, path) == paths_.end()) chosen = path;
  }
  paths_ = view.paths();
  if (const auto found = std::ranges::find(paths_, chosen); found != paths_.end())
    path_->setCurrentIndex(static_cast<int>(found - paths_.begin()));
}

std::string StackControls::FrameOfPath() const {
  const auto current = static_cast<size_t>(path_->currentIndex());
  return current < paths_.size() ? paths_[current]->frame_name : "";
}

stacks::StackQuery StackControls::Query(const timeline::View& view) const {
  stacks::StackQuery query{static_cast<stacks::Measure>(measure_->currentIndex()),
                           {view.selected_range.value_or(view.range())},
                           ChosenProcesses(),
                           ChosenIn<ThreadId>(*thread_)};
  // The last event lies at the trace's end itself.
  if (query.ranges.back().end == view.trace().info.range.end) ++query.ranges.back().end;
  if (!view.selected_range && view.highlight) {
    query.ranges = view.highlight->ranges;
    const bool has_tasks = !view.highlight->threads.empty() || !view.highlight->processes.empty();
    if (has_tasks && (query.processes.empty() || IsTargetChosen()) && query.threads.empty()) {
      query.threads = view.highlight->threads;
      query.processes = query.threads.empty() ? view.highlight->processes : std::vector<ProcessId>();
    }
  }
  if (const auto current = static_cast<size_t>(path_->currentIndex()); current < paths_.size())
    query.path = {paths_[current], &paths_[current]->path};
  if (only_matches_->isChecked()) query.containing = search();
  return query;
}

}  // namespace stallscope::viewer
