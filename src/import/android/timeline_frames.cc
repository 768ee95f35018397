// The frames of Android's frame timeline, with its verdicts, each tied to the thread or the GPU job that
// ended it.
#include <fmt/format.h>

#include "import/android/reading.h"

namespace stallscope::android {
namespace {

struct JankType {
  uint64_t bit;
  const char* name;
  // Nothing for those that SurfaceFlinger itself does not count as jank.
  std::optional<FrameFault> fault;
};

constexpr uint64_t kNoJank = 1;
constexpr uint64_t kCompositorsCpu = 16;
constexpr uint64_t kBufferStuffing = 128;

// From JankType in frame_timeline_event.proto. Of a frame's types, the first here says whose fault it was.
constexpr JankType kJankTypes[] = {
    {1024, "dropped", FrameFault::kReplaced},
    {64, "app deadline missed", FrameFault::kProgram},
    {4096, "app resynced jitter", FrameFault::kProgram},
    {kCompositorsCpu, "SurfaceFlinger CPU deadline missed", FrameFault::kCompositor},
    {32, "SurfaceFlinger GPU deadline missed", FrameFault::kCompositor},
    {8, "display HAL", FrameFault::kDisplay},
    {2, "SurfaceFlinger scheduling", FrameFault::kTiming},
    {4, "prediction error", FrameFault::kTiming},
    {256, "unknown", FrameFault::kUnknown},
    {kBufferStuffing, "buffer stuffing", std::nullopt},
    {512, "SurfaceFlinger stuffing", std::nullopt},
    {2048, "not animating", std::nullopt},
    {8192, "display not on", std::nullopt},
    {16384, "display mode change", std::nullopt},
    {32768, "display power mode change", std::nullopt},
    {~uint64_t{0xFFFF}, "of a newer type", FrameFault::kUnknown}};

class TimelineReader {
 public:
  explicit TimelineReader(Reading& reading) : reading_(reading), trace_(reading.trace) {
    using enum MarkerKind;
    for (const MarkerKind kind : {kUiFrame, kDraw, kRenderAnimation, kComposition}) {
      for (const ThreadId thread : reading.markers.ThreadsWith(kind)) {
        for (const Marker& marker : reading.markers.OfThread(kind, thread))
          (kind == kUiFrame ? ui_frames_ : draws_)[{reading.ProcessOf(thread), marker.number}].push_back(
              &marker);
      }
    }
    for (const Thread& thread : trace_.threads) {
      const ThreadId id = trace_.threads.IdOf(thread);
      if (reading.NameOf(id) == "RenderThread") render_threads_.try_emplace(thread.process, id);
    }
    NameSurfaces();
    NoteEnds();
  }

  ReportedFrame Read(const TimelineFrame& row) {
    ReportedFrame frame{.range = row.actual,
                        .shown = row.shown,
                        .period = reading_.refresh.PeriodAt(row.actual.end),
                        .thread = row.main_thread,
                        .process = row.process,
                        .surface = surfaces_[{row.process, row.layer}]};
    if (!row.expected.empty()) {
      frame.range.start = std::min(frame.range.start, row.expected.start - row.resynced);
      frame.deadline = row.expected.end;
    }
    if (const auto ui = ui_frames_.find({row.process, row.token}); ui != ui_frames_.end()) {
      frame.range.start = std::min(frame.range.start, ui->second.front()->range.start);
      frame.thread = ui->second.front()->thread();
    }
    std::optional<Picture> picture = FindPicture(row, frame.range);
    if (picture) {
      // A dropped frame's row lasts until it was replaced, and SurfaceFlinger's until it was shown.
      if (row.is_dropped || row.is_display) frame.range.end = picture->queued;
      picture->done = frame.range.end;
      frame.thread = picture->thread;
      frame.job = reading_.pictures.AddJob(*picture);
    }
    Judge(row, picture, frame);
    return frame;
  }

 private:
  using Layer = std::pair<ProcessId, StringId>;
  using ByToken = std::map<std::pair<ProcessId, int64_t>, std::vector<const Marker*>>;

  void NameSurfaces() {
    for (const TimelineFrame& row : reading_.evidence.timeline) surfaces_[{row.process, row.layer}];
    std::map<Layer, int> uses;
    for (auto& [layer, name] : surfaces_) {
      name = trace_.strings.Intern(ShortLayerName(trace_.strings[layer.second]));
      ++uses[{layer.first, name}];
    }
    for (auto& [layer, name] : surfaces_) {
      if (uses[{layer.first, name}] == 1) continue;
      const std::string& whole = trace_.strings[layer.second];
      const size_t number = whole.rfind('#');
      // Older versions number a layer only among those of its own name.
      name = number == std::string::npos || whole.ends_with("#0")
                 ? layer.second
                 : trace_.strings.Intern(trace_.strings[name] + " " + whole.substr(number));
    }
  }

