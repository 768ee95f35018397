#include "viewer/tabs/sql_pane.h"

#include <QElapsedTimer>
#include <QFontDatabase>
#include <QMenu>
#include <QShortcut>
#include <QStyle>
#include <QVBoxLayout>

#include "base/text.h"
#include "query/csv.h"
#include "report/answer_tables.h"
#include "viewer/tabs/csv_file.h"

namespace stallscope::viewer::tabs {
namespace {

constexpr const char* kSqlKey = "sql";
constexpr size_t kMostRows = 100'000;

// One that gives rows for this trace.
const char* ExampleFor(const Trace& trace) {
  if (trace.FindMissing(Data::kSwitches) == nullptr) {
    return "-- Who had the CPUs?\n"
           "SELECT processes.name AS process, threads.name AS thread, threads.tid, sum(dur) / 1e6 AS ms\n"
           "FROM sched JOIN threads USING (thread_id) LEFT JOIN processes USING (process_id)\n"
           "GROUP BY thread_id ORDER BY ms DESC LIMIT 20";
  }
  if (!trace.gpu.jobs.empty()) {
    return "-- Who had the GPU?\n"
           "SELECT pid, queue, count(*) AS jobs, sum(end_ts - start_ts) / 1e6 AS ms\n"
           "FROM gpu_jobs GROUP BY pid, queue ORDER BY ms DESC LIMIT 20";
  }
  return "-- What does the trace hold?\n"
         "SELECT provider, name, count(*) AS events\n"
         "FROM events GROUP BY provider, name ORDER BY 3 DESC LIMIT 20";
}

// The frames are those of the chart, once that is there. The window looks for symbols by itself.
Status RunOnFramesShown(const std::shared_ptr<const Trace>& trace, const timeline::FrameChart* chart,
                        const std::string& statements, const SqlSink& sink,
                        const std::function<bool()>& is_cancelled) {
  AnswerSources sources{.is_cancelled = is_cancelled};
  if (chart != nullptr) sources.find_frames = [chart] { return chart->frames; };
  return RunSql(MakeTablesWithAnswers(trace, std::move(sources)), statements, sink, is_cancelled);
}

QString ListOfTables(const std::shared_ptr<const Trace>& trace) {
  QString text = "<p>The tables. Times are nanoseconds.</p>";
  for (const SqlTable& table : MakeTablesWithAnswers(trace, {})) {
    QStringList columns;
    for (const std::string& column : table.columns)
      columns.append(QString::fromStdString(column).section(' ', 0, 0));
    text +=
        QString("<p><b>%1</b><br>%2</p>")
            .arg(QString::fromStdString(table.Heading()).toHtmlEscaped(), columns.join(", ").toHtmlEscaped());
  }
  return text;
}

}  // namespace

struct SqlPane::Answer {
  void SetColumns(const std::vector<std::string>& given) {
    names = given;
    for (const std::string& name : names) headings.push_back({QString::fromStdString(Printable(name)), true});
  }

  std::optional<Time> TimeIn(const SqlRow& row, const char* name) const {
    const size_t column = std::ranges::find(names, name) - names.begin();
    const auto* number = column < row.size() ? std::get_if<int64_t>(&row[column]) : nullptr;
    return number != nullptr && kAllTime.Contains(*number) ? std::optional(*number) : std::nullopt;
  }

  std::optional<TimeRange> SpanOf(const SqlRow& row) const {
    if (const std::optional<Time> ts = TimeIn(row, "ts"))
      return TimeRange{*ts, *ts + std::max<Duration>(1, TimeIn(row, "dur").value_or(1))};
    if (const std::optional<Time> start = TimeIn(row, "start_ns"))
      return TimeRange{*start, std::max(*start + 1, TimeIn(row, "end_ns").value_or(*start))};
    return std::nullopt;
  }

  void Add(const SqlRow& row) {
    is_cut = lines.size() == kMostRows;
    if (is_cut) return;
    tables::Line line{.kind = tables::Line::Kind::kRow, .id = lines.size()};
    for (size_t column = 0; column < row.size(); ++column) {
      line.cells.push_back(TextOf(row[column], "NULL"));
      if (std::holds_alternative<std::string>(row[column])) headings[column].is_number = false;
    }
    lines.push_back(std::move(line));
    spans.push_back(SpanOf(row));
  }

