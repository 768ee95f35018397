#include "report/missing_frames.h"

#include <fmt/format.h>

#include "analysis/basics/names.h"

namespace stallscope {
namespace {

std::string SuggestZones(const Frames& frames) {
  const std::vector<std::string>& names = frames.likeliest;
  return fmt::format(" You can choose a zone as the frames; the likeliest is \"{}\"{}{}.", names.front(),
                     names.size() > 1 ? ", and after it " : "",
                     fmt::join(names.begin() + 1, names.end(), " and "));
}

// The recorder finds a program's swaps by itself, but only those of its target.
std::string AdviseOnOwnRecording(const Trace& trace, const Frames& frames) {
  if (trace.info.target_pid == kUnknownId)
    return "The recording was of no program in particular, and has no flips or marked frames. To find a "
           "program's frames, launch it with `stallscope record -- PROGRAM`, or attach with `stallscope "
           "record --pid PID`.";
  std::string advice =
      "The recorded program was not seen to draw through OpenGL, Vulkan, SDL, Wayland or X11 images, and "
      "has no zone that repeats as a frame does.";
  if (!frames.likeliest.empty()) return advice + SuggestZones(frames);
  for (const Missing& missing : trace.missing) {
    if (missing.data == Data::kOther && Mentions(missing.what, {"frame", "swap", "probe"}))
      return fmt::format("{} The recording lacks {}", advice, missing.Text());
  }
  advice +=
      " If it handed its window to a process that was already running, record that one: `stallscope record "
      "--pid PID`. If it has "
      "another kind of loop, name the function that makes one turn of it: `stallscope record --probe "
      "FUNCTION -- PROGRAM`";
  return advice +
         (trace.zones.all.empty() && trace.marks.empty() ? "." : ". Or choose a zone or mark as the frames.");
}

}  // namespace

std::string AdviseOnMissingFrames(const Trace& trace, const Frames& frames) {
  if (!trace.handovers.jobs.empty())
    return "No zone looks like a step of a loop. Call the profiler's step() in each, or choose its range as "
           "the frames.";
  if (trace.info.recording_version != 0) return AdviseOnOwnRecording(trace, frames);
  std::string advice = "The trace has no presents or flips, and no zone that repeats as a frame does.";
  if (!frames.likeliest.empty()) return advice + SuggestZones(frames);
  if (!trace.zones.all.empty() || !trace.marks.empty())
    advice += " If a zone or mark makes a frame, choose it as the frames.";
  for (const Data data : {Data::kVsyncs, Data::kZones}) {
    if (const Missing* missing = trace.FindMissing(data))
      advice += fmt::format(" For {}, {}.", missing->what, missing->fix);
  }
  return advice;
}

}  // namespace stallscope
