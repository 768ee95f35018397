// The Object Viewer: the tree of objects, and the details and history of the one that is chosen.
#include <fmt/core.h>

#include <QBoxLayout>
#include <QCheckBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSplitter>

#include "base/text.h"
#include "viewer/objects/details_view.h"
#include "viewer/objects/object_models.h"

namespace stallscope::viewer {
namespace {

using Handle = BackgroundJob::Handle;

class ObjectViewer : public QWidget {
 public:
  explicit ObjectViewer(Workspace& workspace) : workspace_(workspace) {
    LayOut();
    Connect();
    Reset();
    workspace.Listen(this, Workspace::kTrace | Workspace::kRange, [this](unsigned changed) {
      if ((changed & Workspace::kTrace) != 0) Reset();
      if (workspace_.view() != nullptr) history_model_->SetRange(workspace_.view()->range());
      history_->viewport()->update();
    });
  }

  void Open(ObjectRef ref) {
    Go([ref](const Trace&) { return Answer{ref}; });
  }

  void Locate(uint64_t handle, TimeRange range) {
    if (workspace_.view() == nullptr) return;
    handle_->setText(CellText(fmt::format("{:#x}", handle)));
    ShowTimes(range);
    Search(handle, range, {});
  }

 protected:
  void showEvent(QShowEvent* /*event*/) override {
    if (!tree_model_->tree()) Go({});
  }

 private:
  struct Answer {
    std::optional<ObjectRef> object;
    std::string message;
  };
  using Question = std::function<Answer(const Trace&)>;

  QLayout* MakeSearchRow() {
    auto* row = new QHBoxLayout;
    for (const auto& [edit, title] :
         {std::pair(handle_, "Object to locate"), {start_, "Start time"}, {end_, "End time"}}) {
      edit->setObjectName(QString("objects: ") + title);
      auto* label = new QLabel(title);
      label->setBuddy(edit);
      const char* longest = edit == handle_ ? "0xffff000000000000 " : "000.000000000 s";
      edit->setFixedWidth(fontMetrics().horizontalAdvance(longest) + 16);
      row->addWidget(label);
      row->addWidget(edit);
      connect(edit, &QLineEdit::returnPressed, this, [this] { LocateTyped(); });
    }
    handle_->setPlaceholderText("handle or address");
    row->addWidget(locate_);
    row->addStretch();
    row->addWidget(verbose_);
    row->addWidget(locate_event_);
    return row;
  }

  void LayOut() {
    tree_->setObjectName("object tree");
    tree_->setModel(tree_model_);
    tree_->setHeaderHidden(true);
    tree_->setUniformRowHeights(true);
    tree_->setIndentation(14);
    history_->setModel(history_model_);
    history_->horizontalHeader()->setMinimumSectionSize(1);
    history_->setColumnWidth(HistoryModel::kInView, 18);
    history_->setColumnWidth(HistoryModel::kTime, fontMetrics().horizontalAdvance("000.000000000") + 8);
    history_->setColumnWidth(HistoryModel::kThread, fontMetrics().horizontalAdvance("Thread") + 24);
    message_->setObjectName("objects: message");
    message_->setTextFormat(Qt::PlainText);
    message_->setMinimumWidth(1);
    for (QAbstractButton* button : std::initializer_list<QAbstractButton*>{locate_, verbose_, locate_event_})
      button->setObjectName("objects: " + button->text());

    auto* columns = new QSplitter;
    for (QWidget* column : std::initializer_list<QWidget*>{tree_, details_, history_})
      columns->addWidget(column);
    columns->setSizes({400, 400, 464});
    columns->setChildrenCollapsible(false);
    columns->setHandleWidth(1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 8, 4);
    layout->setSpacing(4);
    layout->addLayout(MakeSearchRow());
    layout->addWidget(message_);
    layout->addWidget(columns, 1);
    setFocusProxy(tree_);
  }

