// A simulated game whose late frames have known causes. One run can be written as either system records it.
//
//   const Game game = SimulateGame({.shape = Shape::kPool, .seed = 3});
//   const std::string etl = game.scenario.Write(System::kWindows);
//
// Main wraps each frame in a zone "frame". Inside are its "input", "simulate" and "physics", and Render's
// "cull" and "record". A pool has "animate", "collide", "sort" and "skin" in place of "simulate"; the
// compositor has "blend"; "stream" and "audio" are work that nothing waits for. The queues are "gfx",
// "compute" and "video". With a `load` of 1 a frame's work, end to end, takes about 0.6 periods.
#pragma once

#include <optional>

#include "builders/scenario.h"

namespace stallscope::builders {

enum class Shape : uint8_t {
  kSerial,        // Main waits until Render's frame is on the screen.
  kPipelined,     // Main makes the next frame meanwhile.
  kPool,          // Serial, with Main's work spread over three workers.
  kInFlight,      // Two or three frames at once, with jobs on two queues that await each other.
                  // Ten more frames, without a zone, come first.
  kCompositor,    // Another process blends and flips.
  kDisk,          // Each frame reads a little.
  kKernelThread,  // Kernel threads feed the GPU and commit the flips, as only Linux has them.
  kTwoCauses,
  kNearMiss,  // Little slack, and short causes.
  kOffPath,   // Long zones and GPU jobs that nothing waits for.
  kLostEvents,
};

enum class Pacing : uint8_t {
  kVsync,
  kFree,     // This and the next have no display, and so no flips.
  kLimiter,  // Main ends each frame with a sleep until its deadline.
};

enum class PlantKind : uint8_t {
  kCpu,
  kSleep,
  kIo,
  kContention,
  kInversion,
  kInterrupt,
  kGpu,
  kGpuRival,
  kDisplay
};

std::string_view NameOf(Shape shape);
std::string_view NameOf(PlantKind kind);  // As `explain` spells it.

struct GameOptions {
  Shape shape = Shape::kSerial;
  uint64_t seed = 1;
  uint32_t frames = 130;
  uint32_t hertz = 60;  // Of the display or the limiter. All work is in proportion to its period.
  Pacing pacing = Pacing::kVsync;
  uint32_t plant_every = 12;     // So many frames; 0 for a clean run.
  std::vector<PlantKind> kinds;  // Taken in turn, shuffled. Empty: all that suit the shape.
  bool inner_zones = true;
  bool decoys = true;  // Also whether the culprits act briefly in ordinary frames.
  double load = 1;
  double jitter = 0.05;  // Each piece of work is longer or shorter by up to this share.

  // These change the program, and leave the seed's jitter as it was.
  std::map<std::string, double> zone_factors;
  std::map<std::string, double> queue_factors;
  std::map<std::string, Duration> zone_extras;
};

struct Plant {
  PlantKind kind = PlantKind::kCpu;
  uint32_t frame = 0;  // Where it struck. With frames in flight, a later one may be the long one.
  Duration length = 0;
  int32_t culprit = 0;     // 0 for an interrupt and for the display.
  std::string place;       // The zone, queue or kernel thread.
  bool is_second = false;  // The smaller of two in one frame.
};

struct GameFrame {
  TimeRange zone;
  Time shown = kNoTime;
};

struct Game {
  Scenario scenario;
  Duration period = 0;
  std::vector<GameFrame> frames;
  std::vector<Plant> plants;
  std::vector<int32_t> decoys;  // Threads that are never to blame.
  std::vector<TimeRange> losses;
};

Game SimulateGame(const GameOptions& options);

}  // namespace stallscope::builders
