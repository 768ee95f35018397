// A trace's frames, and which of them were late. docs/frames.md has the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/critical_path.h"

namespace stallscope {

struct FrameOptions {
  std::optional<std::string> zone;  // Or a mark. Without it: presents and flips, or else a guess.
  std::optional<Duration> budget;   // Without it, a frame is late against its neighbours.
};

struct Frame {
  enum class Status : uint8_t {
    kOnTime,
    kLate,
    kDropped,  // Presented, but never shown.
    kPartial,  // Cut off by an end of the trace or by a loss, and so not judged.
  };

  // A zone; or from when the frame before reached the screen to when this one did. For a frame that is not
  // known to have reached it, from when each was ready.
  TimeRange range;
  Duration typical = 0;  // The median of its neighbours; 0 if it is not judged.
  uint32_t stream = 0;
  ThreadId thread = kNone<ThreadId>;
  ZoneId zone = kNone<ZoneId>;
  PresentId present = kNone<PresentId>;
  FlipId flip = kNone<FlipId>;
  Status status = Status::kOnTime;

  bool is_late() const { return status == Status::kLate; }
  bool is_judged() const { return status <= Status::kLate; }
};

// "on time", "late", "dropped" or "partial".
std::string_view NameOf(Frame::Status status);

// Frames that follow one another: those of one swap chain, one display, or one process's zone.
struct FrameStream {
  enum class Source : uint8_t { kPresents, kFlips, kZones, kMarks };

  Source source = Source::kZones;
  std::string name;  // "game.exe on display 0", "Frame in game".
  ProcessId process = kNone<ProcessId>;
  DisplayId display = kNone<DisplayId>;
  std::vector<uint32_t> frames;  // Into Frames::all, in order.
  // The first present or flip is no frame: it only starts one.
  std::optional<Frame> opening;
};

struct Frames {
  std::vector<FrameStream> streams;  // The one that matters most comes first.
  std::vector<Frame> all;            // By start. A frame's number is its place here.
  std::optional<Duration> budget;
  bool guessed = false;  // From a zone or mark that the user did not name.
};

// An error only if the named zone is not there. A trace without frames gives none.
Result<Frames> FindFrames(const Trace& trace, const FrameOptions& options);

// From a frame's start to the next one's: a zone's frame is followed by time that is in none. `index` counts
// in the stream.
TimeRange TurnAt(const Frames& frames, const FrameStream& stream, size_t index);
// The median length of those.
Duration TurnOf(const Frames& frames, const FrameStream& stream);

// Why there are none, and what to do.
std::string AdviseOnMissingFrames(const Trace& trace);

PathTarget TargetOf(const Frames& frames, size_t number);
Result<PathTarget> FindFrameTarget(const Trace& trace, const FrameOptions& options, size_t number);

}  // namespace stallscope
