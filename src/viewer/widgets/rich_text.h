// The viewer's HTML. All text from a trace passes through Html() on its way to Qt.
#pragma once

#include <QString>

#include "timeline/tooltip.h"

namespace stallscope::viewer {

// Back quotes set off code in a terminal, and look like dirt in a proportional font.
std::string WithQuotationMarks(std::string_view text);

QString Html(std::string_view text);

QString TooltipHtml(const timeline::Tooltip& tooltip, const timeline::Theme& theme);
// What is damaged in the trace, and what it lacks.
QString ProblemsHtml(const Trace& trace);

}  // namespace stallscope::viewer
