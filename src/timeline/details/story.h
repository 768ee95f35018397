// What the details pane tells while nothing is clicked.
#pragma once

#include "analysis/stacks/flame.h"
#include "report/summary.h"
#include "timeline/details/description.h"

namespace stallscope::details {

bool IsPathOf(const Summary::Occurrence& occurrence, const PathTarget& target);
// What goes beside a story; that of a late frame shows what grew. Nothing if it has too little code or zones
// to be worth the room. `frames` are those that the path is of, or null.
std::optional<stacks::Flame> FlameBeside(const Trace& trace, const PathAccount& path, const Frames* frames);
std::optional<stacks::Flame> FlameBeside(const Trace& trace, const Explanation& explanation,
                                         const Summary::Occurrence& occurrence);

// The summary adds the finding of which the path is a case, and the way to the caveats.
Description DescribePath(const Trace& trace, const timeline::PathArea& path, const Summary& summary);
// One of the summary's cards; without one, its verdict.
Description DescribeFinding(const Trace& trace, const Summary& summary, const Summary::Card* card);
// With the trace's problems.
Description DescribeCaveats(const Trace& trace, const Summary& summary);

}  // namespace stallscope::details