  void Connect() {
    connect(tree_->selectionModel(), &QItemSelectionModel::currentChanged, this, [this] { ShowChosen(); });
    connect(tree_, &QTreeView::activated, this, [this] {
      if (const std::optional<ObjectRef> ref = Chosen(); ref && ref->is_queued())
        ShowInTimeline(workspace_, *ref);
    });
    connect(history_->selectionModel(), &QItemSelectionModel::currentChanged, this,
            [this](const QModelIndex& row) {
              locate_event_->setEnabled(row.isValid() && workspace_.locate_event);
            });
    connect(history_, &QTableView::activated, this, [this](const QModelIndex& row) {
      const HistoryEntry entry = history_model_->EntryAt(row.row());
      if (entry.subject.is_queued()) ShowInTimeline(workspace_, entry.subject);
      workspace_.Change([&](timeline::View& view) { view.CenterOn(entry.ts); });
    });
    connect(verbose_, &QCheckBox::toggled, this, [this] { ShowChosen(); });
    connect(locate_, &QPushButton::clicked, this, [this] { LocateTyped(); });
    connect(locate_event_, &QPushButton::clicked, this, [this] { LocateEvent(); });
  }

  void Reset() {
    tree_model_->SetTree(nullptr);
    tree_->SetHint("No trace is open.");
    ShowChosen();
    for (QLineEdit* edit : {handle_, start_, end_}) edit->clear();
    Say({});
    if (workspace_.view() == nullptr) return;
    ShowTimes(workspace_.trace()->info.range);
    if (isVisible()) Go({});
  }

  // The line takes room only while it has something to say.
  void Say(const QString& text) {
    message_->setText(text);
    message_->setHidden(text.isEmpty());
  }

  std::optional<ObjectRef> Chosen() const { return tree_model_->ObjectAt(tree_->currentIndex()); }

  void ShowTimes(TimeRange range) {
    const TimeRange whole = workspace_.trace()->info.range;
    for (const auto& [edit, ts] : {std::pair(start_, range.start), {end_, range.end}})
      edit->setText(CellText(
          FormatSeconds(std::clamp(ts, whole.start, whole.end) - workspace_.trace()->info.origin()) + " s"));
  }

  // Builds the tree if that is not yet done, and goes to the question's answer.
  void Go(const Question& question) {
    if (workspace_.view() == nullptr) return;
    tree_->SetHint("Listing the objects…");
    const auto work = [=, this, trace = workspace_.trace(), built = tree_model_->tree()](const Handle& job) {
      const auto owned = built ? built : std::make_shared<const OwnedTree>(OwnedTree{trace});
      const Answer answer = question && !job.cancelled() ? question(*trace) : Answer{};
      const std::optional<ObjectTree::Node> node =
          answer.object ? owned->tree.Find(*answer.object) : std::nullopt;
      job.Post([=, this] {
        if (!tree_model_->tree()) ShowTree(owned);
        const bool is_left_out = answer.object && !node;
        Say(CellText(is_left_out ? NameOf(*trace, *answer.object) + " owns no GPU object." : answer.message));
        if (!node) return;
        tree_->setCurrentIndex(tree_model_->IndexOf(*node));
        tree_->scrollTo(tree_->currentIndex(), QAbstractItemView::PositionAtCenter);
      });
    };
    workspace_.Run(finding_, "Listing the objects", work, this, [this] {
      tree_->SetHint("Cancelled. Close this pane and open it again to list the objects.");
    });
  }

  void ShowTree(const std::shared_ptr<const OwnedTree>& owned) {
    tree_model_->SetTree(owned);
    tree_->SetHint(CellText(WhyNoObjects(*owned->trace)));
    for (const ObjectTree::Node node : owned->tree.ChildrenOf(ObjectTree::kRoot)) {
      const std::optional<ObjectRef> ref = owned->tree.ObjectAt(node);
      if (ref && ref->kind == ObjectRef::Kind::kAdapter) tree_->expand(tree_model_->IndexOf(node));
    }
  }

  void LocateTyped() {
    if (workspace_.view() == nullptr) return;
    const std::string typed =
        handle_->text().trimmed().remove('`').toStdString();  // As debuggers write them.
    std::optional<uint64_t> handle = ParseNumber<uint64_t>(typed);
    if (!handle) handle = ParseNumber<uint64_t>("0x" + typed);
    const std::optional<Duration> start = ParseDuration(Trim(start_->text().toStdString()));
    const std::optional<Duration> end = ParseDuration(Trim(end_->text().toStdString()));
    if (!handle) return Say("Write the handle as 0xffff8000, or in decimal.");
    if (!start || !end || *end < *start)
      return Say("Write the times with a unit, such as 1.5 s, the earlier first.");
    const Time origin = workspace_.trace()->info.origin();
    Search(*handle, {origin + *start, origin + *end}, Chosen());
  }

