// The Event Listing's controls, with GPUView's names. It is wide and low, so one row of filters lies over
// three columns: the types, their events, and one event's fields.
#include <QMenu>
#include <QSplitter>
#include <QWidgetAction>

#include "viewer/listing/event_listing.h"

namespace stallscope::viewer {
namespace {

constexpr int kGroupGap = 10;

QLabel* MakeHeading(const char* text) {
  auto* heading = new QLabel(text);
  heading->setObjectName("status");  // The style sheet's name for a bold label.
  return heading;
}

QVBoxLayout& MakePane(int left, int top, int right, int bottom) {
  auto* column = new QVBoxLayout(new QWidget);
  column->setContentsMargins(left, top, right, bottom);
  column->setSpacing(3);
  return *column;
}

QHBoxLayout& AddRow(QVBoxLayout& column) {
  auto* row = new QHBoxLayout;
  column.addLayout(row);
  return *row;
}

}  // namespace

QToolButton* EventListing::AddButton(QBoxLayout& row, const char* text, const char* tip,
                                     const std::function<void()>& act) {
  auto* button = new QToolButton;
  button->setText(text);
  button->setObjectName(text);
  button->setToolTip(tip);
  connect(button, &QToolButton::clicked, this, act);
  row.addWidget(button);
  return button;
}

void EventListing::LayOut() {
  auto* page = new QVBoxLayout(this);
  page->setContentsMargins(8, 4, 8, 4);
  page->setSpacing(4);
  QHBoxLayout& filters = AddRow(*page);
  AddTimes(filters);
  filters.addSpacing(kGroupGap);
  AddThreadFilter(filters);
  filters.addStretch();
  AddGeneralButtons(filters);
  auto* columns = new QSplitter;
  columns->setHandleWidth(1);
  columns->setChildrenCollapsible(false);
  for (QWidget* column : {MakeGuidPane(), MakeLists(), MakeDataPane()}) columns->addWidget(column);
  columns->setSizes({270, 700, 294});
  page->addWidget(columns, 1);
  setFocusProxy(guids_);
}

void EventListing::AddTimes(QBoxLayout& row) {
  for (const auto& [title, edit] : {std::pair("Start Time", start_), std::pair("End Time", end_)}) {
    edit->setObjectName(title);
    edit->setToolTip("Since the start of the trace, with a unit: 1.5 s, 20 ms. Both ends are included.");
    edit->setFixedWidth(fontMetrics().horizontalAdvance("000.000000000 s") + 10);
    connect(edit, &QLineEdit::editingFinished, this, [this] { Refresh(); });
    row.addWidget(new QLabel(title));
    row.addWidget(edit);
  }
  const auto add_times = [&](const char* text, const char* tip,
                             TimeRange (*range_of)(const timeline::View&)) {
    AddButton(row, text, tip, [=, this] {
      SetTimes(range_of(*workspace_.view()));
      Refresh();
    });
  };
  add_times("All Times", "The whole trace",
            [](const timeline::View& view) { return view.trace().info.range; });
  add_times("Cur View Time", "What the main window shows",
            [](const timeline::View& view) { return view.range(); });
  add_times("Selection Time", "What is selected in the main window, or else what it shows",
            [](const timeline::View& view) { return view.SelectedSpan().value_or(view.range()); });
}

void EventListing::AddGeneralButtons(QBoxLayout& row) {
  QToolButton* vsync = AddButton(row, "VSync", "Draw a line at each refresh of a display", [] {});
  auto* menu = new QMenu(vsync);
  auto* boxes = new QWidgetAction(menu);
  boxes->setDefaultWidget(vsyncs_);
  menu->addAction(boxes);
  // A menu measures its widget only when an action changes, and another trace has other displays.
  connect(menu, &QMenu::aboutToShow, menu, [=] {
    menu->removeAction(boxes);
    menu->addAction(boxes);
  });
  vsync->setMenu(menu);
  vsync->setMinimumWidth(fontMetrics().horizontalAdvance("VSync") + 32);  // With room for its arrow.
  vsync->setPopupMode(QToolButton::InstantPopup);
  AddButton(row, "Update", "List the events again", [this] {
    Start();
    Refresh(true);
    glitches_.Update();
  });
  AddButton(row, "Reset", "Put every control back. Marks stay.", [this] {
    ResetControls();
    vsyncs_->UncheckAll();
    for (QCheckBox* box : {glitches_.errors, glitches_.warnings}) box->setChecked(false);
    for (ListingRows* list : {marks_, glitches_.list}) list->Select({});
    Refresh();
  });
}

void EventListing::AddThreadFilter(QBoxLayout& row) {
  row.addWidget(new QLabel("Proc|ThreadID Filter"));
  for (const auto& [title, edit] : {std::pair("process", pid_), std::pair("thread", tid_)}) {
    edit->setObjectName(QString(title) + " id");
    edit->setPlaceholderText(title);
    edit->setToolTip(QString("Only events that the %1 with this number logged").arg(title));
    edit->setFixedWidth(fontMetrics().horizontalAdvance("00000000"));
    connect(edit, &QLineEdit::editingFinished, this, [this] { Refresh(); });
    row.addWidget(edit);
  }
}

QWidget* EventListing::MakeLists() {
  lists_->setObjectName("event lists");
  lists_->setDocumentMode(true);
  lists_->setStyleSheet("QTabBar::tab { padding: 3px 10px; }");
  lists_->addTab(MakeEventPane(), "Event List");
  lists_->addTab(MakeMarkPane(), "Marked Events");
  QVBoxLayout& glitches = MakePane(0, 0, 0, 0);
  glitches.addWidget(glitches_.list);
  lists_->addTab(glitches.parentWidget(), "Errors and Warnings");
  auto* corner = new QHBoxLayout(new QWidget);
  corner->setContentsMargins({});
  corner->addWidget(glitches_.errors);
  corner->addWidget(glitches_.warnings);
  lists_->setCornerWidget(corner->parentWidget());
  QVBoxLayout& pane = MakePane(6, 0, 6, 0);
  pane.addWidget(lists_);
  return pane.parentWidget();
}

QWidget* EventListing::MakeEventPane() {
  events_ = new ListingRows("event list", {kTimeHeading, {"Event", 30}, {"Thread", 6, true}, {"Details", 12}},
                            [this](uint32_t place) { return CellsOfEvent(place); });
  events_->on_selected = [this] { OnEventsSelected(); };
  events_->on_activated = [this](uint32_t place) { link_.CenterOn(index_->times[(*rows_)[place]]); };
  QVBoxLayout& pane = MakePane(0, 0, 0, 0);
  pane.addWidget(events_, 1);
  pane.addWidget(conditions_);
  conditions_->hide();
  QHBoxLayout& buttons = AddRow(pane);
  AddButton(buttons, "Select All", "Every event in the list", [this] {
    events_->SelectAll();
  })->setObjectName("Select All events");
  need_selection_ = {
      AddButton(buttons, "Mark Selected", "Keep these events, as yellow lines", [this] { MarkSelected(); }),
      AddButton(buttons, "Zoom to", "Centre one event, or span from the first to the last",
                [this] { ZoomToSelected(); }),
      AddButton(buttons, "Add Fltr", "Leave out these events' functions, or else their types",
                [this] { AddToBag(); })};
  clear_bag_ = AddButton(buttons, "Clear Fltr", "", [this] {
    bag_.clear();
    ShowBag();
    Refresh();
  });
  count_->setObjectName("event count");
  count_->setMinimumWidth(1);
  buttons.addSpacing(4);
  buttons.addWidget(count_, 1);
  advanced_ = AddButton(buttons, "Toggle Advanced Filters", "Search the events' fields", [] {});
  advanced_->setCheckable(true);
  connect(advanced_, &QToolButton::toggled, this, [this](bool on) {
    conditions_->setVisible(on);
    Refresh(on);
  });
  return pane.parentWidget();
}

QWidget* EventListing::MakeGuidPane() {
  guids_->setObjectName("guid list");
  guids_->setToolTip("Choose the types to list. Hold Ctrl or Shift for several.");
  guids_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  guids_->setUniformItemSizes(true);
  guids_->setSpacing(1);
  guids_->setTextElideMode(Qt::ElideMiddle);  // The count stays in sight.
  guids_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  connect(guids_, &QListWidget::itemSelectionChanged, this, [this] {
    if (!is_setting_controls_) lists_->setCurrentIndex(0);
    Refresh();
  });
  guid_search_->setObjectName("guid search");
  guid_search_->setPlaceholderText("part of a name");
  guid_search_->setClearButtonEnabled(true);
  connect(guid_search_, &QLineEdit::textChanged, this, &EventListing::NarrowGuids);
  QVBoxLayout& pane = MakePane(0, 0, 6, 0);
  QHBoxLayout& top = AddRow(pane);
  top.addWidget(MakeHeading("GUID List"));
  top.addSpacing(kGroupGap);
  top.addWidget(guid_search_);
  pane.addWidget(guids_, 1);
  QHBoxLayout& buttons = AddRow(pane);
  AddButton(buttons, "Select All", "Every event type in the list", [this] {
    guids_->selectAll();
  })->setObjectName("Select All GUIDs");
  buttons.addStretch();
  export_ = AddButton(buttons, "Export GuidStats…", "Each type's count and size, as CSV",
                      [this] { ExportStatistics(); });
  return pane.parentWidget();
}

QWidget* EventListing::MakeDataPane() {
  QVBoxLayout& pane = MakePane(6, 0, 0, 0);
  QHBoxLayout& top = AddRow(pane);
  top.addWidget(MakeHeading("Event Data"));
  top.addStretch();
  locate_ = AddButton(top, "Locate Object", "Look up the handle or address chosen below in the Object Viewer",
                      [this] { LocateObject(); });
  locate_->setEnabled(false);
  connect(data_, &QTreeWidget::itemSelectionChanged, this,
          [this] { locate_->setEnabled(data_->ChosenNumber().has_value()); });
  connect(data_->model(), &QAbstractItemModel::modelReset, locate_,
          [button = locate_] { button->setEnabled(false); });
  pane.addWidget(data_, 1);
  return pane.parentWidget();
}

QWidget* EventListing::MakeMarkPane() {
  marks_ = new ListingRows("marked events", {kTimeHeading, {"Thread", 6, true}, {"Event", 12}},
                           [this](uint32_t place) { return CellsOfMark(place); });
  marks_->SetEmptyText("Select events and press Mark Selected. Marks are saved beside the trace.");
  marks_->on_selected = [this] { OnMarksSelected(); };
  marks_->on_activated = [this](uint32_t place) { link_.CenterOn(marked_.all()[place].key.ts); };
  marks_->on_delete = [this] {
    marked_.RemoveIf([this](uint32_t place) { return marks_->selection().Contains(place); });
    ShowMarks();
  };
  QVBoxLayout& pane = MakePane(0, 0, 0, 0);
  pane.addWidget(marks_, 1);
  QHBoxLayout& buttons = AddRow(pane);
  unmark_ = AddButton(buttons, "Unmark All", "The Delete key unmarks only those that are selected", [this] {
    marked_.RemoveIf([](uint32_t) { return true; });
    ShowMarks();
  });
  buttons.addStretch();
  return pane.parentWidget();
}

}  // namespace stallscope::viewer
