// How the user left a capture. It is kept with the settings, so that only looking at a trace writes nothing
// beside it.
#pragma once

#include <QStringList>

#include "analysis/spans/frames.h"

namespace stallscope::viewer {

struct LastView {
  QString stamp;  // Of the files as they were when they were opened.
  TimeRange range;
  std::optional<int> level;  // Nothing: the threads that matter, or those of the followed path.
  float scroll = 0;
  std::vector<std::string> folded;  // The areas' titles.
  FrameOptions frames;
  // Of the frame or stall whose path was followed. Another release may number them otherwise.
  std::optional<TimeRange> followed;
  std::vector<PathTarget>
      paths;  // The others, with only a thread, a range and a zone. Check them before use.
};

// A new recording under an old name has another.
QString StampOf(const QStringList& paths);

// Nothing if the files have changed since.
std::optional<LastView> LoadLastView(const QStringList& paths);
// Only the recent captures' are kept.
void StoreLastView(const QStringList& paths, const LastView& view);

}  // namespace stallscope::viewer
