// The Details pane. It describes what was clicked last, in the timeline or in another tab. With nothing
// clicked it tells the story of the path last shown, or else of a finding.
#include <QApplication>
#include <QKeyEvent>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QTimer>

#include "timeline/details/describe.h"
#include "timeline/details/spots.h"
#include "timeline/details/story.h"
#include "timeline/search.h"
#include "viewer/details/description_view.h"
#include "viewer/widgets/flame_widget.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {
namespace {

using details::Action;
using details::Description;
using details::Subject;
using timeline::View;

class DetailsPane : public QSplitter {
 public:
  explicit DetailsPane(Workspace& workspace) : workspace_(workspace) {
    text_->setObjectName("details");
    text_->on_link = [this](const details::Link& link) {
      std::visit([this](const auto& to) { Follow(to); }, link);
    };
    addWidget(text_);
    flame_->setObjectName("details: flame");
    addWidget(flame_);
    setSizes({6000, 4000});  // Only their ratio counts.
    flame_->hide();
    setHandleWidth(1);
    setFocusProxy(text_);
    after_drag_.setSingleShot(true);
    after_drag_.setInterval(100);
    connect(&after_drag_, &QTimer::timeout, this, [this] { Refresh(); });
    workspace.Listen(this, UINT16_MAX & ~Workspace::kRange, [this](unsigned changed) { Hear(changed); });
  }

  // From another tab. Null takes back what it gave.
  void Pick(const Subject* subject) {
    if (subject == nullptr && !is_picked_) return;
    SetSubject(subject == nullptr ? std::nullopt : std::optional(*subject));
    is_picked_ = subject != nullptr;
    if (is_picked_) workspace_.ShowPane(*this);
    Refresh();
  }

 protected:
  void showEvent(QShowEvent* event) override {
    QSplitter::showEvent(event);
    if (is_stale_) Refresh();
  }
  void keyPressEvent(QKeyEvent* event) override {
    if (event->key() != Qt::Key_Escape || (!subject_ && !shows_caveats_))
      return QSplitter::keyPressEvent(event);
    ReturnToStory();
  }

 private:
  // Where a link was followed from.
  struct Visit {
    Subject subject;
    TimeRange range;
  };

  void SetSubject(std::optional<Subject> subject) {
    subject_ = subject;
    is_picked_ = shows_caveats_ = false;
    is_new_ = true;
    if (!is_following_) visits_.clear();
  }

  void Hear(unsigned changed) {
    const View* view = workspace_.view();
    if ((changed & Workspace::kTrace) != 0) {
      SetSubject({});
      selected_range_.reset();
    }
    if ((changed & (Workspace::kCard | Workspace::kTrace)) != 0) HearOfCard();
    if (view == nullptr) return Refresh();
    if ((changed & Workspace::kPaths) != 0) HearOfPaths(*view);
    if ((changed & Workspace::kItem) != 0) HearOfItem(*view);
    if (std::exchange(selected_range_, view->selected_range) != selected_range_) {
      if (selected_range_) SetSubject(Subject{*selected_range_});
      if (!selected_range_ && subject_ && std::holds_alternative<TimeRange>(subject_->what)) SetSubject({});
      if (QApplication::mouseButtons() != Qt::NoButton) return after_drag_.start();
    }
    // A range lists the chart's late frames.
    const bool is_range = subject_ && std::holds_alternative<TimeRange>(subject_->what);
    const unsigned retold = Workspace::kTheme | Workspace::kSymbols |
                            (subject_ ? 0 : Workspace::kExplanation) | (is_range ? Workspace::kPaths : 0);
    if (is_new_ || (changed & retold) != 0) Refresh();
  }

  void HearOfCard() {
    if (workspace_.chosen_card() == nullptr) {
      if (!told_ && !paths_.empty()) told_ = paths_.back();
      is_new_ = is_new_ || !subject_;
      return;
    }
    SetSubject({});
    // Its path may be on its way, or be there already.
    const auto is_told = [&](const Summary::Occurrence& each) {
      return details::IsPathOf(each, told_->path.target);
    };
    if (told_ && std::ranges::none_of(workspace_.chosen_card()->occurrences, is_told)) told_.reset();
  }

