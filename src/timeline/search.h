// Taking the view to a label or to a packet.
#pragma once

#include <string>

#include "analysis/objects/object_ref.h"
#include "timeline/view.h"

namespace stallscope::timeline {

struct LabelSearch {
  std::string text;  // Any part of a label, whatever the case.
  bool in_processes = true;
  bool in_threads = true;
  bool upward = false;
};

// Marks and shows the next match after the last, going round at the end. False if no label matches.
bool FindLabel(const LabelSearch& search, View& view);

// The packet, job or flip that was clicked, if one was.
std::optional<ObjectRef> SelectedObject(const View& view);
// Selects a packet, job or flip, and zooms to it unless it is plain to see. False if no queue draws it.
bool ShowObject(ObjectRef ref, View& view);

}  // namespace stallscope::timeline
