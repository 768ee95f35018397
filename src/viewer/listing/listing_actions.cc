// What the Event Listing does with the selected events.
#include <fmt/core.h>

#include <QFileDialog>
#include <algorithm>

#include "analysis/listing/event_text.h"
#include "base/process.h"
#include "base/text.h"
#include "query/csv.h"
#include "viewer/listing/event_listing.h"
#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {
namespace {

using timeline::EventLine;

std::string IdText(int32_t id) { return id == kUnknownId ? "" : std::to_string(id); }

std::vector<EventLine> LinesOf(const listing::EventIndex& index, const std::vector<uint32_t>& rows,
                               const listing::RowSet& selection) {
  const Trace& trace = *index.trace;
  std::vector<std::optional<ThreadId>> threads(index.tags.size());  // Of tags whose number was never reused.
  std::vector<EventLine> lines;
  lines.reserve(selection.size());
  selection.ForEach([&](uint32_t place) {
    const Time ts = index.times[rows[place]];
    const int32_t tid = index.TagOf(rows[place]).tid;
    std::optional<ThreadId>& known = threads[index.row_tags[rows[place]]];
    const ThreadId thread =
        known ? *known : (tid > 0 ? trace.FindThread(tid, ts) : std::nullopt).value_or(kNone<ThreadId>);
    if (!known && trace.threads_by_tid.count(tid) <= 1) known = thread;
    lines.push_back({ts, thread, EventLine::Kind::kSelected});
  });
  return lines;
}

}  // namespace

std::vector<std::string> EventListing::CellsOfEvent(uint32_t place) const {
  constexpr size_t kEnough = 1000;
  const uint32_t row = (*rows_)[place];
  return {FormatSeconds(index_->times[row] - index_->trace->info.origin()),
          listing::ListedNameOf(*index_, row), IdText(index_->TagOf(row).tid),
          listing::FieldsText(index_->Decode(row), kEnough)};
}

std::vector<std::string> EventListing::CellsOfMark(uint32_t place) const {
  const auto& [key, name] = marked_.all()[place];
  return {FormatSeconds(key.ts - workspace_.trace()->info.origin()), IdText(key.tid), name};
}

void EventListing::OnEventsSelected() {
  const listing::RowSet& selection = events_->selection();
  for (QToolButton* button : need_selection_) button->setEnabled(!selection.empty());
  ShowCount();
  if (selection.empty()) {
    data_->ShowNothing("Click an event to decode it.");
  } else {
    data_->Show(*index_, (*rows_)[selection.front()]);
  }
  DrawSelected();
  DrawMarks();
}

void EventListing::OnMarksSelected() {
  DrawMarks();
  if (marks_->selection().empty() || !has_whole_index()) return;
  const std::optional<uint32_t> row = index_->Find(marked_.all()[marks_->selection().front()].key);
  if (row) return data_->Show(*index_, *row);
  data_->ShowNothing(
      "The marked event is not in the files that are open. It may be in one that was merged with them.");
}

void EventListing::DrawSelected() {
  drawing_.Cancel();
  if (!isVisible() || events_->selection().empty())
    return link_.SetLines(EventLine::Kind::kSelected, nullptr);
  workspace_.Run(
      drawing_, "Drawing the selected events",
      [this, index = index_, rows = rows_,
       selection = events_->selection()](const BackgroundJob::Handle& job) {
        job.Post([this,
                  lines = std::make_shared<const std::vector<EventLine>>(LinesOf(*index, *rows, selection))] {
          link_.SetLines(EventLine::Kind::kSelected, lines);
        });
      },
      this, [this] { link_.SetLines(EventLine::Kind::kSelected, nullptr); });
}

