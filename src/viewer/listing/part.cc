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
  QDockWidget* window = workspace.AddWindow("Event Listing", scroll, {1080, 600});
  workspace.AddCommand("Tools", "&Event Listing", {{"Ctrl+E"}}, [window] { Workspace::ShowWindow(*window); });
  workspace.locate_event = [listing, window](const Event& event) {
    Workspace::ShowWindow(*window);
    listing->Locate(event);
  };
}

}  // namespace stallscope::viewer
