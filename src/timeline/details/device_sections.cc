// The way of a packet, a job, a flip or a disk request from the thread that asked for it to its end.
#include <fmt/core.h>

#include "analysis/graph/graph.h"
#include "analysis/objects/details.h"
#include "base/text.h"
#include "report/words.h"
#include "timeline/details/sections.h"

namespace stallscope::details {
namespace {

// A thread that awaited an end is woken within this of it, even by way of a kernel worker.
constexpr Duration kLatestWake = 2 * kMillisecond;

void TellOfRequester(const Trace& trace, ThreadId thread, Time ts, const char* verb, Section& section) {
  if (thread == kNone<ThreadId>)
    return section.Say(Text(fmt::format("The trace does not say which thread {} it.", verb)));
  if (ts == kNoTime)
    return section.Say(Text(
        fmt::format("{} {} it, at a time that the trace does not give.", ThreadLabel(trace, thread), verb)));
  section.Say(NameAt(trace, thread, ts)
                  .Add(fmt::format(" {} it", verb))
                  .Append(InZoneAt(trace, thread, ts + 1))
                  .Add(fmt::format(" at {}.", TimeOf(trace, ts))));
}

// What was still to end when the job was submitted, and ended last.
Text WhatHeldUp(const Trace& trace, GpuJobId id, Time since) {
  const GpuJob& job = trace.gpu.jobs[id];
  std::vector<Edge> edges = EdgesInto(trace, StartOfJob{id, job.started});
  std::erase_if(edges, [&](const Edge& edge) {
    return edge.arrival.As<GpuJobId>() == kNone<GpuJobId> || edge.arrival.ts <= since;
  });
  if (edges.empty()) return {};
  const Edge& last = *std::ranges::max_element(edges, {}, [](const Edge& edge) { return edge.arrival.ts; });
  const auto ahead = last.arrival.As<GpuJobId>();
  Text text(last.kind == EdgeKind::kFence ? ", for the fence of " : ", behind ");
  text.Add(NameOfJob(trace, ahead), RefOf(ahead));
  const ProcessId owner = trace.gpu.jobs[ahead].process;
  if (owner != kNone<ProcessId> && owner != job.process) text.Add(" of " + trace.ProcessName(owner));
  return text.Add(last.inferred ? " (inferred)" : "");
}

void TellOfJob(const Trace& trace, GpuJobId id, bool is_subject, Section& section) {
  const GpuJob& job = trace.gpu.jobs[id];
  if (job.started == kNoTime || job.ended == kNoTime)
    return section.Say(Text("The trace does not say when it ran."));
  const bool is_on_stream = trace.handovers.IsOnStream(id);
  const Time since = job.submitted == kNoTime || is_on_stream ? job.queued : job.submitted;
  if (is_on_stream && job.submitted != kNoTime && job.queued > job.submitted)
    section.Say(
        Text(fmt::format("The call took {} to hand it over.", FormatDuration(job.queued - job.submitted))));
  if (since != kNoTime && since < job.started)
    section.Say(Text(fmt::format("It waited {} to start", FormatDuration(job.started - since)))
                    .Append(WhatHeldUp(trace, id, since))
                    .Add("."));
  const std::string queue = job.queue == kNone<GpuQueueId> ? "the GPU" : trace.gpu.queues[job.queue].name;
  Text text("It ");
  text.Add("ran for " + FormatDuration(job.ended - job.started),
           is_subject ? std::nullopt : std::optional<Link>(RefOf(id)))
      .Add(fmt::format(" on {}{}", queue, job.inferred ? " (its start is inferred)" : ""));
  section.Say(text.Add(job.preempted ? ", and was preempted." : "."));
}

void AddWokenBy(const Trace& trace, Evidence evidence, uint32_t detail, Time end, Description& description) {
  if (end == kNoTime) return;
  AddWoken(
      trace, {end - kLatestWake, end + kLatestWake},
      [&](const Wait&, const WakeCause& cause) {
        return cause.evidence == evidence && cause.detail == detail;
      },
      description);
}

// In a program's own trace, a call says which job it waited for.
void AddStalledCalls(const Trace& trace, GpuJobId id, Description& description) {
  Section section{"Who waited for it"};
  for (size_t row = 0; row < trace.handovers.threads.size(); ++row) {
    const auto thread = static_cast<ThreadId>(row);
    for (const Stall& stall : trace.handovers.threads[row].for_jobs) {
      if (stall.job != id) continue;
      section.Say(NameAt(trace, thread, stall.range.start)
                      .Add(", for " + FormatDuration(stall.range.length()))
                      .Append(InZoneAt(trace, thread, stall.range.end))
                      .Add(stall.inferred ? " (inferred)" : ""));
    }
  }
  description.Add(std::move(section));
}

void AddSubmittersStack(const Trace& trace, ThreadId thread, Time ts, bool is_folded,
                        Description& description) {
  for (const StackWalk& walk : std::ranges::equal_range(trace.stack_walks, ts, {}, &StackWalk::ts)) {
    if (walk.thread == thread)
      return description.Add(StackSection(trace, "Where it was submitted", walk, is_folded));
  }
}

void DescribeWork(const Trace& trace, ObjectRef ref, bool is_folded, Description& description) {
  const Gpu& gpu = trace.gpu;
  const bool is_job = ref.kind == ObjectRef::Kind::kJob;
  std::vector<GpuJobId> jobs;
  for (const GpuJob& job : gpu.jobs) {
    if (is_job ? gpu.jobs.IdOf(job) == ref.As<GpuJobId>() : job.packet == ref.As<GpuPacketId>())
      jobs.push_back(gpu.jobs.IdOf(job));
  }
  const ThreadId thread = is_job ? gpu.jobs[jobs[0]].thread : gpu.packets[ref.As<GpuPacketId>()].thread;
  const Time submitted = is_job ? gpu.jobs[jobs[0]].submitted : gpu.packets[ref.As<GpuPacketId>()].submitted;
  Section way{"From submission to its end"};
  TellOfRequester(trace, thread, submitted, "submitted", way);
  for (const GpuJobId id : jobs) TellOfJob(trace, id, is_job, way);
  if (!is_job && gpu.packets[ref.As<GpuPacketId>()].signalled_by != kNone<GpuPacketId>) {
    const ObjectRef signal = RefOf(gpu.packets[ref.As<GpuPacketId>()].signalled_by);
    way.Say(Text("It waited for ").Add(NameOf(trace, signal), signal).Add("."));
  } else if (jobs.empty()) {
    way.Say(Text("The trace shows no work on the GPU for it."));
  }
  description.Add(std::move(way));
  const GpuJob* last = jobs.empty() ? nullptr : &gpu.jobs[jobs.back()];
  if (last != nullptr && HasSubmission(*last) && last->ended > last->submitted)
    AddPath({.thread = last->thread, .range = {last->submitted, last->ended}, .job = jobs.back()},
            description);
  AddSubmittersStack(trace, thread, submitted, is_folded, description);
  if (last == nullptr) return;
  AddWokenBy(trace, Evidence::kGpuJob, Index(jobs.back()), last->ended, description);
  AddStalledCalls(trace, jobs.back(), description);
}

void DescribeFlip(const Trace& trace, FlipId id, Description& description) {
  const Flip& flip = trace.gpu.flips[id];
  const FlipSource source = SourceOf(trace, id);
  Section way{"From request to screen"};
  TellOfRequester(trace, source.thread == kNone<ThreadId> ? flip.thread : source.thread, source.requested,
                  source.inferred ? "seems to have requested" : "requested", way);
  if (source.job != kNone<GpuJobId>)
    way.Say(Text("Its picture came from ").Add(NameOfJob(trace, source.job), RefOf(source.job)).Add("."));
  if (source.ahead != kNone<FlipId>)
    way.Say(Text("It had to let ").Add("the flip before", RefOf(source.ahead)).Add(" be shown first."));
  if (const Time ready = flip.ready == kNoTime ? source.ready : flip.ready;
      ready != kNoTime && flip.shown >= ready)
    way.Say(Text(fmt::format("It waited {} for a vsync.", FormatDuration(flip.shown - ready))));
  description.Add(std::move(way));
  if (source.thread != kNone<ThreadId> && source.requested != kNoTime && flip.shown > source.requested)
    AddPath({.thread = source.thread, .range = {source.requested, flip.shown}, .flip = id}, description);
  AddWokenBy(trace, Evidence::kFlip, Index(id), flip.shown, description);
}

}  // namespace

void DescribeQueued(const Trace& trace, ObjectRef ref, bool is_folded, Description& description) {
  if (ref.kind == ObjectRef::Kind::kFlip) {
    DescribeFlip(trace, ref.As<FlipId>(), description);
  } else {
    DescribeWork(trace, ref, is_folded, description);
  }
  for (const DetailSection& object : DetailsOf(trace, ref)) {
    Section section{object.title, Section::Kind::kTable};
    if (object.subject && object.subject != ref) section.link = *object.subject;
    for (const Detail& detail : object.details)
      section.rows.push_back({Text().AddFaint(detail.label), Text(detail.value, detail.link)});
    description.Add(std::move(section));
  }
  description.actions.push_back({"Locate object", InObjectViewer{ref}});
}

void DescribeDiskRequest(const Trace& trace, DiskRequestId id, Description& description) {
  const DiskRequest& request = trace.disk_requests[id];
  description.title = fmt::format("Disk {} on {}", NameOf(request.kind), trace.strings[request.disk]);
  if (request.issued != kNoTime && request.completed != kNoTime) {
    description.AddFact("Length", Text(FormatDuration(request.completed - request.issued)));
    description.actions.push_back({"Zoom", TimeRange{request.issued, request.completed}});
  }
  description.AddFact("Size", Text(request.bytes > 0 ? FormatBytes(request.bytes) : ""));
  description.AddFact("File", Text(trace.strings[request.file]));
  Section way{"Who asked for it"};
  TellOfRequester(trace, request.thread, request.issued, "issued", way);
  description.Add(std::move(way));
  AddWokenBy(trace, Evidence::kDiskRequest, Index(id), request.completed, description);
}

}  // namespace stallscope::details
