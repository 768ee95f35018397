// Tooltips in the lanes of GPUs and displays.
#include <fmt/core.h>

#include "model/objects.h"
#include "report/cause_text.h"
#include "report/words.h"
#include "timeline/tooltip_rows.h"

namespace stallscope::timeline {

Tooltip TooltipOfCall(const View& view, size_t number) {
  const ProfiledCall& call = ObjectsOf(view.trace()).calls[number];
  return TooltipRows(view, ProfiledFunctionName(view.trace(), call.function))
      .At(call.partial ? "Time" : "Start", call.range.start)
      .Between("Length", call.range.start, call.partial ? kNoTime : call.range.end)
      .Who("Thread", call.thread, call.range.start)
      .Text("Note", call.partial ? "the trace lacks part of this call"
                                 : "a call in the graphics kernel or its driver")
      .Take();
}

Tooltip TooltipOfJob(const View& view, const GpuJob& job) {
  const Trace& trace = view.trace();
  return TooltipRows(view, fmt::format("GPU job: {}{}", KindOfJob(trace, job),
                                       job.faulted ? ", faulted" : (job.preempted ? ", preempted" : "")))
      .Text(trace.handovers.IsOnStream(trace.gpu.jobs.IdOf(job)) ? "Name" : "Labels",
            trace.strings[job.label])
      .Text("Process", job.process == kNone<ProcessId> ? "" : ProcessLabel(trace, job.process))
      .Who("Submitted by", job.thread, job.ended)
      .At("Start", job.started)
      .Between("Ran for", job.started, job.ended, job.inferred ? " (start inferred)" : "")
      .Between("In the hardware queue", job.queued, job.ended)
      .Between("Since submission", job.submitted, job.ended)
      .Take();
}

Tooltip TooltipOfPacket(const View& view, const GpuPacket& packet) {
  TooltipRows rows(view, fmt::format("Queue packet: {}", NameOf(packet.work)));
  rows.Who("Submitted by", packet.thread, packet.submitted)
      .At("Submitted", packet.submitted)
      .Between("In the queue", packet.submitted, packet.completed);
  if (packet.fence != 0) rows.Text("Fence", fmt::format("{:#x}, value {}", packet.fence, packet.fence_value));
  if (packet.signalled_by != kNone<GpuPacketId>)
    rows.Who("Signalled by", view.trace().gpu.packets[packet.signalled_by].thread, packet.submitted);
  return rows.Take();
}

Tooltip TooltipOfFlip(const View& view, const Flip& flip) {
  return TooltipRows(view, fmt::format("Flip on display {}", view.trace().gpu.displays[flip.display].number))
      .Who("Requested by", flip.thread, flip.requested)
      .Between("Being drawn for", flip.requested, flip.ready)
      .Between("Waited for vsync", flip.ready, flip.shown)
      .At("On screen at", flip.shown)
      .Take();
}

Tooltip TooltipOfVsync(const View& view, const Display& display, size_t number) {
  return TooltipRows(view, fmt::format("Vsync of display {}", display.number))
      .At("Time", display.vsyncs[number])
      .Between("Since the last", number > 0 ? display.vsyncs[number - 1] : kNoTime, display.vsyncs[number])
      .Take();
}

}  // namespace stallscope::timeline
