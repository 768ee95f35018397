// A cause in words: what happened, and what to try.
#pragma once

#include "analysis/causes/cause.h"

namespace stallscope {

// For a heading: "Another program's GPU work".
std::string_view TitleOf(const Cause& cause);
// Who waited, in what, for whom, and what that one was doing. The last full stop is left out.
std::string TextOf(const Trace& trace, const Cause& cause);
// What follows "because": "game waited for a lock". Empty if the cause is unknown.
std::string ReasonOf(const Trace& trace, const Cause& cause);
// For a headline: the same, with the function or zone that grew, and "probably" before it for a guess. It
// begins with "because" or "probably because".
std::string BecauseOf(const Trace& trace, const Cause& cause);
// `GdiPlus.dll` of "GdiPlus.dll+0x46e32", since an offset tells a reader nothing.
std::string QuotedBriefly(std::string_view code);
// Whole sentences; empty where there is nothing to be done.
std::string AdviceOn(const Trace& trace, const Cause& cause);

// The zone, queue, device or display; may be empty.
std::string SubjectOf(const Trace& trace, const Cause& cause);
// For a table: its function, call or subject, whichever is known.
std::string PlaceOf(const Trace& trace, const Cause& cause);

// With its process, unless that is the frame's or has the same name; with its number if it has a namesake.
std::string NameIn(const Trace& trace, const Cause& cause, ThreadId thread);

}  // namespace stallscope
