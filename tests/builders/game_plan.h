// Who takes part in a simulated game, and where its causes are planted.
#pragma once

#include <random>

#include "builders/game.h"

namespace stallscope::builders {

// Gives the same numbers with every standard library, which its distributions do not.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  double Between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  size_t Below(size_t count) { return engine_() % count; }
  template <typename Item>
  void Shuffle(std::vector<Item>& items) {
    for (size_t count = items.size(); count > 1; --count) std::swap(items[count - 1], items[Below(count)]);
  }

 private:
  std::mt19937_64 engine_;
};

// A thread that serves a mailbox has its role's number for it.
enum Role : uint8_t {
  kMain,
  kRenderer,
  kPresenter,
  kWorker,
  kSecondWorker,
  kThirdWorker,
  kLoader,
  kStreamer,
  kMixer,
  kCompositor,
  kFeeder,
  kCommitter,
  kHog,
  kMediumHog,
  kRival,
  kDecoy,
  kMediumDecoy,
  kDeviceDecoy,
  kRoleCount,
};

inline constexpr uint32_t kCoreCount = 8;
inline constexpr uint32_t kDeviceCore = 5;  // The decoys', so that it is they who get interrupted.

struct Actor {
  Role role;
  int32_t tid;
  uint32_t core;
};

// Adds the shape's threads to the scenario. The seed shuffles their ids, and the names of other programs.
std::vector<Actor> Cast(Shape shape, Dice& dice, Game& game);

// By frame, without their culprits.
std::vector<Plant> PlanPlants(const GameOptions& options, Duration period, Dice& dice);

inline uint32_t FramesInFlight(const GameOptions& options) { return 2 + options.seed % 2; }
// Whole microseconds, which both formats hold exactly.
inline Duration PartOf(Duration period, double share) {
  return static_cast<Duration>(static_cast<double>(period) * share) / kMicrosecond * kMicrosecond;
}

}  // namespace stallscope::builders
