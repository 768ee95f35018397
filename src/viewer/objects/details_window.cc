// Object Details: opens on a click on a packet or a flip, and follows the selection.
#include <QApplication>
#include <QBoxLayout>
#include <QPushButton>

#include "timeline/search.h"
#include "viewer/objects/details_view.h"

namespace stallscope::viewer {
namespace {

constexpr const char* kHowToFill = "Click a packet or a flip in the timeline.";

class DetailsWindow : public QWidget {
 public:
  DetailsWindow(Workspace& workspace, const ObjectOpener& open_in_viewer)
      : workspace_(workspace), details_(new DetailsView("details", [=, &workspace](ObjectRef ref) {
          ref.is_queued() ? ShowInTimeline(workspace, ref) : open_in_viewer(ref);
        })) {
    locate_->setObjectName("details: locate object");
    locate_->setToolTip("Look up the highlighted object in the Object Viewer");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 8, 8, 8);
    layout->addWidget(details_);
    layout->addWidget(locate_, 0, Qt::AlignRight);
    setFocusProxy(details_);
    connect(locate_, &QPushButton::clicked, this, [=, this] {
      if (const std::optional<ObjectRef> chosen = details_->Chosen()) open_in_viewer(*chosen);
    });
    Clear();
  }

  void Clear() {
    details_->Show({});
    details_->SetHint(kHowToFill);
    locate_->setEnabled(false);
  }

  void Show(ObjectRef ref) {
    Clear();
    details_->SetHint({});
    const auto work = [=, this, trace = workspace_.trace()](const BackgroundJob::Handle& job) {
      job.Post([this, sections = DetailsOf(*trace, ref)] {
        details_->Show(sections);
        locate_->setEnabled(true);
      });
    };
    workspace_.Run(job_, "Reading the packet's details", work, this, [this] { Clear(); });
  }

 private:
  Workspace& workspace_;
  DetailsView* details_;
  QPushButton* locate_ = new QPushButton("Locate Object");
  BackgroundJob job_;
};

}  // namespace

void AddObjectDetails(Workspace& workspace, const ObjectOpener& open_in_viewer) {
  auto* content = new DetailsWindow(workspace, open_in_viewer);
  workspace.AddPane("Object Details", content, PaneSize::kNarrow);
  workspace.Listen(content, Workspace::kItem, [=, &workspace](unsigned changed) {
    if ((changed & Workspace::kTrace) != 0) return content->Clear();
    const std::optional<ObjectRef> ref = timeline::SelectedObject(*workspace.view());
    if (!ref) return;
    content->Show(*ref);
    workspace.ShowPane(*content);
  });
  workspace.AddCommand("Tools", "Object &Details", {}, [=, &workspace] { workspace.FocusPane(*content); });
}

}  // namespace stallscope::viewer
