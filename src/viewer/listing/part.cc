#include <QScrollArea>

#include "viewer/listing/event_listing.h"

namespace stallscope::viewer {

void AddEventListing(Workspace& workspace) {
  auto* listing = new EventListing(workspace);
  auto* scroll = new QScrollArea;  // So that it can dock in less room than its buttons need.
  scroll->setFrameShape(QFrame::NoFrame);
  scroll->setWidgetResizable(true);
  scroll->setWidget(listing);
  scroll->setFocusProxy(listing);
  workspace.AddPane("Event Listing", scroll, PaneSize::kWide);
  workspace.AddCommand("Tools", "&Event Listing", {{"Ctrl+E"}},
                       [=, &workspace] { workspace.FocusPane(*scroll); });
  workspace.locate_event = [=, &workspace](const Event& event) {
    workspace.FocusPane(*scroll);
    listing->Locate(event);
  };
}

}  // namespace stallscope::viewer