  // Where several match, goes to the one after `current`.
  void Search(uint64_t handle, TimeRange range, std::optional<ObjectRef> current) {
    Go([=](const Trace& trace) -> Answer {
      const auto [objects, is_within] = LocateObjects(trace, handle, range);
      if (objects.empty()) return {{}, fmt::format("No object has the handle {:#x}.", handle)};
      if (!is_within) return {objects.front(), "None had it between those times; this is the nearest."};
      const auto shown = std::ranges::find_if(objects, [&](ObjectRef ref) { return ref == current; });
      const size_t next =
          shown == objects.end() ? 0 : static_cast<size_t>(shown - objects.begin() + 1) % objects.size();
      if (objects.size() == 1) return {objects.front()};
      return {objects[next],
              fmt::format("Match {} of {}. Locate goes to the next.", next + 1, FormatCount(objects.size()))};
    });
  }

  void ShowChosen() {
    describing_.Cancel();
    details_->Show({});
    history_model_->SetHistory(nullptr, nullptr);
    locate_event_->setEnabled(false);
    const std::optional<ObjectRef> ref = Chosen();
    details_->SetHint(ref ? "" : "Choose an object in the tree.");
    history_->SetHint({});
    if (!ref) return;
    const auto work = [=, this, trace = workspace_.trace(),
                       verbose = verbose_->isChecked()](const Handle& job) {
      job.Post([this, sections = DetailsOf(*trace, *ref)] { details_->Show(sections); });
      if (job.cancelled()) return;
      job.Post([=, this, history = std::make_shared<const History>(HistoryOf(*trace, *ref, verbose))] {
        history_model_->SetHistory(trace, history);
        history_->SetHint(history->left_out == 0
                              ? "The trace tells nothing of its history."
                              : CellText(fmt::format("Verbose History has {} steps of its packets.",
                                                     FormatCount(history->left_out))));
      });
    };
    workspace_.Run(describing_, "Reading the object's history", work, this,
                   [this] { history_->SetHint("Cancelled."); });
  }

  void LocateEvent() {
    if (!history_->currentIndex().isValid()) return;
    const HistoryEntry entry = history_model_->EntryAt(history_->currentIndex().row());
    workspace_.Run(finding_event_, "Finding the event",
                   [=, this, trace = workspace_.trace()](const Handle& job) {
                     job.Post([this, event = FindEventOf(*trace, entry)] {
                       Say(event ? "" : "No event was logged for this step.");
                       if (event) workspace_.locate_event(*event);
                     });
                   });
  }

  Workspace& workspace_;
  ObjectTreeModel* tree_model_ = new ObjectTreeModel(this);
  HistoryModel* history_model_ = new HistoryModel(this);
  ListWithHint<QTreeView>* tree_ = new ListWithHint<QTreeView>;
  DetailsView* details_ = new DetailsView("object details", [this](ObjectRef ref) { Open(ref); });
  FlatTable* history_ = new FlatTable("object history");
  QLineEdit* handle_ = new QLineEdit;
  QLineEdit* start_ = new QLineEdit;
  QLineEdit* end_ = new QLineEdit;
  QPushButton* locate_ = new QPushButton("Locate");
  QLabel* message_ = new QLabel;
  QCheckBox* verbose_ = new QCheckBox("Verbose History");
  QPushButton* locate_event_ = new QPushButton("Locate Event");
  BackgroundJob finding_;
  BackgroundJob describing_;
  BackgroundJob finding_event_;
};

}  // namespace

ObjectOpener AddObjectViewer(Workspace& workspace) {
  auto* viewer = new ObjectViewer(workspace);
  workspace.AddPane("Object Viewer", viewer, PaneSize::kWide);
  workspace.AddCommand("Tools", "&Object Viewer", {{"Ctrl+O"}},
                       [=, &workspace] { workspace.FocusPane(*viewer); });
  workspace.locate_object = [=, &workspace](uint64_t handle, TimeRange range) {
    workspace.FocusPane(*viewer);
    viewer->Locate(handle, range);
  };
  return [=, &workspace](ObjectRef ref) {
    workspace.FocusPane(*viewer);
    viewer->Open(ref);
  };
}

}  // namespace stallscope::viewer
