// Frames from Chrome's PipelineReporter: one slice for each refresh that a compositor was asked to draw, with
// its fate and its stages. Where the main thread's update came after the compositor's, a refresh has two.
// cc/metrics/compositor_frame_reporter.cc in Chromium writes them, and import/README.md has the rules.
#pragma once

#include <map>

#include "model/trace.h"

namespace stallscope::chrome {

inline constexpr std::string_view kReporterName = "PipelineReporter";

// What a reporter's begin says.
struct FrameReport {
  enum class State : uint8_t { kNoUpdate, kPresented, kPartial, kDropped };  // As Chromium numbers them.

  State state = State::kNoUpdate;
  bool affects_smoothness = false;
  uint64_t host = 0;  // A tab, a frame of another site or a pop-up.
  uint64_t source = 0;
  uint64_t sequence = 0;  // Counts the refreshes of that source.
};

// Nothing if these arguments of a JSON event hold none, as before Chrome 86.
std::optional<FrameReport> ReadFrameReport(const Fields& arguments);

// The one that runs a renderer's scripts and layout.
bool IsRendererMain(const Trace& trace, ThreadId thread);

class Pipeline {
 public:
  struct Span {
    enum class Kind : uint8_t { kReporter, kMain, kRaster, kDisplay };

    ProcessId process;
    uint64_t track;
    TimeRange range;
    Kind kind;
    ThreadId thread;
  };

  explicit Pipeline(Trace& trace);

  // A reporter and its stages share a track, which later reporters of the process may use again.
  void AddReport(uint64_t track, ThreadId thread, Time ts, const FrameReport& report);
  // Takes any asynchronous zone.
  void AddSpan(uint64_t track, const Zone& zone);
  // Needs the trace's zones laid out.
  void Finish();

 private:
  Trace& trace_;
  std::map<StringId, Span::Kind> kinds_;
  std::vector<Span> spans_;
  std::map<std::tuple<ProcessId, uint64_t, Time>, FrameReport> reports_;
};

}  // namespace stallscope::chrome