  std::vector<std::string> names;
  std::vector<LinesView::Heading> headings;
  std::vector<tables::Line> lines;
  std::vector<std::optional<TimeRange>> spans;
  bool is_cut = false;
  Duration took = 0;
};

SqlPane::SqlPane(Workspace& workspace) : workspace_(workspace) {
  setObjectName("sql");
  rows_->setObjectName("sql_rows");
  rows_->on_selected = [this] { HighlightSelection(); };
  rows_->on_escape = [this] { rows_->clearSelection(); };
  connect(rows_, &QWidget::customContextMenuRequested, this, &SqlPane::ShowMenu);
  tables_->setObjectName("sql_tables");
  auto* query = new QSplitter(Qt::Vertical);
  query->addWidget(MakeEditor());
  query->addWidget(rows_);
  query->setStretchFactor(1, 1);
  query->setSizes({128, 272});
  query->setChildrenCollapsible(false);
  addWidget(query);
  addWidget(tables_);
  setStretchFactor(0, 1);
  setSizes({1000, 280});
  for (QSplitter* splitter : {query, static_cast<QSplitter*>(this)}) splitter->setHandleWidth(1);
  setFocusProxy(editor_);
  workspace.Listen(this, Workspace::kTrace, [this](unsigned) { Reset(); });
}

QWidget* SqlPane::MakeEditor() {
  editor_->setObjectName("sql_editor");
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  if (font.family() == "Courier New") font.setFamilies({"Consolas", font.family()});  // On Windows.
  editor_->setFont(font);
  editor_->setTabChangesFocus(true);
  connect(editor_, &QPlainTextEdit::textChanged, this, [this] {
    const QString text = editor_->toPlainText();
    const bool is_example = workspace_.view() != nullptr && text == ExampleFor(*workspace_.trace());
    workspace_.sidecar().Set(kSqlKey, is_example ? QJsonValue() : text);
  });
  for (const char* keys : {"Ctrl+Return", "Ctrl+Enter"})
    connect(new QShortcut(QKeySequence(keys), editor_), &QShortcut::activated, this, &SqlPane::Run);
  run_->setObjectName("sql_run");
  run_->setToolTip("Ctrl+Enter");
  cancel_->setObjectName("sql_cancel");
  export_->setObjectName("sql_export");
  connect(run_, &QPushButton::clicked, this, &SqlPane::Run);
  connect(export_, &QPushButton::clicked, this, &SqlPane::Export);
  connect(cancel_, &QPushButton::clicked, this, [this] {
    running_.Cancel();
    Finish("Cancelled", false);
  });
  status_->setObjectName("hint");
  status_->setTextFormat(Qt::PlainText);
  status_->setWordWrap(true);
  status_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* buttons = new QHBoxLayout;
  for (QPushButton* button : {run_, cancel_, export_}) buttons->addWidget(button);
  buttons->addSpacing(6);
  buttons->addWidget(status_, 1);
  auto* box = new QWidget;
  auto* layout = new QVBoxLayout(box);
  layout->setContentsMargins(8, 6, 8, 6);
  layout->setSpacing(4);
  layout->addWidget(editor_);
  layout->addLayout(buttons);
  return box;
}

// A saved query is never run unasked.
void SqlPane::Reset() {
  const QSignalBlocker not_the_users_edit(editor_);
  const std::shared_ptr<const Trace> trace = workspace_.trace();
  editor_->setPlainText(trace ? workspace_.sidecar().Get(kSqlKey).toString(ExampleFor(*trace)) : QString());
  answered_.clear();
  spans_.clear();
  rows_->Show({}, 0, {});
  rows_->SetMessage(trace ? "Press Run, or Ctrl+Enter." : "");
  tables_->setHtml(trace ? ListOfTables(trace) : QString());
  Finish({}, false);
}

void SqlPane::Finish(const QString& message, bool is_error) {
  cancel_->setEnabled(false);
  export_->setEnabled(!answered_.empty());
  status_->setText(message);
  status_->setProperty("alert", is_error);
  status_->style()->polish(status_);
}

void SqlPane::Run() {
  if (workspace_.view() == nullptr) return;
  answered_.clear();
  rows_->Show({}, 0, {});
  rows_->SetMessage({});
  Finish("Running…", false);
  cancel_->setEnabled(true);
  const auto work = [this, trace = workspace_.trace(), chart = workspace_.view()->chart(),
                     statements = editor_->toPlainText().toStdString()](const BackgroundJob::Handle& job) {
    const auto answer = std::make_shared<Answer>();
    QElapsedTimer clock;
    clock.start();
    const Status status = RunOnFramesShown(
        trace, chart.get(), statements,
        {[&](const auto& names) { answer->SetColumns(names); }, [&](const SqlRow& row) { answer->Add(row); }},
        [&] { return job.cancelled() || answer->is_cut; });
    answer->took = clock.nsecsElapsed();
    job.Post([=, this] {
      if (!status && !answer->is_cut)
        return Finish(QString::fromStdString(Printable(status.error().message)), true);
      answered_ = statements;
      ShowAnswer(*answer);
    });
  };
  workspace_.Run(running_, "Running the query", work, this, [this] { Finish("Cancelled", false); });
}

void SqlPane::ShowAnswer(Answer& answer) {
  const std::string count = FormatCount(answer.lines.size()) + (answer.lines.size() == 1 ? " row" : " rows");
  Finish(QString::fromStdString(answer.is_cut ? "The first " + count + "; an export has them all"
                                              : count + " in " + FormatDuration(answer.took)),
         false);
  spans_ = std::move(answer.spans);
  rows_->Show(std::move(answer.headings), 0, std::move(answer.lines));
  rows_->SetMessage("The query gave no rows.");
}

void SqlPane::Export() {
  ExportCsv(workspace_, *this, exporting_, "query",
            [trace = workspace_.trace(), chart = workspace_.view()->chart(), statements = answered_](
                const SqlSink& sink, const BackgroundJob::Handle& job) {
              return RunOnFramesShown(trace, chart.get(), statements, sink, [&] { return job.cancelled(); });
            });
}

void SqlPane::HighlightSelection() {
  std::vector<TimeRange> spans;
  for (const tables::Line* line : rows_->SelectedLines()) {
    if (const std::optional<TimeRange>& span = spans_[line->id]) spans.push_back(*span);
  }
  const auto highlight =
      std::make_shared<timeline::Highlight>(timeline::Highlight{tables::Joined(std::move(spans))});
  workspace_.Change([&](timeline::View& view) {
    view.highlight = highlight->ranges.empty() ? nullptr : highlight;
    if (view.highlight) view.selected_range.reset();
  });
}

void SqlPane::ShowMenu(QPoint point) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction("Zoom in the Timeline", this,
                  [this] {
                    workspace_.Change(&timeline::View::ShowSelection);
                    workspace_.ShowTimeline();
                  })
      ->setEnabled(workspace_.view()->SelectedSpan().has_value());
  menu->addAction("Copy\tCtrl+C", rows_, &LinesView::CopySelection)
      ->setEnabled(rows_->selectionModel()->hasSelection());
  menu->popup(rows_->viewport()->mapToGlobal(point));
}

}  // namespace stallscope::viewer::tabs
