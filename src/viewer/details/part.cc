// The Details pane: the story of the path last clicked, or else of the newest.
#include <QTextBrowser>

#include "viewer/widgets/rich_text.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

void AddDetailsPane(Workspace& workspace) {
  auto* story = new QTextBrowser;
  story->setObjectName("story");
  story->setOpenLinks(false);
  story->setFocusPolicy(Qt::ClickFocus);
  story->document()->setDocumentMargin(12);
  workspace.AddPane("Details", story, PaneSize::kNarrow);
  const auto told = [&workspace]() -> std::shared_ptr<const timeline::PathArea> {
    const timeline::View* view = workspace.view();
    if (view == nullptr || view->paths().empty()) return nullptr;
    const auto clicked = std::ranges::find_if(view->paths(), [&](const auto& path) {
      return view->selected() && view->selected()->place.path == path.get();
    });
    return clicked == view->paths().end() ? view->paths().back() : *clicked;
  };
  QObject::connect(story, &QTextBrowser::anchorClicked, story, [=, &workspace](const QUrl& link) {
    if (const size_t step = link.fragment().toUInt(); told() && step < told()->steps.size())
      workspace.Change([&](timeline::View& view) { view.ShowWithMargin(told()->steps[step].range); });
  });
  workspace.Listen(story, Workspace::kPaths | Workspace::kItem | Workspace::kTheme,
                   [=, &workspace](unsigned) {
                     story->setHtml(told() ? StoryHtml(told()->story, *workspace.trace(),
                                                       timeline::ThemeFor(workspace.view()->options.dark))
                                           : "");
                   });
}

}  // namespace stallscope::viewer
