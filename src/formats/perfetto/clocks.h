// Puts the times of many clocks on one, through the snapshots that read several at once.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/time.h"

namespace stallscope::perfetto {

using ClockId = uint32_t;
inline constexpr ClockId kWallClock = 1;
inline constexpr ClockId kMonotonicClock = 3;
inline constexpr ClockId kRawClock = 5;
inline constexpr ClockId kBootClock = 6;

// So that a time and an offset stay in range together.
inline Time PlausibleTime(uint64_t stamp) {
  return stamp < static_cast<uint64_t>(kMaxTime) ? static_cast<Time>(stamp) : kNoTime;
}

class Clocks {
 public:
  using Snapshot = std::vector<std::pair<ClockId, Time>>;
  struct Tie {
    Time ts;
    Duration offset;  // Gives the primary clock's time.
  };

  void Add(Snapshot snapshot) { snapshots_.push_back(std::move(snapshot)); }
  // After the last snapshot, and before the rest.
  void TieTo(ClockId primary);

  ClockId primary() const { return primary_; }
  bool has_snapshots() const { return !snapshots_.empty(); }
  std::span<const Tie> TiesOf(ClockId clock) const {
    const auto found = ties_.find(clock);
    return found == ties_.end() ? std::span<const Tie>() : found->second;
  }
  bool Knows(ClockId clock) const { return clock == primary_ || ties_.contains(clock); }
  // By the last snapshot before it, or else the first. kNoTime if there is none, or the result is out of
  // range.
  Time Convert(ClockId clock, Time ts) const { return clock == primary_ ? ts : ConvertOther(clock, ts); }
  // How far the clock moved against the primary one, over all snapshots.
  Duration DriftOf(ClockId clock) const;

 private:
  Time ConvertOther(ClockId clock, Time ts) const;

  ClockId primary_ = kBootClock;
  std::vector<Snapshot> snapshots_;
  std::map<ClockId, std::vector<Tie>> ties_;
};

}  // namespace stallscope::perfetto