  void HearOfPaths(const View& view) {
    const auto newest = view.paths().empty() ? nullptr : view.paths().back();
    const bool is_added = newest && std::ranges::count(paths_, newest) == 0;
    paths_ = view.paths();
    visits_.clear();  // Some may be of a path that is gone.
    if (is_added) SetSubject({});
    if (!is_added && std::ranges::count(paths_, told_) > 0) return;
    told_ = newest;
    is_new_ = is_new_ || !subject_;
  }

  void HearOfItem(const View& view) {
    const std::optional<timeline::Hit>& hit = view.selected();
    if (!hit) {
      if (subject_ && !is_picked_ && std::holds_alternative<timeline::Hit>(subject_->what)) SetSubject({});
      return;
    }
    SetSubject(Subject{*hit});
    for (const auto& path : paths_) told_ = path.get() == hit->place.path ? path : told_;
    // Whoever chose it in another pane is still at work there.
    if (!workspace_.dock().widget(1)->isAncestorOf(QApplication::focusWidget())) workspace_.ShowPane(*this);
  }

  void Refresh() {
    job_.Cancel();
    if (is_new_) flame_->hide();
    after_drag_.stop();
    const View* view = workspace_.view();
    if (view == nullptr) {
      paths_.clear();
      told_.reset();
      return text_->Show({}, false, false);
    }
    is_stale_ = !isVisible();
    if (is_stale_) return;
    if (subject_) return DescribeSubject(*view, *subject_);
    const Summary& summary = workspace_.summary();
    if (shows_caveats_) return Show(details::DescribeCaveats(view->trace(), summary));
    if (told_) return TellOfPath(*view);
    TellOfFinding(*view, summary);
  }

  void TellOfPath(const View& view) {
    Show(details::DescribePath(view.trace(), *told_, workspace_.summary()));
    const auto chart = told_->path.target.frame ? view.chart() : nullptr;
    ShowFlame([chart, path = told_](const Trace& trace) {
      return details::FlameBeside(trace, *path, chart ? &chart->frames : nullptr);
    });
  }

  void TellOfFinding(const View& view, const Summary& summary) {
    const Summary::Card* card = workspace_.chosen_card();
    if (card == nullptr && !summary.cards.empty()) card = &summary.cards.front();
    Show(details::DescribeFinding(view.trace(), summary, card));
    if (card == nullptr || card->occurrences.empty() || !workspace_.explanation()) return;
    ShowFlame([explanation = workspace_.explanation(), worst = card->occurrences.front()](
                  const Trace& trace) { return details::FlameBeside(trace, *explanation, worst); });
  }

  void ShowFlame(const std::function<std::optional<stacks::Flame>(const Trace&)>& make) {
    flame_->SetDark(workspace_.view()->options.dark);
    const auto work = [=, this, trace = workspace_.trace()](const BackgroundJob::Handle& job) {
      std::optional<stacks::Flame> made = make(*trace);
      job.Post([this, flame = made ? std::make_shared<const stacks::Flame>(std::move(*made)) : nullptr] {
        flame_->Show(flame);
        flame_->setVisible(flame != nullptr);
      });
    };
    workspace_.Run(job_, "Adding up the stacks", work);
  }

  void DescribeSubject(const View& view, const Subject& subject) {
    const auto work = [=, this, folds = folds_stacks_](const BackgroundJob::Handle& job) {
      Description description = details::Describe(view, subject, folds);
      job.Post([=, this] { Show(description); });
      if (!description.pending_path || job.cancelled()) return;
      details::AddPathSteps(view.trace(), description);
      job.Post([=, this] { Show(description); });
    };
    workspace_.Run(job_, "Reading the details", work, this, [this] { ReturnToStory(); });
  }

  void Show(Description description) {
    if (subject_ || shows_caveats_) description.actions.push_back({"Back", Action::kBack});
    text_->Show(std::move(description), workspace_.view()->options.dark, !std::exchange(is_new_, false));
  }

