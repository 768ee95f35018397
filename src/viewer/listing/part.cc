#include "viewer/listing/event_listing.h"

namespace stallscope::viewer {

void AddEventListing(Workspace& workspace) {
  auto* listing = new EventListing(workspace);
  workspace.AddPane("Event Listing", listing, PaneSize::kWide);
  workspace.AddCommand("Tools", "&Event Listing", {{"Ctrl+E"}},
                       [=, &workspace] { workspace.FocusPane(*listing); });
  workspace.locate_event = [=, &workspace](const Event& event) {
    workspace.FocusPane(*listing);
    listing->Locate(event);
  };
}

}  // namespace stallscope::viewer
