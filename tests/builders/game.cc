// Writes each thread's script, frame by frame, and has the machine run them.
#include "builders/game.h"

#include <array>
#include <set>
#include <span>

#include "builders/game_plan.h"
#include "builders/machine.h"

namespace stallscope::builders {
namespace {

using namespace ops;

enum Semaphore : uint8_t {
  kFrameMade,
  kFrameDone,
  kJobsDone,
  kSubmitted,
  kComposed,
  kAssetLock,
  kAssetLoaded
};
enum Queue : uint8_t { kGfx, kCompute, kVideo };

template <typename... Ops>
void Add(Script& script, Ops... ops) {
  (script.push_back({std::move(ops)}), ...);
}

template <typename... Ops>
Script ScriptOf(Ops... ops) {
  Script script;
  Add(script, std::move(ops)...);
  return script;
}

template <typename... Ops>
Post ByTimer(Role role, Ops... ops) {
  return {role, ScriptOf(std::move(ops)...), true, role == kHog || role == kMediumHog};
}

class Playwright {
 public:
  Playwright(const GameOptions& options, Game& game)
      : options_(options), game_(game), dice_(options.seed), actors_(Cast(options.shape, dice_, game)) {
    constexpr double kNearlyFull = 1.4;
    load_ = options.load * (Is(Shape::kNearMiss) ? kNearlyFull : 1);
    game.plants = PlanPlants(options, game.period, dice_);
    game.frames.resize(options.frames);
  }

  void Perform() {
    Add(scripts_[kMain], Release{kAssetLock}, Sleep{game_.period});
    if (Is(Shape::kInFlight)) FillPipeline();
    for (frame_ = 0; frame_ < options_.frames; ++frame_) {
      const auto plants = std::ranges::equal_range(game_.plants, frame_, {}, &Plant::frame);
      plants_ = {plants.begin(), plants.end()};
      WriteMain(scripts_[kMain]);
      WriteRender(scripts_[kRenderer]);
    }
    Machine machine(game_.scenario, kDeviceCore, options_.pacing == Pacing::kVsync ? game_.period : 0);
    if (Is(Shape::kKernelThread)) machine.SetFeeder(kGfx, kFeeder);
    for (const Actor& actor : actors_) {
      const bool is_worker = actor.role >= kWorker && actor.role <= kThirdWorker;
      const bool has_timer = actor.role >= kHog || (actor.role == kLoader && !Is(Shape::kDisk));
      Script& script = scripts_[actor.role];
      if (script.empty())
        Add(script, Serve{is_worker ? kWorker : actor.role, has_timer ? Leave::kSleeps : Leave::kWaits});
      machine.Start(actor.tid, actor.core, std::move(script));
    }
    machine.Run();
    for (size_t frame = 0; frame < flips_.size(); ++frame)
      game_.frames[frame].shown = machine.ShownAt(flips_[frame]);
  }

 private:
  // The first frames of an empty pipeline are truly uneven, so they get no zone and are not counted.
  void FillPipeline() {
    constexpr int kFrames = 10;
    Add(scripts_[kMain], Release{kFrameDone, FramesInFlight(options_)});
    is_warming_up_ = true;
    for (int frame = 0; frame < kFrames; ++frame) {
      WriteMain(scripts_[kMain]);
      WriteRender(scripts_[kRenderer]);
    }
    is_warming_up_ = false;
    flips_.clear();
  }

  bool Is(Shape shape) const { return options_.shape == shape; }
  Duration Part(double share) const { return PartOf(game_.period, share); }
  bool Sometimes(size_t one_in) { return dice_.Below(one_in) == 0 && options_.decoys; }

  Duration Jittered(double share, const std::map<std::string, double>& factors, const std::string& name) {
    const auto factor = factors.find(name);
    return Part(share * load_ * (1 + dice_.Between(-options_.jitter, options_.jitter)) *
                (factor == factors.end() ? 1 : factor->second));
  }

  // Each is given out once, so a zone that occurs several times in a frame is struck only the first time.
  Plant* TakePlant(std::string_view place, std::optional<PlantKind> kind = {}) {
    for (Plant& plant : plants_) {
      if (plant.place == place && kind.value_or(plant.kind) == plant.kind && taken_.insert(&plant).second)
        return &plant;
    }
    return nullptr;
  }
  static Call Blame(Plant& plant) {
    return {[&plant](Time /*now*/, int32_t tid) { plant.culprit = tid; }};
  }
  static Call Stamp(Time& time) {
    return {[&time](Time now, int32_t /*tid*/) { time = now; }};
  }

  // Loader has the lock when the thread wants it, and does `meanwhile`.
  void ContendForLock(Script& script, Op meanwhile) {
    Script loader = ScriptOf(Acquire{kAssetLock});
    loader.push_back(std::move(meanwhile));
    Add(loader, Work{Part(0.03)}, Release{kAssetLock});
    Add(script, Post{kLoader, std::move(loader), !Is(Shape::kDisk)}, Work{Part(0.02)}, Acquire{kAssetLock},
        Release{kAssetLock});
  }

