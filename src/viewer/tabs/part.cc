#include <QVBoxLayout>

#include "viewer/tabs/analysis_page.h"
#include "viewer/tabs/sql_pane.h"

namespace stallscope::viewer {
namespace {

// Makes a trace's page when it is first shown.
class AnalysisTab : public QWidget {
 public:
  explicit AnalysisTab(Workspace& workspace)
      : workspace_(workspace), marks_(new tabs::Marks(workspace, this)) {
    setObjectName("analysis");
    (new QVBoxLayout(this))->setContentsMargins({});
    workspace.Listen(this, Workspace::kTrace, [this](unsigned) {
      delete std::exchange(page_, nullptr);
      if (isVisible()) MakePage();
    });
  }
  ~AnalysisTab() override { delete page_; }

  void ShowPreset() {
    MakePage();
    workspace_.tabs().setCurrentWidget(this);
    if (page_ != nullptr) page_->ShowPresetWindow();
  }

 protected:
  void showEvent(QShowEvent* /*event*/) override { MakePage(); }

 private:
  void MakePage() {
    if (page_ != nullptr || workspace_.view() == nullptr) return;
    page_ = new tabs::AnalysisPage(workspace_, *marks_);
    layout()->addWidget(page_);
    page_->show();
  }

  Workspace& workspace_;
  tabs::Marks* marks_;
  tabs::AnalysisPage* page_ = nullptr;
};

}  // namespace

void AddAnalysisTabs(Workspace& workspace) {
  auto* analysis = new AnalysisTab(workspace);
  auto* sql = new tabs::SqlPane(workspace);
  workspace.tabs().addTab(analysis, "Analysis");
  workspace.tabs().addTab(sql, "SQL");
  workspace.show_analysis = [analysis] { analysis->ShowPreset(); };
  workspace.AddCommand("Tools", "&Analysis Overview", {QKeySequence("Ctrl+Shift+A")},
                       workspace.show_analysis);
  workspace.AddCommand("Tools", "S&QL Query", {QKeySequence("Ctrl+Shift+Q")}, [&workspace, sql] {
    workspace.tabs().setCurrentWidget(sql);
    sql->setFocus();
  });
}

}  // namespace stallscope::viewer
