#include "viewer/stacks/stack_row_loader.h"
#include "viewer/stacks/stacks_tab.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

void AddStackViews(Workspace& workspace) {
  auto* tab = new StacksTab(workspace);
  new StackRowLoader(workspace, tab);
  workspace.tabs().addTab(tab, "Stacks");
  workspace.AddCommand("Tools", "Stac&ks and Flame Graph", {},
                       [&workspace, tab] { workspace.tabs().setCurrentWidget(tab); });
  workspace.AddCommand("Tools", "Export Folded Stacks…", {}, [tab] { tab->ExportFolded(); });
  workspace.Menu("Options").addAction("Symbol &Path…", tab, [tab] { tab->ShowSymbols(); });
}

}  // namespace stallscope::viewer