  void NoteEnds() {
    for (const TimelineFrame& row : reading_.evidence.timeline) {
      if (row.expected.empty()) continue;
      Time& end =
          ends_by_deadline_[{row.process, row.layer}].try_emplace(row.expected.end, kNoTime).first->second;
      end = std::max(end, row.actual.end);
    }
    for (auto& [layer, ends] : ends_by_deadline_) {
      Time latest = kNoTime;
      for (auto& [deadline, end] : ends) end = latest = std::max(latest, end);
    }
  }

  // A process with several windows draws them all under one token.
  std::optional<Picture> FindPicture(const TimelineFrame& row, TimeRange range) const {
    std::optional<Picture> found;
    if (!row.has_buffer) return found;
    if (const auto draws = draws_.find({row.process, row.token}); draws != draws_.end()) {
      for (const Marker* draw : draws->second) {
        if (draw->range.start > range.end || draw->range.end <= range.start) continue;
        found = reading_.pictures.MadeIn(*draw);
        found->queued = std::clamp(found->queued, range.start, range.end);
      }
      return found;
    }
    // Without markers, RenderThread is taken to have queued it when it last ran.
    const auto thread = render_threads_.find(row.process);
    if (row.is_display || thread == render_threads_.end()) return found;
    const size_t runs = trace_.scheduling.RunsThrough(thread->second, range.end);
    const Time ran = runs == 0 ? kNoTime : trace_.scheduling.RunOf(thread->second, runs - 1).range.end;
    if (ran > range.start) found = Picture{thread->second, std::min(ran, range.end)};
    return found;
  }

  // SurfaceFlinger calls a frame stuffed if it took another picture of the layer after that frame's deadline.
  // That also happens when RenderThread animates by itself while the main thread is stuck.
  bool HidesOverrun(const TimelineFrame& row, const std::optional<Picture>& picture,
                    const ReportedFrame& frame) const {
    constexpr Duration kMostRefreshesInQueue = 2;
    if (frame.fault != FrameFault::kQueue || frame.deadline == kNoTime || frame.period == 0) return false;
    const std::map<Time, Time>& ends = ends_by_deadline_.at({row.process, row.layer});
    const auto own = ends.find(frame.deadline);
    if (own == ends.begin() || std::prev(own)->second > frame.deadline) return false;
    const Duration queued = picture ? reading_.pictures.WaitForBuffers(*picture, frame.range) : 0;
    return (frame.range.end - frame.deadline - queued) / kMostRefreshesInQueue > frame.period;
  }

  void Judge(const TimelineFrame& row, const std::optional<Picture>& picture, ReportedFrame& frame) {
    const uint64_t jank = row.is_dropped ? kJankTypes[0].bit : row.jank;
    if (jank == 0) return;
    frame.verdict = FrameVerdict::kOnTime;
    if (jank == kNoJank) return;
    frame.reason = trace_.strings.Intern(DescribeJank(jank));
    if ((jank & kBufferStuffing) != 0) frame.fault = FrameFault::kQueue;
    const auto* type = std::ranges::find_if(
        kJankTypes, [&](const JankType& each) { return (jank & each.bit) != 0 && each.fault; });
    if (type == std::end(kJankTypes)) {
      if (HidesOverrun(row, picture, frame))
        std::tie(frame.verdict, frame.fault) = std::pair(FrameVerdict::kLate, FrameFault::kProgram);
      return;
    }
    frame.verdict = type == kJankTypes ? FrameVerdict::kDropped : FrameVerdict::kLate;
    frame.fault = *type->fault;
    if (row.is_display) {
      if (type->bit == kCompositorsCpu) frame.fault = FrameFault::kProgram;
      return;
    }
    if (frame.deadline == kNoTime || frame.range.end <= frame.deadline) return;
    if (frame.fault == FrameFault::kUnknown || (frame.fault == FrameFault::kReplaced && picture))
      frame.fault = FrameFault::kProgram;
    if (frame.fault == FrameFault::kProgram && picture &&
        IsLateByQueue(frame, reading_.pictures.WaitForBuffers(*picture, frame.range)))
      frame.fault = FrameFault::kQueue;
  }

  Reading& reading_;
  Trace& trace_;
  ByToken ui_frames_;
  ByToken draws_;
  std::map<ProcessId, ThreadId> render_threads_;
  std::map<Layer, StringId> surfaces_;
  // When all of a layer's frames up to each deadline were done.
  std::map<Layer, std::map<Time, Time>> ends_by_deadline_;
};

}  // namespace

std::string DescribeJank(uint64_t jank) {
  std::vector<const char*> names;
  for (const JankType& type : kJankTypes) {
    if ((jank & type.bit) != 0) names.push_back(type.name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

void AddTimelineFrames(Reading& reading) {
  TimelineReader reader(reading);
  for (const TimelineFrame& row : reading.evidence.timeline) {
    if (row.main_thread == kNone<ThreadId>) continue;
    reading.frames.push_back(reader.Read(row));
    reading.in_timeline.insert(row.process);
  }
}

}  // namespace stallscope::android
