// The Concurrency tab: a choice of process, and three views of it.
#include <QComboBox>
#include <QHBoxLayout>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabBar>
#include <array>

#include "viewer/concurrency/page.h"
#include "viewer/concurrency/saved.h"
#include "viewer/widgets/time_input.h"

namespace stallscope::concurrency {
namespace {

using viewer::BackgroundJob;
using viewer::Workspace;

constexpr const char* kViews[] = {"Utilization", "Threads", "Cores"};

QString ChoiceText(const Subject& subject) {
  QStringList figures;
  if (subject.cpu_time > 0) figures << "CPU " + PlainText(FormatDuration(subject.cpu_time));
  if (subject.gpu_time > 0) figures << "GPU " + PlainText(FormatDuration(subject.gpu_time));
  return PlainText(subject.label).left(100) + (figures.isEmpty() ? "" : "  —  " + figures.join(", "));
}

class ConcurrencyTab : public QWidget {
 public:
  explicit ConcurrencyTab(Workspace& workspace) : workspace_(workspace) {
    setObjectName("concurrency");
    // Before the pages listen, so that none of them meets a new view with the old trace's lanes.
    workspace.Listen(this, Workspace::kTrace | Workspace::kSymbols,
                     [this](unsigned changed) { Hear(changed); });
    pages_ = {MakeUtilizationPage(workspace), MakeThreadsPage(workspace), MakeCoresPage(workspace)};
    for (Page* page : pages_) stack_->addWidget(page);
    stack_->addWidget(MakeMessagePage());
    views_->setObjectName("concurrency_views");
    for (const char* view : kViews) views_->addTab(view);
    process_->setObjectName("concurrency_process");
    process_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    process_->setMinimumContentsLength(44);
    process_->setMaxVisibleItems(24);
    process_->setStyleSheet("combobox-popup: 0");  // A list that scrolls, and not one as tall as the screen.
    auto* head = new QHBoxLayout;
    head->setContentsMargins(10, 4, 8, 4);
    head->setSpacing(10);
    head->addWidget(new QLabel("Process"));
    head->addWidget(process_);
    head->addWidget(views_);
    head->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(head);
    layout->addWidget(stack_, 1);
    connect(views_, &QTabBar::currentChanged, this, [this](int view) {
      if (channels_) stack_->setCurrentIndex(view);
    });
    connect(process_, &QComboBox::activated, this, [this](int index) {
      if (channels_ && channels_->activity->subject.key == subjects_[index].key) return;
      SaveChoice(workspace_.sidecar(), subjects_[index].key);
      SetChannels(nullptr);
      Build();
    });
  }

  void ShowView(int view) {
    views_->setCurrentIndex(view);
    workspace_.tabs().setCurrentWidget(this);
  }

 protected:
  void showEvent(QShowEvent* /*event*/) override {
    if (is_stale_) Build();
  }
  void keyPressEvent(QKeyEvent* event) override {
    event->ignore();
    workspace_.Change([&](timeline::View& view) { event->setAccepted(viewer::ApplyTimeKey(*event, view)); });
  }

 private:
  QWidget* MakeMessagePage() {
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    message_->setObjectName("hint");
    layout->addStretch();
    layout->addWidget(message_, 0, Qt::AlignHCenter);
    layout->addWidget(retry_, 0, Qt::AlignHCenter);
    layout->addStretch();
    connect(retry_, &QPushButton::clicked, this, [this] { Build(); });
    return page;
  }

  void Say(const QString& text, bool offers_retry = false) {
    message_->setText(text);
    retry_->setVisible(offers_retry);
    stack_->setCurrentIndex(static_cast<int>(pages_.size()));
  }

  void Hear(unsigned changed) {
    if ((changed & Workspace::kTrace) != 0) {
      job_.Cancel();
      subjects_.clear();
      process_->clear();
      SetChannels(nullptr);
    } else if (workspace_.view() == nullptr ||
               (workspace_.trace()->stack_walks.empty() && workspace_.trace()->samples.empty())) {
      return;
    }
    // A name in a stack can change a wait's state.
    is_stale_ = true;
    if (isVisible()) Build();
  }

  void SetChannels(std::shared_ptr<const Channels> channels) {
    const bool is_rebuilt = channels && channels_;
    channels_ = std::move(channels);
    for (Page* page : pages_) page->SetChannels(channels_, is_rebuilt);
    if (channels_) return stack_->setCurrentIndex(views_->currentIndex());
    Say({});
  }

  void Build() {
    const std::shared_ptr<const Trace> trace = workspace_.trace();
    if (!trace) return;
    is_stale_ = false;
    if (!channels_) Say("Reading the context switches…");
    const auto on_cancelled = [this] {
      if (!channels_) Say("Cancelled.", true);
    };
    if (subjects_.empty()) {
      const auto list = [trace, this](const BackgroundJob::Handle& job) {
        job.Post([this, subjects = ListSubjects(*trace)] { OnListed(subjects); });
      };
      return workspace_.Run(job_, "Listing the processes", list, this, on_cancelled);
    }
    const auto read = [trace, this,
                       subject = subjects_[process_->currentIndex()]](const BackgroundJob::Handle& job) {
      if (auto activity = BuildActivity(trace, subject, [&](double share) { return job.Report(share); }))
        job.Post([this, channels = BuildChannels(std::move(activity))] { SetChannels(channels); });
    };
    workspace_.Run(job_, "Reading the threads' states", read, this, on_cancelled);
  }

  void OnListed(const std::vector<Subject>& subjects) {
    if (subjects.empty())
      return Say("The trace names no process or thread. Record context switches or GPU work.");
    subjects_ = subjects;
    QStringList choices;
    for (const Subject& subject : subjects_) choices << ChoiceText(subject);
    process_->addItems(choices);
    const auto saved = std::ranges::find(subjects_, LoadChoice(workspace_.sidecar()), &Subject::key);
    process_->setCurrentIndex(static_cast<int>(saved == subjects_.end()
                                                   ? LikeliestSubject(*workspace_.trace(), subjects_)
                                                   : saved - subjects_.begin()));
    Build();
  }

  Workspace& workspace_;
  QComboBox* process_ = new QComboBox;
  QTabBar* views_ = new QTabBar;
  QStackedWidget* stack_ = new QStackedWidget;
  QLabel* message_ = new QLabel;
  QPushButton* retry_ = new QPushButton("Try Again");
  std::array<Page*, std::size(kViews)> pages_{};
  std::vector<Subject> subjects_;
  std::shared_ptr<const Channels> channels_;
  bool is_stale_ = true;
  BackgroundJob job_;
};

}  // namespace
}  // namespace stallscope::concurrency

namespace stallscope::viewer {

void AddConcurrencyViews(Workspace& workspace) {
  auto* tab = new concurrency::ConcurrencyTab(workspace);
  workspace.tabs().addTab(tab, "Concurrency");
  for (int view = 0; view < static_cast<int>(std::size(concurrency::kViews)); ++view) {
    workspace.AddCommand("View", QString("Concurrency: ") + concurrency::kViews[view], {},
                         [=] { tab->ShowView(view); });
  }
}

}  // namespace stallscope::viewer