// A mark is bright while it is selected in either list.
void EventListing::DrawMarks() {
  const auto is_selected_event = [this](const listing::EventKey& key) {
    const std::optional<uint32_t> row = events_->selection().empty() ? std::nullopt : index_->Find(key);
    if (!row) return false;
    const auto place = std::ranges::lower_bound(*rows_, *row);
    return place != rows_->end() && *place == *row &&
           events_->selection().Contains(static_cast<uint32_t>(place - rows_->begin()));
  };
  std::vector<EventLine> pale;
  std::vector<EventLine> bright;
  for (uint32_t place = 0; const MarkedEvents::Marked& mark : marked_.all()) {
    if (isVisible() && (marks_->selection().Contains(place++) || is_selected_event(mark.key))) {
      bright.push_back({mark.key.ts, kNone<ThreadId>, EventLine::Kind::kMarkedAndSelected});
    } else {
      pale.push_back({mark.key.ts, kNone<ThreadId>, EventLine::Kind::kMarked});
    }
  }
  link_.SetLines(EventLine::Kind::kMarked, std::move(pale));
  link_.SetLines(EventLine::Kind::kMarkedAndSelected, std::move(bright));
}

void EventListing::ShowMarks() {
  marks_->Show(static_cast<uint32_t>(marked_.all().size()));
  unmark_->setEnabled(marks_->count() > 0);
  const std::string count = marks_->count() == 0 ? "" : " (" + FormatCount(marks_->count()) + ")";
  lists_->setTabText(1, QString::fromStdString("Marked Events" + count));
}

void EventListing::MarkSelected() {
  std::vector<MarkedEvents::Marked> more;
  events_->selection().ForEach(
      [&](uint32_t place) {
        more.push_back({index_->KeyOf((*rows_)[place]), listing::ListedNameOf(*index_, (*rows_)[place])});
      },
      MarkedEvents::kMost + 1);
  if (!marked_.Add(more))
    workspace_.Tell(OneLine(fmt::format("A trace can have {} marks, so some events were not marked.",
                                        FormatCount(MarkedEvents::kMost))));
  ShowMarks();
}

void EventListing::ZoomToSelected() {
  const listing::RowSet& selection = events_->selection();
  link_.Span(index_->times[(*rows_)[selection.front()]], index_->times[(*rows_)[selection.back()]]);
}

void EventListing::AddToBag() {
  std::vector<bool> seen(index_->tags.size());
  events_->selection().ForEach([&](uint32_t place) {
    const uint32_t tag = index_->row_tags[(*rows_)[place]];
    if (!seen[tag]) bag_.insert(BagNameOf(*index_, index_->tags[tag]));
    seen[tag] = true;
  });
  ShowBag();
  Refresh();
}

void EventListing::ShowBag() {
  constexpr size_t kMostNamed = 20;
  QString tip = "<p style='white-space: pre'>List these again:";
  for (size_t named = 0; const std::string& name : bag_) {
    if (named++ <= kMostNamed) tip += "<br>" + (named <= kMostNamed ? Html(name) : "…");
  }
  clear_bag_->setToolTip(bag_.empty() ? "The filter bag is empty" : tip + "</p>");
  clear_bag_->setText(bag_.empty() ? "Clear Fltr" : QString("Clear Fltr (%1)").arg(bag_.size()));
  clear_bag_->setEnabled(!bag_.empty());
}

// Handles are reused, so the object is the one that had it at the event's time.
void EventListing::LocateObject() {
  const std::optional<uint64_t> handle = data_->ChosenNumber();
  if (handle && workspace_.locate_object) workspace_.locate_object(*handle, {data_->ts(), data_->ts() + 1});
}

void EventListing::ExportStatistics() {
  const listing::TypeStatistics table = listing::StatisticsOf(*index_);
  std::string csv = CsvLine({table.columns.begin(), table.columns.end()});
  for (const SqlRow& row : table.rows) csv += CsvLine(row);
  const QFileInfo trace(workspace_.trace_path());
  auto* dialog = new QFileDialog(this, "Export GuidStats", trace.path(), "CSV (*.csv)");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix("csv");
  dialog->selectFile(trace.completeBaseName() + "-GuidStats.csv");
  connect(dialog, &QFileDialog::fileSelected, this, [=, this](const QString& path) {
    if (QFileInfo(path) == trace) return workspace_.Tell("That is the trace itself, so nothing was written.");
    const Status written = WriteWholeFile(QFile::encodeName(path).toStdString(), csv);
    workspace_.Tell(written ? "Wrote " + path : QString::fromStdString(written.error().message));
  });
  dialog->open();
}

}  // namespace stallscope::viewer
