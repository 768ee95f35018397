// The parts of which describe.cc makes a description. Each adds nothing where there is nothing to say, and a
// note where the trace cannot tell.
#pragma once

#include <functional>

#include "analysis/waits/blocking.h"
#include "timeline/details/spots.h"

namespace stallscope::details {

// wake_sections.cc

// What ended the wait before the thread's run `number`, and how it then came by a core.
void AddWhatEndedWait(const Trace& trace, ThreadId thread, size_t number, Description& description);
// Who last woke the thread before `ts`, or passed it the work that it began then.
void AddWhoStarted(const Trace& trace, ThreadId thread, Time ts, Description& description);
void AddLongestWaits(const Trace& trace, ThreadId thread, TimeRange range, Description& description);
// The threads that it woke, the GPU jobs that it submitted, and the work that it passed on.
void AddWhatItStarted(const Trace& trace, ThreadId thread, TimeRange range, Description& description);

using WakeTest = std::function<bool(const Wait&, const WakeCause&)>;
// The threads whose waits were ended within `range`, on any CPU, in a way that passes the test.
void AddWoken(const Trace& trace, TimeRange range, const WakeTest& test, Description& description);

// stack_sections.cc. Folded, the kernel's calls take one row, and so do a recursion and
// neighbours that have no names.

Section StackSection(const Trace& trace, std::string heading, const StackWalk& walk, bool is_folded);
Section StackSection(const Trace& trace, std::string heading, const Sample& sample, bool is_folded);
// From the outermost call inwards, always the callee that has most of the samples.
Section HeaviestStack(const Trace& trace, std::span<const Sample* const> samples, bool is_folded);
std::vector<const Sample*> SamplesOf(const Trace& trace, ThreadId thread, TimeRange range);
// Where the thread blocked, or with `of_waker` where its waker was.
void AddStackOfWait(const Trace& trace, const Blocking& blocking, bool of_waker, bool is_folded,
                    Description& description);
// The sample nearest to `at`; without one, the heaviest stack.
void AddSampledStack(const Trace& trace, ThreadId thread, TimeRange range, Time at, bool is_folded,
                     Description& description);

// device_sections.cc

// Of a packet, a job or a flip: its way through the queues, its path, and all that the Object Viewer has.
void DescribeQueued(const Trace& trace, ObjectRef ref, bool is_folded, Description& description);
void DescribeDiskRequest(const Trace& trace, DiskRequestId id, Description& description);

// range_sections.cc

// What its zone's thread did inside it, and how it compares with the others of its name.
void AddZoneContext(const Trace& trace, ZoneId id, Description& description);
// The other threads of its process that ran most in the range.
void AddMeanwhile(const timeline::View& view, ThreadId thread, TimeRange range, Description& description);
void DescribeRange(const timeline::View& view, TimeRange range, bool is_folded, Description& description);

// story.cc

// Keeps the place of its steps, which AddPathSteps fills, and offers to draw it.
void AddPath(PathTarget target, Description& description);

}  // namespace stallscope::details
