// Android's frame timeline. An app's frame is a present, from the start of its work until its picture was
// ready; SurfaceFlinger's frame ends with the flip that showed it.
#include <fmt/format.h>

#include "base/text.h"
#include "formats/perfetto/field_numbers.h"
#include "import/linux/gpu_jobs.h"
#include "import/perfetto/families.h"

namespace stallscope::perfetto_import {
namespace {

using namespace perfetto;
using namespace frame_timeline;

// By their bits in jank_type, from the second.
constexpr const char* kJankNames[] = {"SurfaceFlinger scheduling",
                                      "prediction error",
                                      "display HAL",
                                      "SurfaceFlinger CPU deadline missed",
                                      "SurfaceFlinger GPU deadline missed",
                                      "app deadline missed",
                                      "buffer stuffing",
                                      "unknown",
                                      "SurfaceFlinger stuffing",
                                      "dropped"};

struct TimelineFrame {
  uint32_t kind = 0;
  TimeRange range{0, kMaxTime};
  int64_t token = 0;
  int64_t display_token = 0;
  int32_t pid = 0;
  std::string_view layer;
  uint64_t presented = 0;
  uint64_t jank = 0;

  bool has_end() const { return range.end != kMaxTime; }
};

TimelineFrame ReadFrameStart(const WireField& start, Time ts) {
  TimelineFrame frame{start.number, {ts, kMaxTime}, start[display_frame::kToken].Signed()};
  if (start.number == kExpectedDisplay || start.number == kActualDisplay) {
    frame.display_token = frame.token;
    frame.pid = start[display_frame::kPid].Id();
    frame.presented = start[display_frame::kPresented].value;
    frame.jank = start[display_frame::kJank].value;
  } else {
    frame.display_token = start[surface_frame::kDisplayToken].Signed();
    frame.pid = start[surface_frame::kPid].Id();
    frame.layer = start[surface_frame::kLayer].Text();
    frame.presented = start[surface_frame::kPresented].value;
    frame.jank = start[surface_frame::kJank].value;
  }
  return frame;
}

class FrameTimeline {
 public:
  explicit FrameTimeline(Importer& importer)
      : importer_(importer), trace_(importer.trace), gpu_(trace_.gpu) {}

  void Import() {
    ReadFrames();
    if (frames_.empty()) return;
    std::map<std::pair<int32_t, std::string_view>, std::vector<const TimelineFrame*>> layers;
    for (const TimelineFrame& frame : frames_) {
      AddZone(frame);
      if (frame.kind == kExpectedSurface) asked_at_[{frame.pid, frame.token}] = frame.range.start;
      if (!frame.has_end() || (frame.kind != kActualDisplay && frame.kind != kActualSurface)) continue;
      layers[{frame.pid, frame.layer}].push_back(&frame);
      if (frame.kind != kActualDisplay || frame.presented == kDropped) continue;
      GpuTables& tables = importer_.builder.gpu;
      flips_[frame.token] =
          gpu_.flips.Add({.shown = frame.range.end,
                          .display = tables.DisplayOf(tables.AdapterOf(linux_import::kTheGpu), 0),
                          .thread = ThreadOf(frame)});
    }
    for (const auto& [layer, frames] : layers) AddPresents(frames);
    std::ranges::stable_sort(gpu_.presents, {}, [](const Present& present) { return present.call.start; });
  }

 private:
  void ReadFrames() {
    std::map<uint64_t, size_t> open;
    // An end can have the time of its start, or by a wrong prediction an earlier one.
    for (const bool ends : {false, true}) {
      for (const Record& record : importer_.capture.events) {
        if (record.field != packet::kFrameTimeline) continue;
        ForEachField(record.bytes(), [&](const WireField& part) {
          if (part.number > kEnd || (part.number == kEnd) != ends) return;
          const uint64_t cookie = part[display_frame::kCookie].value;
          if (!ends) {
            open[cookie] = frames_.size();
            frames_.push_back(ReadFrameStart(part, importer_.TimeOf(record)));
          } else if (const auto begun = open.extract(cookie)) {
            TimeRange& range = frames_[begun.mapped()].range;
            range.end = std::max(range.start, importer_.TimeOf(record));
          }
        });
      }
    }
  }

  // Whoever has a marker with its token, or else the main thread.
  ThreadId ThreadOf(const TimelineFrame& frame) {
    const auto found = importer_.frame_threads.find({frame.pid, frame.token});
    if (found != importer_.frame_threads.end()) return found->second;
    return frame.pid <= 0 ? kNone<ThreadId> : importer_.ThreadOf(frame.pid, frame.pid, frame.range.start);
  }

