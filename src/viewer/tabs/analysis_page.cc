#include "viewer/tabs/analysis_page.h"

#include <QTabBar>

#include "viewer/tabs/graph_explorer.h"

namespace stallscope::viewer::tabs {
namespace {

constexpr const char* kKey = "analysis";
constexpr const char* kPresetTitle = "Overview";
constexpr int kMostWindows = 32;

}  // namespace

AnalysisPage::AnalysisPage(Workspace& workspace, Marks& marks)
    : session_{workspace, marks, tables::Catalog(workspace.trace()), {}, [this] { Save(); }} {
  // Before the panels, which hear of it in turn and ask for their tables again.
  session_.catalog.SetExplanation(workspace.explanation());
  workspace.Listen(this, Workspace::kSymbols | Workspace::kExplanation, [this](unsigned changed) {
    if ((changed & Workspace::kSymbols) != 0) session_.catalog.ForgetNames();
    if ((changed & Workspace::kExplanation) != 0)
      session_.catalog.SetExplanation(session_.workspace.explanation());
  });
  auto* explorer = new GraphExplorer(session_);
  explorer->on_chosen = [this](const tables::Preset& preset, bool in_new_window) {
    AddGraph(PanelState(preset), in_new_window);
  };
  windows_->setObjectName("analysis_windows");
  windows_->setDocumentMode(true);
  addWidget(explorer);
  addWidget(windows_);
  setHandleWidth(1);
  setStretchFactor(1, 1);
  setSizes({190, 1090});
  Load();
  if (windows_->count() == 0) ShowPresetWindow();
  is_loaded_ = true;
  connect(windows_, &QTabWidget::currentChanged, this, &AnalysisPage::Save);
}

// The children use the session, so they go first.
AnalysisPage::~AnalysisPage() {
  is_loaded_ = false;
  while (count() > 0) delete widget(0);
}

AnalysisWindow* AnalysisPage::AddWindow(const QString& title) {
  if (windows_->count() >= kMostWindows) {
    session_.workspace.Tell("There are too many analysis windows. Close one first");
    return nullptr;
  }
  auto* window = new AnalysisWindow(session_);
  window->setObjectName(title);
  window->on_new_window_wanted = [this](PanelState state) {
    state.shows_graph = state.shows_table = true;
    AddGraph(state, true);
  };
  auto* close = new QToolButton;
  close->setText("×");
  close->setToolTip("Close this window");
  close->setAutoRaise(true);
  close->setFixedSize(18, 18);
  connect(close, &QToolButton::clicked, window, [this, window] {
    windows_->removeTab(windows_->indexOf(window));
    window->deleteLater();
    if (windows_->count() == 0) AddWindow("Analysis");
    Save();
  });
  const int place = windows_->addTab(window, QString(title).replace('&', "&&"));
  windows_->tabBar()->setTabButton(place, QTabBar::RightSide, close);
  windows_->setCurrentIndex(place);
  return window;
}

void AnalysisPage::ShowPresetWindow() {
  for (int place = 0; place < windows_->count(); ++place) {
    if (windows_->widget(place)->objectName() == kPresetTitle) return windows_->setCurrentIndex(place);
  }
  AnalysisWindow* window = AddWindow(kPresetTitle);
  if (window == nullptr) return;
  for (const std::string_view name : {"frames", "cpu-precise", "gpu-by-process", "focus", "cpu-sampled",
                                      "processes", "marks", "events", "input"})
    window->Add(PanelState(*tables::FindPreset(name), name == "cpu-sampled" || name == "gpu-by-process"));
  Save();
}

void AnalysisPage::AddGraph(const PanelState& state, bool in_new_window) {
  auto* window = in_new_window ? AddWindow(QString::fromStdString(state.preset->title))
                               : static_cast<AnalysisWindow*>(windows_->currentWidget());
  if (window == nullptr) return;
  auto* panel = window->Add(state);
  if (panel == nullptr)
    return session_.workspace.Tell("This analysis window is full. Add the graph to a new one");
  window->Reveal(*panel);
  Save();
}

void AnalysisPage::Load() {
  const QJsonObject saved = session_.workspace.sidecar().Get(kKey).toObject();
  for (const auto& each : saved["windows"].toArray()) {
    const QJsonObject entry = each.toObject();
    if (!entry["graphs"].isArray()) continue;
    AnalysisWindow* window = AddWindow(entry["title"].toString("Analysis").left(60));
    if (window == nullptr) break;
    for (const auto& graph : entry["graphs"].toArray()) {
      if (const std::optional<PanelState> state = PanelState::FromJson(graph.toObject())) window->Add(*state);
    }
  }
  windows_->setCurrentIndex(saved["current"].toInt());
}

void AnalysisPage::Save() {
  if (!is_loaded_) return;
  QJsonArray windows;
  for (int place = 0; place < windows_->count(); ++place) {
    const auto* window = static_cast<const AnalysisWindow*>(windows_->widget(place));
    windows.append(QJsonObject{{"title", window->objectName()}, {"graphs", window->ToJson()}});
  }
  session_.workspace.sidecar().Set(kKey,
                                   QJsonObject{{"windows", windows}, {"current", windows_->currentIndex()}});
}

}  // namespace stallscope::viewer::tabs
