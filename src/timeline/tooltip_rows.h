// What the files that write tooltips share.
#pragma once

#include "timeline/tooltip.h"

namespace stallscope::timeline {

// Each row is left out if its value is not known.
class TooltipRows {
 public:
  TooltipRows(const View& view, std::string title) : view_(view), tooltip_{std::move(title)} {}

  TooltipRows& Text(std::string label, std::string_view value);
  TooltipRows& At(const char* label, Time ts);
  TooltipRows& Between(const char* label, Time start, Time end, const char* note = "");
  TooltipRows& Who(const char* label, ThreadId thread, Time at);
  // Its start and its length.
  TooltipRows& Extent(TimeRange range, const char* note = "");
  Tooltip Take() { return std::move(tooltip_); }

 private:
  const View& view_;
  Tooltip tooltip_;
};

// tooltip_threads.cc
Tooltip TooltipOfThread(const View& view, const Lane& lane);
Tooltip TooltipOfRun(const View& view, const Lane& lane, size_t number);
Tooltip TooltipOfWait(const View& view, const Lane& lane, size_t number);
Tooltip TooltipOfCpuRun(const View& view, const Cpu& cpu, size_t number);
Tooltip TooltipOfInterrupt(const View& view, Item item, uint32_t id);
Tooltip TooltipOfStack(const View& view, const StackWalk& walk);
Tooltip TooltipOfSample(const View& view, const Sample& sample);
Tooltip TooltipOfMark(const View& view, const Mark& mark);
Tooltip TooltipOfZone(const View& view, const Lane& lane, ZoneId id);
Tooltip TooltipOfAsyncZone(const View& view, const Zone& zone);

// tooltip_gpu.cc
Tooltip TooltipOfCall(const View& view, size_t number);
Tooltip TooltipOfJob(const View& view, const GpuJob& job);
Tooltip TooltipOfPacket(const View& view, const GpuPacket& packet);
Tooltip TooltipOfFlip(const View& view, const Flip& flip);
Tooltip TooltipOfVsync(const View& view, const Display& display, size_t number);

// tooltip_paths.cc
Tooltip TooltipOfSegment(const View& view, const PathSegment& segment);
// Of all the segments from `first` on that are charged to its thread.
Tooltip TooltipOfStay(const View& view, const CriticalPath& path, size_t first);
Tooltip TooltipOfLink(const View& view, const PathLink& link);
Tooltip TooltipOfCauses(const View& view, const std::vector<Cause>& causes);
Tooltip TooltipOfFrame(const View& view, const Frames& frames, size_t number);

// "queued on the GPU", where NameOf gives "gpu_queue".
const char* InWords(PathState state);

}  // namespace stallscope::timeline
