// All that is known of one object, as text. A packet comes with its jobs and its flip, so that one click
// shows its way through every queue.
#pragma once

#include "analysis/objects/object_ref.h"

namespace stallscope {

// Plain text with names from the trace as they are.
struct Detail {
  std::string label;
  std::string value;
  std::optional<ObjectRef> link;
};

struct DetailSection {
  std::string title;
  std::optional<ObjectRef> subject;
  std::vector<Detail> details;  // What the trace does not give is left out.
};

// The first is about `ref` itself. Takes time in proportion to the trace's packets.
std::vector<DetailSection> DetailsOf(const Trace& trace, ObjectRef ref);

}  // namespace stallscope
