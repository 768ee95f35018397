// Taking the view to whatever has a name, or to a packet.
#pragma once

#include <functional>
#include <string_view>

#include "analysis/objects/object_ref.h"
#include "timeline/view.h"

namespace stallscope::timeline {

struct Match {
  const Area* area = nullptr;
  const Lane* lane = nullptr;  // Null for the area's heading.
  std::optional<Item> item;    // Nothing for a label.
  uint32_t id = 0;
  TimeRange range;  // Samples that follow one another are one match.
};

struct Matches {
  std::vector<Match> all;  // Labels from the top down, and then items in the order of time.
  bool is_cut = false;     // There were over a million.
};

// `text` is any part of a name, whatever the case: of a process, thread, zone, mark or GPU job, of a function
// or module in a stack, or of what a wait was for. It takes time in proportion to the trace.
Matches Search(const Timeline& timeline, std::string_view text,
               const std::function<bool()>& is_cancelled = {});
// The one to show first: a label, or else the longest in view, or else the longest.
std::optional<size_t> BestMatch(const Matches& matches, TimeRange in_view);
// Both select it, and zoom to it unless it is plain to see.
void ShowMatch(const Match& match, View& view);
bool ShowObject(ObjectRef ref, View& view);  // A packet, job or flip. False if no queue draws it.

// The packet, job or flip that was clicked, if one was.
std::optional<ObjectRef> SelectedObject(const View& view);

}  // namespace stallscope::timeline
