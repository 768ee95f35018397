// The stalls of a program without frames, in words.
#pragma once

#include "report/explanation_text.h"

namespace stallscope {

// Whose they are, and the first finding.
// The first finding in one sentence, without its full stop. There must be one.
std::string BriefOnStalls(const Trace& trace, const Explanation& stalls);

// "game, the busiest program".
std::string NameOfProgram(const Trace& trace, const ProgramAtWork& program);

std::string VerdictOf(const Trace& trace, const Stalls& stalls);
// `stalls` is Stalls::explained.
FindingText TextOfStalls(const Trace& trace, const Explanation& stalls, const Finding& finding);

}  // namespace stallscope