  void StrikeWithReads(Script& script, Plant& plant) {
    const size_t count = dice_.Below(2) == 0 ? 1 : 3 + dice_.Below(6);
    Script reads = ScriptOf(Blame(plant));
    reads.insert(reads.end(), count, {ReadDisk{PartOf(plant.length, 1.0 / static_cast<double>(count))}});
    if (Is(Shape::kDisk) && dice_.Below(2) == 0) {
      Add(reads, Release{kAssetLoaded});
      return Add(script, Post{kLoader, std::move(reads)}, Acquire{kAssetLoaded});
    }
    script.insert(script.end(), reads.begin(), reads.end());
  }

  void Strike(Script& script, Plant& plant) {
    constexpr size_t kBursts = 4;
    switch (plant.kind) {
      case PlantKind::kCpu:
        return Add(script, Blame(plant), Work{plant.length});
      case PlantKind::kSleep:
        return Add(script, Blame(plant), Sleep{plant.length});
      case PlantKind::kIo:
        return StrikeWithReads(script, plant);
      case PlantKind::kContention:
        return Add(script, ByTimer(kHog, Blame(plant), Work{plant.length}), Work{10 * kMicrosecond});
      case PlantKind::kInversion:
        return ContendForLock(script, {ByTimer(kMediumHog, Blame(plant), Work{plant.length})});
      default:
        script.insert(script.end(), kBursts, {Interrupt{PartOf(plant.length, 1.0 / kBursts)}});
    }
  }

  void Zone(Script& script, const std::string& name, double share) {
    const auto extra = options_.zone_extras.find(name);
    const Duration length = Jittered(share, options_.zone_factors, name) +
                            (extra == options_.zone_extras.end() ? 0 : extra->second);
    if (options_.inner_zones) Add(script, Log{steps::Begin{name}});
    Add(script, Work{PartOf(length, 0.5)});
    while (Plant* plant = TakePlant(name)) Strike(script, *plant);
    if (name == "physics" && plants_.empty()) {
      if (Sometimes(9)) ContendForLock(script, {Work{0}});
      if (Sometimes(9)) Add(script, ByTimer(kHog, Work{Part(0.01)}));
    }
    Add(script, Work{length - PartOf(length, 0.5)});
    if (options_.inner_zones) Add(script, Log{steps::End{}});
  }

  uint32_t Job(Script& script, Queue queue, double share, std::vector<uint32_t> awaits = {},
               const char* place = nullptr) {
    const std::string& name = game_.scenario.queues[queue];
    Duration length = Jittered(share, options_.queue_factors, name);
    // The pause lets the rival's job get there first.
    if (Plant* plant = TakePlant(name, PlantKind::kGpuRival))
      Add(script, ByTimer(kRival, Blame(*plant), Submit{++last_id_, queue, plant->length}),
          Work{20 * kMicrosecond});
    if (Plant* plant = TakePlant(place != nullptr ? place : name, PlantKind::kGpu)) {
      Add(script, Blame(*plant));
      length += plant->length;
    }
    Add(script, Submit{++last_id_, queue, length, std::move(awaits)});
    return last_id_;
  }

  void SetOffDecoys(Script& script) {
    if (!options_.decoys || (plants_.empty() && !Sometimes(15))) return;
    const Duration length = Part(dice_.Between(1.5, 3));
    Add(script, ByTimer(kMediumDecoy, Work{length}), ByTimer(kDecoy, Work{length}),
        ByTimer(kDeviceDecoy, Submit{++last_id_, kVideo, length}, ReadDisk{length}));
  }

  void RunOnPool(Script& script, const std::string& name, uint32_t jobs, double share) {
    for (uint32_t job = 0; job < jobs; ++job) {
      Script work;
      Zone(work, name, share * dice_.Between(0.7, 1.3));
      Add(work, Release{kJobsDone});
      Add(script, Post{kWorker, std::move(work)});
    }
    Add(script, Acquire{kJobsDone, jobs});
  }

  void RunOffPath(Script& script, Role role, const std::string& name) {
    Script work;
    Zone(work, name, dice_.Between(0.5, 2.5));
    Add(script, Post{role, std::move(work)});
  }

