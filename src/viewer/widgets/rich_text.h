// The viewer's HTML. All text from a trace passes through Html() on its way to Qt.
#pragma once

#include <QString>

#include "timeline/tooltip.h"

namespace stallscope::viewer {

QString Html(std::string_view text);

QString TooltipHtml(const timeline::Tooltip& tooltip, const timeline::Theme& theme);
QString StoryHtml(const PathStory& story, const Trace& trace, const timeline::Theme& theme);
// What is damaged in the trace, and what it lacks.
QString ProblemsHtml(const Trace& trace);

}  // namespace stallscope::viewer
