#include "builders/game_plan.h"

#include <numeric>

namespace stallscope::builders {
namespace {

using enum PlantKind;

struct Part {
  Role role;
  const char* name;  // Null: one of the other programs.
  int priority;
  uint32_t core;
  std::optional<Shape> only_in;
};

// Each decoy has the priority of a real culprit.
constexpr Part kParts[] = {
    {kMain, "Main", 12, 0},
    {kRenderer, "Render", 12, 1},
    {kPresenter, "Present", 12, 2, Shape::kInFlight},
    {kWorker, "Worker 1", 12, 2, Shape::kPool},
    {kSecondWorker, "Worker 2", 12, 3, Shape::kPool},
    {kThirdWorker, "Worker 3", 12, 4, Shape::kPool},
    {kLoader, "Loader", 6, 6},
    {kStreamer, "Streamer", 8, 2, Shape::kOffPath},
    {kMixer, "Mixer", 8, 3, Shape::kOffPath},
    {kCompositor, "compositor", 13, 2, Shape::kCompositor},
    {kFeeder, "gfx", 13, 2, Shape::kKernelThread},
    {kCommitter, "kworker/u16:1", 8, 3, Shape::kKernelThread},
    {kHog, nullptr, 15, 7},
    {kMediumHog, nullptr, 9, 7},
    {kRival, nullptr, 8, 7},
    {kDecoy, nullptr, 15, kDeviceCore},
    {kMediumDecoy, nullptr, 9, kDeviceCore},
    {kDeviceDecoy, nullptr, 16, kDeviceCore},
};

std::vector<PlantKind> KindsOf(const GameOptions& options) {
  if (!options.kinds.empty()) return options.kinds;
  if (options.shape == Shape::kDisk) return {kIo, kIo, kIo, kIo, kSleep, kCpu};
  if (options.shape == Shape::kKernelThread)
    return {kContention, kContention, kContention, kContention, kGpu, kGpuRival};
  std::vector kinds{kCpu, kSleep, kIo, kContention, kInversion, kInterrupt, kGpu, kGpuRival};
  // The display can only add whole refreshes.
  if (options.pacing == Pacing::kVsync && options.shape != Shape::kNearMiss &&
      options.shape != Shape::kTwoCauses)
    kinds.push_back(kDisplay);
  return kinds;
}

std::vector<std::string> PlacesOf(PlantKind kind, Shape shape) {
  if (kind == kDisplay) return {"display"};
  if (kind == kGpu || kind == kGpuRival) {
    if (shape == Shape::kInFlight) return {"gfx", "compute"};
    if (shape == Shape::kCompositor && kind == kGpu) return {"gfx", "blend job"};
    return {"gfx"};
  }
  if (shape == Shape::kKernelThread && kind == kContention) return {"feeder", "committer"};
  if (shape == Shape::kCompositor && kind != kInversion) return {"blend", "blend", "simulate", "record"};
  if (shape != Shape::kPool) return {"simulate", "physics", "cull", "record"};
  if (kind == kCpu || kind == kSleep || kind == kIo) return {"animate", "collide", "skin", "sort"};
  return {"sort"};
}

// In periods. It has to exceed the slack that frames in flight give, and that of a limiter, which unlike a
// vsync rounds nothing up.
double LengthOf(const GameOptions& options, Dice& dice) {
  const double limiter = options.pacing == Pacing::kLimiter ? 0.5 : 0;
  switch (options.shape) {
    case Shape::kNearMiss:
      return dice.Between(0.2, 0.3);
    case Shape::kPipelined:
    case Shape::kTwoCauses:
      return limiter + dice.Between(1.8, 2.6);
    case Shape::kInFlight:
      return limiter + FramesInFlight(options) + dice.Between(0.3, 0.9);
    default:
      return dice.Between(1.1, 2.1);
  }
}

}  // namespace

std::string_view NameOf(Shape shape) {
  constexpr std::string_view kNames[] = {"serial",     "pipelined", "pool",          "in_flight",
                                         "compositor", "disk",      "kernel_thread", "two_causes",
                                         "near_miss",  "off_path",  "lost_events"};
  return kNames[static_cast<size_t>(shape)];
}

std::string_view NameOf(PlantKind kind) {
  constexpr std::string_view kNames[] = {"cpu",       "sleep", "io",        "contention", "inversion",
                                         "interrupt", "gpu",   "gpu_rival", "display"};
  return kNames[static_cast<size_t>(kind)];
}

std::vector<Actor> Cast(Shape shape, Dice& dice, Game& game) {
  std::vector<std::string> programs{"indexer", "backup", "browser", "updater", "encoder", "scanner"};
  std::vector<int32_t> numbers(kRoleCount);
  std::iota(numbers.begin(), numbers.end(), 250);
  dice.Shuffle(programs);
  dice.Shuffle(numbers);
  std::vector<Actor> actors;
  for (const Part& part : kParts) {
    if (part.only_in.value_or(shape) != shape) continue;
    const int32_t tid = 4 * numbers[part.role];
    const std::string name = part.name != nullptr ? part.name : programs[part.role - kHog];
    const bool is_games = part.role < kCompositor;
    game.scenario.threads[tid] = {is_games ? 4 * numbers[kMain] : tid, name, is_games ? "game" : name,
                                  part.priority};
    if (part.role >= kDecoy || part.role == kStreamer || part.role == kMixer) game.decoys.push_back(tid);
    actors.push_back({part.role, tid, part.core});
  }
  return actors;
}

std::vector<Plant> PlanPlants(const GameOptions& options, Duration period, Dice& dice) {
  constexpr uint32_t kFramesToRecover = 8;
  std::vector<Plant> plants;
  if (options.plant_every == 0) return plants;
  std::vector<PlantKind> kinds = KindsOf(options);
  dice.Shuffle(kinds);
  const auto add = [&](PlantKind kind, uint32_t frame, Duration length, bool is_second) {
    const std::vector<std::string> places = PlacesOf(kind, options.shape);
    plants.push_back({kind, frame, length, 0, places[dice.Below(places.size())], is_second});
  };
  for (uint32_t turn = 0; (turn + 1) * options.plant_every + kFramesToRecover < options.frames; ++turn) {
    const uint32_t frame = (turn + 1) * options.plant_every;
    const Duration length = PartOf(period, LengthOf(options, dice));
    add(kinds[turn % kinds.size()], frame, length, false);
    if (options.shape != Shape::kTwoCauses || kinds.size() < 2) continue;
    const PlantKind other = kinds[(turn + 1 + dice.Below(kinds.size() - 1)) % kinds.size()];
    add(other, frame, PartOf(length, dice.Between(0.3, 0.6)), true);
  }
  return plants;
}

}  // namespace stallscope::builders