  void WriteMain(Script& script) {
    // Whole frames go missing, with a hitch among them.
    const bool is_lost = Is(Shape::kLostEvents) && frame_ % 36 == 18;
    if (is_lost) game_.losses.emplace_back();
    const auto loss_edge = [this, loss = game_.losses.size() - 1](Time TimeRange::* edge) {
      return Call{[this, loss, edge](Time now, int32_t /*tid*/) { game_.losses[loss].*edge = now; }};
    };
    if (is_lost) Add(script, loss_edge(&TimeRange::start), LoseEvents{true}, Sleep{Part(2)});
    if (!is_warming_up_) Add(script, Stamp(game_.frames[frame_].zone.start), Log{steps::Begin{"frame"}});
    if (Is(Shape::kInFlight)) Add(script, Acquire{kFrameDone});
    SetOffDecoys(script);
    Zone(script, "input", 0.03);
    if (Is(Shape::kOffPath) && frame_ % 3 == 0) RunOffPath(script, kStreamer, "stream");
    if (Is(Shape::kOffPath) && frame_ % 3 == 1) RunOffPath(script, kMixer, "audio");
    if (Is(Shape::kDisk)) Add(script, ReadDisk{Part(dice_.Between(0.02, 0.06))});
    if (Is(Shape::kPool)) {
      RunOnPool(script, "animate", 5, 0.025);
      RunOnPool(script, "collide", 3, 0.03);
      RunOnPool(script, "sort", 1, 0.02);
      RunOnPool(script, "skin", 2, 0.02);
    } else {
      Zone(script, "simulate", 0.12);
    }
    Zone(script, "physics", 0.08);
    Add(script, Release{kFrameMade});
    if (!Is(Shape::kInFlight)) Add(script, Acquire{kFrameDone});
    if (options_.pacing == Pacing::kLimiter) Add(script, Limit{game_.period});
    if (!is_warming_up_) Add(script, Stamp(game_.frames[frame_].zone.end), Log{steps::End{}});
    if (is_lost) Add(script, LoseEvents{false}, loss_edge(&TimeRange::end));
  }

  // Keeps a kernel thread from its core just when it is about to be needed.
  void DelayKernelThread(Script& script, Role role, const char* place) {
    if (Plant* plant = TakePlant(place)) {
      Add(script, Post{role, ScriptOf(ByTimer(kHog, Blame(*plant), Work{plant->length}))},
          Work{20 * kMicrosecond});
    }
  }

  void Show(Script& script, uint32_t job) {
    Add(script, AwaitJob{job});
    if (options_.pacing != Pacing::kVsync) return;
    const Plant* plant = TakePlant("display");
    const Flip flip{flips_.emplace_back(++last_id_), job,
                    plant == nullptr ? 0 : static_cast<uint32_t>(plant->length / game_.period)};
    if (Is(Shape::kKernelThread)) {
      DelayKernelThread(script, kCommitter, "committer");
      Add(script,
          Post{kCommitter, ScriptOf(Work{Part(0.01)}, flip, AwaitFlip{flip.id, Leave::kBlocksInKernel})});
    } else {
      Add(script, flip);
    }
    Add(script, AwaitFlip{flip.id});
  }

  void Compose(Script& script, uint32_t job) {
    const uint32_t picture = ++last_id_;
    Script compositor = ScriptOf(Log{steps::TakePicture{picture}});
    Zone(compositor, "blend", 0.04);
    Show(compositor, Job(compositor, kGfx, 0.04, {}, "blend job"));
    Add(compositor, Release{kComposed});
    Add(script, AwaitJob{job}, Log{steps::OfferPicture{picture, job}},
        Post{kCompositor, std::move(compositor)}, Acquire{kComposed});
  }

  void WriteRender(Script& script) {
    Add(script, Acquire{kFrameMade});
    if (Is(Shape::kPipelined)) Add(script, Release{kFrameDone});
    Zone(script, "cull", 0.05);
    if (Is(Shape::kOffPath) && frame_ % 3 == 0) Job(script, kCompute, dice_.Between(0.5, 2.5));
    Zone(script, "record", 0.1);
    if (plants_.empty() && Sometimes(9)) Add(script, ByTimer(kRival, Submit{++last_id_, kGfx, Part(0.01)}));
    DelayKernelThread(script, kFeeder, "feeder");
    const uint32_t shadows = Job(script, kGfx, 0.1);
    if (Is(Shape::kInFlight)) {
      const uint32_t particles = Job(script, kCompute, 0.15, {shadows});
      const uint32_t scene = Job(script, kGfx, 0.12);
      const uint32_t bloom = Job(script, kCompute, 0.05, {scene});
      const uint32_t last = Job(script, kGfx, 0.05, {particles, bloom});
      Add(script, Release{kSubmitted});
      Add(scripts_[kPresenter], Acquire{kSubmitted});
      Show(scripts_[kPresenter], last);
      return Add(scripts_[kPresenter], Release{kFrameDone});
    }
    const uint32_t scene = Job(script, kGfx, 0.12);
    Is(Shape::kCompositor) ? Compose(script, scene) : Show(script, scene);
    if (!Is(Shape::kPipelined)) Add(script, Release{kFrameDone});
  }

  const GameOptions& options_;
  Game& game_;
  Dice dice_;
  std::vector<Actor> actors_;
  double load_ = 1;
  std::array<Script, kRoleCount> scripts_;
  std::vector<uint32_t> flips_;
  uint32_t last_id_ = 0;
  uint32_t frame_ = 0;
  bool is_warming_up_ = false;
  std::span<Plant> plants_;  // Of this frame.
  std::set<const Plant*> taken_;
};

}  // namespace

Game SimulateGame(const GameOptions& options) {
  Game game{Scenario(kCoreCount), PartOf(kSecond, 1.0 / options.hertz)};
  game.scenario.queues = {"gfx", "compute", "video"};
  Playwright(options, game).Perform();
  return game;
}

}  // namespace stallscope::builders
