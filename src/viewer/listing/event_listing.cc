#include "viewer/listing/event_listing.h"

#include <fmt/core.h>

#include <QKeyEvent>
#include <QScopedValueRollback>
#include <algorithm>

#include "analysis/listing/event_text.h"
#include "base/text.h"
#include "viewer/widgets/rich_text.h"
#include "viewer/widgets/time_input.h"

namespace stallscope::viewer {
namespace {

using listing::EventFilter;
using listing::RowSet;

constexpr const char* kReadingWasStopped = "Reading the events was stopped. Press Update to start again.";

std::string TextIn(const QLineEdit& edit) { return edit.text().trimmed().toStdString(); }

QString WhyNoneMatch(const listing::EventIndex& index, const EventFilter& filter) {
  const auto has_pid = [](const listing::EventTag& tag) { return tag.pid > 0; };
  if (filter.pid && std::ranges::none_of(index.tags, has_pid))
    return "This trace does not say which process a thread belongs to. Filter by thread instead.";
  QStringList others;
  if (filter.pid || filter.tid) others << "the process and thread filter";
  if (!filter.hidden.empty()) others << "the filter bag";
  if (!filter.conditions.empty()) others << "the advanced filters";
  const QString none = filter.kinds ? "No event of these types" : "No event";
  if (others.isEmpty()) return none + " lies between the two times. Try All Times.";
  return none + " between the two times passes " + others.join(" and ") + ".";
}

}  // namespace

EventListing::EventListing(Workspace& workspace) : workspace_(workspace) {
  LayOut();
  OnNewTrace();
  workspace.Listen(this, Workspace::kTrace, [this](unsigned) { OnNewTrace(); });
}

// A field that loses the focus as it is destroyed would call back.
EventListing::~EventListing() {
  for (const QObject* child : findChildren<QLineEdit*>()) child->disconnect(SIGNAL(editingFinished()));
  guids_->disconnect(this);
  data_->disconnect(this);
}

void EventListing::OnNewTrace() {
  index_.reset();
  to_locate_.reset();
  applied_.reset();
  has_opened_ = is_indexing_ = false;
  ResetControls();
  guids_->clear();
  export_->setEnabled(false);
  ShowRows(nullptr, {}, "No trace is open.");
  setEnabled(workspace_.view() != nullptr);
  marked_.Load(workspace_.view() != nullptr);
  ShowMarks();
  if (isVisible()) Start();
}

void EventListing::showEvent(QShowEvent* /*event*/) {
  Start();
  glitches_.SetWindowOpen(true);
  DrawSelected();
  DrawMarks();
}

// Nothing could clear the red lines of a closed window.
void EventListing::hideEvent(QHideEvent* event) {
  if (event->spontaneous()) return;
  glitches_.SetWindowOpen(false);
  DrawSelected();
  DrawMarks();
}

void EventListing::keyPressEvent(QKeyEvent* event) {
  event->ignore();
  workspace_.Change([&](timeline::View& view) { event->setAccepted(ApplyTimeKey(*event, view)); });
}

void EventListing::Start() {
  if (workspace_.view() == nullptr) return;
  if (!std::exchange(has_opened_, true)) SetTimes(workspace_.view()->range());
  if (has_whole_index() || std::exchange(is_indexing_, true)) return;
  Refresh(true);
  const auto work = [this, trace = workspace_.trace()](const BackgroundJob::Handle& job) {
    const auto index = listing::BuildEventIndex(trace, [&](double share) { return job.Report(share); });
    if (index) job.Post([=, this] { OnIndexed(index); });
  };
  workspace_.Run(indexing_, "Reading the events", work, this, [this] {
    is_indexing_ = false;
    to_locate_.reset();
    events_->SetEmptyText(kReadingWasStopped);
    search_ = Search::kStopped;
    ShowCount();
  });
}

void EventListing::OnIndexed(std::shared_ptr<const listing::EventIndex> index) {
  // The rows that are shown already stay where they are, under their numbers in the whole index.
  if (rows_ && !rows_->empty()) {
    const uint32_t before = index->CountBefore(index_->times[0]);
    std::vector<uint32_t> rows = *rows_;
    for (uint32_t& row : rows) row += before;
    rows_ = std::make_shared<const std::vector<uint32_t>>(std::move(rows));
  }
  index_ = std::move(index);
  is_indexing_ = false;
  data_->ShowNothing({});
  OnEventsSelected();
  for (const listing::EventKind& kind : index_->kinds) {
    const EventType& type = *kind.type;
    auto* item = new QListWidgetItem(
        OneLine(fmt::format("{} ({})", listing::FriendlyNameOf(type), FormatCount(kind.count))));
    item->setToolTip("<p style='white-space: pre'>" + Html(listing::FullNameOf(type)) + "<br>" +
                     Html(fmt::format("{}{}event {}", type.guid, type.guid.empty() ? "" : ", ", type.id)) +
                     "</p>");
    guids_->addItem(item);
  }
  NarrowGuids();
  export_->setEnabled(true);
  Refresh(true);
  if (const std::optional<Event> event = std::exchange(to_locate_, std::nullopt)) Locate(*event);
}

void EventListing::ShowFirstEvents(const EventFilter& filter) {
  const auto work = [this, trace = workspace_.trace(), filter](const BackgroundJob::Handle& job) {
    const auto index = listing::IndexFirstEvents(trace, filter.range);
    std::vector<uint32_t> found = FilterEvents(*index, filter).value_or(std::vector<uint32_t>());
    job.Post([this, index, rows = std::make_shared<const std::vector<uint32_t>>(std::move(found))] {
      index_ = index;
      ShowRows(rows, {}, is_indexing_ ? "Reading the events…" : kReadingWasStopped,
               is_indexing_ ? Search::kShowingSome : Search::kStopped);
    });
  };
  search_ = Search::kBegun;
  workspace_.Run(filtering_, "Reading the events", work, this);
}

// What is selected stays in sight, since it decides what is listed.
void EventListing::NarrowGuids() {
  const QString part = guid_search_->text().trimmed();
  for (int row = 0; row < guids_->count(); ++row) {
    QListWidgetItem& item = *guids_->item(row);
    item.setHidden(!item.isSelected() && !item.text().contains(part, Qt::CaseInsensitive));
  }
}

void EventListing::SetTimes(TimeRange range) {
  const Time origin = workspace_.trace()->info.origin();
  start_->setText(QString::fromStdString(FormatSeconds(std::max<Duration>(0, range.start - origin)) + " s"));
  end_->setText(QString::fromStdString(FormatSeconds(std::max<Duration>(0, range.end - origin)) + " s"));
}

void EventListing::ResetControls() {
  const QScopedValueRollback quiet(is_setting_controls_, true);
  guids_->clearSelection();
  for (QLineEdit* edit : {start_, end_, pid_, tid_, guid_search_}) edit->clear();
  if (workspace_.view() != nullptr) SetTimes(workspace_.view()->range());
  advanced_->setChecked(false);
  conditions_->Clear();
  bag_.clear();
  ShowBag();
}

Result<EventFilter> EventListing::ReadFilter() const {
  EventFilter filter{.hidden = bag_};
  std::vector<uint32_t> kinds;
  for (const QModelIndex& chosen : guids_->selectionModel()->selectedIndexes())
    kinds.push_back(static_cast<uint32_t>(chosen.row()));
  std::ranges::sort(kinds);
  if (!kinds.empty()) filter.kinds = std::move(kinds);
  const std::optional<Duration> start = ParseDuration(TextIn(*start_));
  const std::optional<Duration> end = ParseDuration(TextIn(*end_));
  if (!start || !end)
    return Error{
        fmt::format("{} Time needs a number and a unit, as in 1.5 s or 20 ms.", start ? "End" : "Start")};
  if (*end < *start) return Error{"End Time is before Start Time."};
  const Time origin = workspace_.trace()->info.origin();
  filter.range = {origin + *start, origin + *end + 1};
  for (const auto& [edit, id] : {std::pair(pid_, &filter.pid), std::pair(tid_, &filter.tid)}) {
    *id = ParseNumber<int32_t>(TextIn(*edit));
    if (!TextIn(*edit).empty() && id->value_or(-1) < 0)
      return Error{"The Proc|ThreadID Filter takes the numbers of a process and a thread, not their names."};
  }
  if (!advanced_->isChecked()) return filter;
  const auto conditions = conditions_->Read();
  if (!conditions) return Error{"In the advanced filters: " + conditions.error().message + "."};
  filter.conditions = *conditions;
  return filter;
}

void EventListing::Refresh(bool anyway, std::optional<uint32_t> wanted_row) {
  if (!has_opened_ || is_setting_controls_) return;
  const auto give_up = [this](const QString& why) {
    filtering_.Cancel();
    applied_.reset();
    ShowRows(nullptr, {}, why);
  };
  const Result<EventFilter> filter = ReadFilter();
  if (!filter) return give_up(OneLine(filter.error().message));
  if (applied_ == *filter && !anyway) return;
  const bool goes_on =
      std::exchange(applied_, *filter) == *filter && search_ == Search::kShowingSome && !wanted_row;
  if (!has_whole_index()) return ShowFirstEvents(*filter);
  OfferFields();
  if (!goes_on) search_ = Search::kBegun;
  ShowCount();
  const Rows before = wanted_row ? std::make_shared<const std::vector<uint32_t>>(1, *wanted_row) : rows_;
  const auto work = [this, index = index_, filter = *filter, before,
                     chosen =
                         wanted_row ? RowSet(0, 1) : events_->selection()](const BackgroundJob::Handle& job) {
    const auto post = [&](std::vector<uint32_t> found, Search search) {
      const Rows rows = std::make_shared<const std::vector<uint32_t>>(std::move(found));
      const bool carries = before && search == Search::kDone;
      job.Post([this, rows, search, selection = carries ? CarryOver(chosen, *before, *rows) : RowSet(),
                why = WhyNoneMatch(*index, filter)] { ShowRows(rows, selection, why, search); });
    };
    auto found = FilterEvents(
        *index, filter, [&](double share) { return job.Report(share); },
        [&](std::vector<uint32_t> so_far) { post(std::move(so_far), Search::kShowingSome); });
    if (found) post(std::move(*found), Search::kDone);
  };
  workspace_.Run(filtering_, "Filtering the events", work, this, [=, this] {
    if (search_ != Search::kShowingSome)
      return give_up("The search was stopped. Press Update to start it again.");
    applied_.reset();
    search_ = Search::kStopped;
    ShowCount();
  });
}

void EventListing::ShowRows(Rows rows, RowSet selection, const QString& why_empty, Search search) {
  // Rows that were shown early keep their places, and what the user has selected among them.
  const bool goes_on = search_ == Search::kShowingSome && rows != nullptr;
  if (goes_on && search == Search::kShowingSome && rows->size() < events_->count()) return;
  search_ = search;
  rows_ = std::move(rows);
  const auto count = static_cast<uint32_t>(rows_ ? rows_->size() : 0);
  events_->SetEmptyText(why_empty);
  if (goes_on && (selection.empty() || !events_->selection().empty())) {
    events_->Grow(count);
  } else {
    events_->Show(count, std::move(selection));
  }
  ShowCount();
}

void EventListing::ShowCount() {
  std::string text = FormatCount(events_->count()) + (events_->count() == 1 ? " event" : " events");
  if (const uint32_t selected = events_->selection().size(); selected > 1)
    text = FormatCount(selected) + " of " + text;
  if (search_ == Search::kShowingSome) text += " so far…";
  if (search_ == Search::kStopped) text += " before it was stopped";
  count_->setText(search_ == Search::kBegun ? "Searching…" : QString::fromStdString(rows_ ? text : ""));
}

// A type's first and last event stand for all of it.
void EventListing::OfferFields() {
  constexpr size_t kMostKinds = 300;
  if (!advanced_->isChecked()) return;
  QStringList names;
  const std::optional<std::vector<uint32_t>>& chosen = applied_->kinds;
  for (size_t i = 0; i < std::min(chosen ? chosen->size() : index_->kinds.size(), kMostKinds); ++i) {
    const listing::EventKind& kind = index_->kinds[chosen ? (*chosen)[i] : i];
    for (const uint32_t row : {kind.first_row, kind.last_row}) {
      for (const std::string& name : listing::FieldNamesOf(index_->Decode(row))) names << OneLine(name);
    }
  }
  names.removeDuplicates();
  names.sort(Qt::CaseInsensitive);
  conditions_->OfferFields(names);
}

void EventListing::Locate(const Event& event) {
  if (!has_whole_index()) {
    to_locate_ = event;
    return Start();
  }
  const std::optional<uint32_t> row = index_->Find(event);
  if (!row) return workspace_.Tell("That event is not in this trace's files.");
  {
    const QScopedValueRollback quiet(is_setting_controls_, true);
    if (!ReadFilter()) ResetControls();
    const EventFilter filter = *ReadFilter();
    const listing::EventTag& tag = index_->TagOf(*row);
    QListWidgetItem& kind = *guids_->item(static_cast<int>(tag.kind));
    kind.setHidden(false);
    kind.setSelected(true);
    guids_->scrollToItem(&kind, QAbstractItemView::PositionAtCenter);
    SetTimes({std::min(filter.range.start, event.ts), std::max(filter.range.end - 1, event.ts)});
    if (filter.pid != tag.pid) pid_->clear();
    if (filter.tid != tag.tid) tid_->clear();
    for (const std::string& name : {BagNameOf(*index_, tag), listing::FullNameOf(*tag.type)})
      bag_.erase(name);
    ShowBag();
    if (!AllHold(filter.conditions, index_->Decode(*row))) advanced_->setChecked(false);
  }
  Refresh(true, row);
  lists_->setCurrentIndex(0);
  events_->setFocus();
}

}  // namespace stallscope::viewer