  void ReturnToStory() {
    const bool was_picked = is_picked_;
    const bool was_range = subject_ && std::holds_alternative<TimeRange>(subject_->what);
    SetSubject({});
    workspace_.Change([&](View& view) {
      view.Select({});
      if (was_picked) view.highlight.reset();
      if (was_range) view.selected_range.reset();
    });
    Refresh();
  }

  // Selects something in the timeline, in a way that Back undoes.
  void GoTo(const std::function<bool(View&)>& select) {
    if (subject_) visits_.push_back({*subject_, workspace_.view()->range()});
    const QScopedValueRollback following(is_following_, true);
    workspace_.ShowTimeline();
    workspace_.Change([&](View& view) {
      if (is_picked_) view.highlight.reset();
      if (!select(view)) workspace_.Tell("No lane shows it: the trace lacks its times or its queue");
    });
  }

  void GoBack() {
    if (visits_.empty()) return ReturnToStory();
    const Visit visit = visits_.back();
    visits_.pop_back();
    const QScopedValueRollback following(is_following_, true);
    const auto* hit = std::get_if<timeline::Hit>(&visit.subject.what);
    workspace_.Change([&](View& view) {
      view.Show(visit.range);
      if (hit != nullptr) view.BringIntoView(*hit->place.area, hit->place.lane);
      view.Select(hit != nullptr ? std::optional(*hit) : std::nullopt);
    });
    SetSubject(visit.subject);
    Refresh();
  }

  void Follow(const details::Spot& spot) {
    GoTo([&](View& view) { return details::Reveal(spot, view); });
  }
  void Follow(ObjectRef object) {
    if (!object.is_queued()) return workspace_.open_object(object);
    GoTo([&](View& view) { return timeline::ShowObject(object, view); });
  }
  void Follow(details::InObjectViewer link) { workspace_.open_object(link.object); }
  void Follow(DiskRequestId request) {
    if (subject_) visits_.push_back({*subject_, workspace_.view()->range()});
    const QScopedValueRollback following(is_following_, true);
    const Subject subject{request};
    Pick(&subject);
  }
  void Follow(TimeRange range) {
    workspace_.Change([&](View& view) { view.ShowWithMargin(range); });
  }
  void Follow(const PathTarget& target) { workspace_.calculate_path(target); }
  // A page stays until the next is ready, so these two may be of an answer that is gone.
  void Follow(details::FrameNumber frame) {
    if (frame.number < workspace_.view()->chart()->frames.all.size()) workspace_.show_frame(frame.number);
  }
  void Follow(details::CaseOfFinding link) {
    const std::vector<Summary::Card>& cards = workspace_.summary().cards;
    if (link.card < cards.size() && link.number < cards[link.card].occurrences.size())
      workspace_.show_occurrence(cards[link.card].occurrences[link.number]);
  }
  void Follow(Action action) {
    if (action == Action::kBack) return GoBack();
    if (action == Action::kShowCaveats) {
      shows_caveats_ = is_new_ = true;
    } else {
      folds_stacks_ = action == Action::kFoldStacks;
    }
    Refresh();
  }

  Workspace& workspace_;
  DescriptionView* text_ = new DescriptionView;
  FlameWidget* flame_ = new FlameWidget;
  std::optional<Subject> subject_;
  std::vector<Visit> visits_;
  std::shared_ptr<const timeline::PathArea> told_;
  // As they were last heard of.
  std::vector<std::shared_ptr<const timeline::PathArea>> paths_;
  std::optional<TimeRange> selected_range_;
  bool is_picked_ = false;  // The subject is not the timeline's selection.
  bool is_following_ = false;
  bool shows_caveats_ = false;
  bool folds_stacks_ = true;
  bool is_new_ = true;  // What is to be shown next starts at its top.
  bool is_stale_ = false;
  QTimer after_drag_;
  BackgroundJob job_;
};

}  // namespace

void AddDetailsPane(Workspace& workspace) {
  auto* pane = new DetailsPane(workspace);
  workspace.AddPane("Details", pane, PaneSize::kNarrow);
  workspace.show_details = [pane](const Subject* subject) { pane->Pick(subject); };
  workspace.AddCommand("Tools", "&Details", {}, [pane, &workspace] { workspace.FocusPane(*pane); });
}

}  // namespace stallscope::viewer
