#include <fmt/format.h>

#include <map>

#include "analysis/basics/statistics.h"
#include "analysis/causes/shared_engine.h"
#include "analysis/causes/thresholds.h"
#include "base/text.h"
#include "report/command_text.h"
#include "report/explanation_text.h"
#include "report/loss_text.h"
#include "report/missing_frames.h"
#include "report/request_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

void NoteMissingEvents(const Trace& trace, std::vector<std::string>& caveats) {
  if (MayHideLosses(trace))
    caveats.emplace_back(
        "The kernel lost events, and the file does not say where, so any one finding may be wrong. "
        "Record with larger buffers or fewer events.");
  for (const Data data : {Data::kSwitches, Data::kWakeUps, Data::kInterrupts}) {
    if (const Missing* missing = trace.FindMissing(data))
      caveats.push_back(fmt::format("The trace has no {}, so some causes cannot be told. Next time, {}.",
                                    missing->what, missing->fix));
    // A program's own trace lacks all three, for one reason.
    if (trace.scheduling.cpus.empty()) break;
  }
}

// A program that uses the engine all along makes no frame late, but every frame slow.
void NoteSharedEngine(const Trace& trace, const StreamSummary& summary, std::vector<std::string>& caveats) {
  constexpr double kOthersWorthTelling = 0.25;
  if (summary.queue_time <= Scaled(summary.typical, threshold::kMostOf)) return;
  const Gpu& gpu = trace.gpu;
  const auto busy = [&](const GpuQueue& queue) {
    Duration sum = 0;
    for (const GpuJobId job : queue.jobs) sum = CappedSum(sum, gpu.jobs[job].ended - gpu.jobs[job].started);
    return sum;
  };
  const GpuQueue& own = gpu.queues[summary.busiest_queue];
  if (own.shared_engine.empty()) return;
  std::map<ProcessId, Duration> others;
  for (const GpuQueue& queue : gpu.queues) {
    if (!TakesTurnsWith(gpu, queue, own)) continue;
    Duration& sum = others[OwnerOfQueue(gpu, queue)];
    sum = CappedSum(sum, busy(queue));
  }
  const auto most = std::ranges::max_element(others, {}, [](const auto& entry) { return entry.second; });
  if (most != others.end() && most->second > Scaled(busy(own), kOthersWorthTelling))
    caveats.push_back(
        fmt::format("The GPU's time for each frame includes the turns of {}, which shared its engine. "
                    "With hardware GPU scheduling the trace does not show how long they were.",
                    trace.ProcessName(most->first)));
}

void NoteStacksCutShort(const Explanation& explanation, std::vector<std::string>& caveats) {
  size_t stacks = 0;
  size_t cut = 0;
  bool matters = false;
  for (const LateFrame& late : explanation.late_frames) {
    const Cause& cause = late.causes.front();
    stacks += cause.stacks;
    cut += cause.stacks_cut_short;
    matters = matters || (static_cast<double>(cause.stacks_cut_short) >
                              threshold::kCutShortShare * static_cast<double>(cause.stacks) &&
                          cause.function().empty());
  }
  if (!matters) return;
  caveats.push_back(
      fmt::format("Of the {} stacks behind these findings, {} {} cut short before any function of the "
                  "program's own, so a "
                  "caller may be missing. \"stallscope info\" counts all such stacks.",
                  FormatCount(stacks), FormatCount(cut), cut == 1 ? "was" : "were"));
}

}  // namespace

std::vector<std::string> CaveatsOf(const Trace& trace, const Explanation& explanation) {
  std::vector<std::string> caveats;
  const Frames& frames = explanation.frames;
  if (frames.all.empty()) {
    if (explanation.stalls && !explanation.stalls->explained.findings.empty())
      NoteMissingEvents(trace, caveats);
    return caveats;
  }
  NoteStacksCutShort(explanation, caveats);
  if (!explanation.streams.empty()) NoteSharedEngine(trace, explanation.streams.front(), caveats);
  const FrameStream& main = frames.streams.front();
  if (frames.requests != nullptr) caveats.emplace_back(CaveatOnRequests());
  if (frames.guessed)
    caveats.push_back(fmt::format(
        "The program {}, so {} is taken for a {}. You can choose another zone or mark as the frames.",
        main.unit == Unit::kStep ? "does not mark its steps" : "has no swaps, presents or flips", main.name,
        NounOf(main.unit)));
  if (main.unit == Unit::kStep && main.stands_alone && !frames.budget && main.frames.size() > 1)
    caveats.emplace_back(
        "The steps do different work, so each is compared only with those of its kind and about its "
        "size. To hold them all to one limit, set a budget.");
  if (main.source == FrameStream::Source::kPresents && main.display == kNone<DisplayId>)
    caveats.push_back(
        fmt::format("The trace does not say when the frames of {} reached the screen, so each ends when its "
                    "picture was ready.",
                    main.name));
  if (frames.misses_target || (explanation.command && MayHaveFrames(trace, *explanation.command->command)))
    caveats.push_back(AdviseOnMissingFrames(trace, frames));
  const auto is_lost = [&](const Frame& frame) {
    return frame.status == Frame::Status::kPartial &&
           (frame.range.start < trace.scheduling.rings_whole_from ||
            OverlapsAny(trace.scheduling.gaps, frame.range));
  };
  if (const size_t lost = std::ranges::count_if(frames.all, is_lost); lost > 0)
    caveats.push_back(fmt::format("{} fell where events were lost or overwritten, and {} not judged. {}",
                                  Counted(lost, NounOf(main.unit)), lost == 1 ? "is" : "are",
                                  AdviceOnLoss(trace, std::ranges::find_if(frames.all, is_lost)->range)));
  NoteMissingEvents(trace, caveats);
  return caveats;
}

}  // namespace stallscope
