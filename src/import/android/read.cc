#include "import/android/read.h"

#include "import/android/reading.h"
#include "import/common/trace_builder.h"
#include "import/linux/gpu_jobs.h"

namespace stallscope {
namespace android {
namespace {

// Any program may have a zone called DrawFrame, or a counter called VSYNC.
bool IsOfAndroid(const Trace& trace, const Evidence& evidence, const Markers& markers) {
  using enum MarkerKind;
  return !evidence.timeline.empty() || !evidence.calls.empty() || !evidence.packages.empty() ||
         markers.Has(kUiFrame) || markers.Has(kUiDispatch) || trace.strings.Find("VSYNC-app") ||
         (trace.info.recording_version == 0 && markers.Has(kQueue));
}

void AddDisplay(const Reading& reading, GpuTables& tables) {
  const std::vector<Time>& ticks = reading.refresh.densest.times();
  if (ticks.empty() && !reading.markers.Has(MarkerKind::kDequeue)) return;
  Table<DisplayId, Display>& displays = reading.trace.gpu.displays;
  Display& display = displays[displays.empty() ? tables.DisplayOf(tables.AdapterOf(linux_import::kTheGpu), 0)
                                               : DisplayId{0}];
  if (display.vsyncs.empty()) display.vsyncs = ticks;
}

void NameGpuUsers(const Reading& reading) {
  Trace& trace = reading.trace;
  std::map<int32_t, std::set<std::string_view>> names;
  for (const Package& package : reading.evidence.packages) names[package.uid].insert(package.name);
  for (const Process& process : trace.processes) {
    if (process.name != StringId::kEmpty && !names.contains(process.uid))
      names[process.uid].insert(trace.strings[process.name]);
  }
  constexpr int32_t kSystemUser = 1000;
  names[kSystemUser] = {"SurfaceFlinger and the system"};
  for (GpuUsage& usage : trace.gpu.usage) {
    const std::set<std::string_view>& own = names[usage.uid];
    usage.user = trace.strings.Intern(own.size() == 1 ? std::string(*own.begin())
                                                      : "user " + std::to_string(usage.uid));
  }
}

}  // namespace
}  // namespace android

void ReadAndroid(TraceBuilder& builder) {
  using namespace android;
  Trace& trace = builder.trace;
  const Markers markers(trace);
  if (!IsOfAndroid(trace, builder.android, markers)) return;
  const Refresh refresh(trace, builder.android);
  Reading reading{trace, builder.android, markers, refresh, Pictures(trace, builder.gpu, markers)};
  for (const ReportedFrame& frame : trace.reported_frames) reading.has_own_frames.insert(frame.process);
  NameApps(reading);
  NameGpuUsers(reading);
  AddDisplay(reading, builder.gpu);
  AddTimelineFrames(reading);
  AddUiFrames(reading);
  AddQueuedFrames(reading);
  reading.pictures.Finish();
  NoteMarkedWaits(reading);
  AddStalls(reading);
  // A browser's own account of its frames says more than that of the window around them.
  if (trace.reported_frames.empty()) ChooseAppInFront(reading);
  trace.reported_frames.insert(trace.reported_frames.end(), reading.frames.begin(), reading.frames.end());
  if (trace.scheduling.SwitchCount() > 0 || reading.frames.empty()) return;
  builder.noted_missing.push_back({Data::kSwitches, "context switches",
                                   "the trace has no sched_switch events",
                                   "record the categories sched, freq, gfx, view and binder_driver"});
  if (trace.scheduling.wakes_by_thread.empty())
    builder.noted_missing.push_back({Data::kWakeUps, "wake-ups",
                                     "the trace has no sched_waking or sched_wakeup events",
                                     "record the category sched"});
}

}  // namespace stallscope