  void AddZone(const TimelineFrame& frame) {
    const bool is_expected = frame.kind == kExpectedDisplay || frame.kind == kExpectedSurface;
    const ThreadId thread = ThreadOf(frame);
    importer_.builder.zones.AddAsync(
        {.range = frame.range,
         .thread = thread,
         .name = trace_.strings.Intern(is_expected ? "Expected frame" : "Actual frame"),
         .end_missing = !frame.has_end()});
    std::vector<const char*> reasons;
    for (size_t bit = 0; bit < std::size(kJankNames); ++bit) {
      if ((frame.jank >> (bit + 1) & 1) != 0) reasons.push_back(kJankNames[bit]);
    }
    if (!reasons.empty() && frame.has_end())
      importer_.builder.zones.AddMark(thread, frame.range.end,
                                      fmt::format("Jank: {}", fmt::join(reasons, ", ")));
  }

  Present PresentOf(const TimelineFrame& frame) {
    Present present{.call = frame.range,
                    .thread = ThreadOf(frame),
                    .ready = frame.range.end,
                    .mode = frame.kind == kActualSurface ? PresentMode::kComposedFlip : PresentMode::kUnknown,
                    .dropped = frame.presented == kDropped};
    const auto flip = flips_.find(frame.display_token);
    if (present.dropped || flip == flips_.end()) return present;
    present.flip = flip->second;
    present.shown = gpu_.flips[present.flip].shown;
    present.ready = std::min(present.ready, present.shown);
    return present;
  }

  // Android draws only when something has changed, and the time until then is no long frame. So each pause
  // starts a new swap chain: a gap before a frame that was on time, or that was asked for only late in it.
  void AddPresents(const std::vector<const TimelineFrame*>& frames) {
    std::vector<Present> presents;
    std::vector<Duration> gaps;
    Time last = kNoTime;
    for (const TimelineFrame* frame : frames) {
      const Time shown = presents.emplace_back(PresentOf(*frame)).shown;
      if (shown != kNoTime && last != kNoTime) gaps.push_back(shown - last);
      last = std::max(last, shown);
    }
    std::ranges::sort(gaps);
    const Duration usual = gaps.empty() ? 0 : gaps[(gaps.size() - 1) / 2];
    last = kNoTime;
    uint64_t before = swapchain_++;
    for (size_t i = 0; i < frames.size(); ++i) {
      Present& present = presents[i];
      if (present.shown != kNoTime && last != kNoTime && present.shown - last > usual + usual / 5) {
        const auto asked = asked_at_.find({frames[i]->pid, frames[i]->token});
        const Time asked_at = asked == asked_at_.end() ? present.call.start : asked->second;
        if (frames[i]->presented != kLate || asked_at > last + usual / 2) ++swapchain_;
      }
      last = std::max(last, present.shown);
      present.swapchain = swapchain_;
      if (std::exchange(before, swapchain_) != swapchain_ && frames[i]->presented == kLate) {
        trace_.problems.Add("unjudged_jank",
                            "Android marked frames as late that follow a pause, and so are not judged here; "
                            "see the marks that start with \"Jank:\"");
      }
      gpu_.presents.Add(present);
    }
  }

  Importer& importer_;
  Trace& trace_;
  Gpu& gpu_;
  std::vector<TimelineFrame> frames_;
  std::map<int64_t, FlipId> flips_;
  std::map<std::pair<int32_t, int64_t>, Time> asked_at_;
  uint64_t swapchain_ = 0;
};

}  // namespace

// The main thread has "Choreographer#doFrame TOKEN", and hands over to RenderThread's "DrawFrames TOKEN".
void NoteFrameMarker(std::string_view text, ThreadId thread, Importer& importer) {
  if (!text.starts_with("B|")) return;
  const auto [pid_text, name] = SplitOnce(Trim(text.substr(2)), '|');
  const auto [what, token_text] = SplitOnce(name, ' ');
  if (what != "DrawFrames" && what != "DrawFrame") return;
  const auto pid = ParseNumber<int32_t>(pid_text);
  const auto token = ParseNumber<int64_t>(token_text);
  if (pid && token) importer.frame_threads[{*pid, *token}] = thread;
}

void ImportFrameTimeline(Importer& importer) { FrameTimeline(importer).Import(); }

}  // namespace stallscope::perfetto_import
