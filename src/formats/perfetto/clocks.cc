#include "formats/perfetto/clocks.h"

namespace stallscope::perfetto {

void Clocks::TieTo(ClockId primary) {
  constexpr int kLongestChain = 8;
  primary_ = primary;
  ties_.clear();
  for (int round = 0; round < kLongestChain; ++round) {
    std::map<ClockId, std::vector<Tie>> found;
    for (const Snapshot& snapshot : snapshots_) {
      auto known = std::ranges::find(snapshot, primary, &Snapshot::value_type::first);
      if (known == snapshot.end())
        known = std::ranges::find_if(snapshot, [&](const auto& reading) { return Knows(reading.first); });
      const Time now = known == snapshot.end() ? kNoTime : Convert(known->first, known->second);
      for (const auto& [clock, ts] : snapshot) {
        if (now != kNoTime && !Knows(clock)) found[clock].push_back({ts, now - ts});
      }
    }
    if (found.empty()) return;
    for (auto& [clock, ties] : found) std::ranges::stable_sort(ties, {}, &Tie::ts);
    ties_.merge(found);
  }
}

Time Clocks::ConvertOther(ClockId clock, Time ts) const {
  const auto found = ties_.find(clock);
  if (found == ties_.end() || ts == kNoTime) return kNoTime;
  const auto after = std::ranges::upper_bound(found->second, ts, {}, &Tie::ts);
  const Time converted = ts + (after == found->second.begin() ? after : std::prev(after))->offset;
  return converted > -kMaxTime / 2 && converted < kMaxTime ? converted : kNoTime;
}

Duration Clocks::DriftOf(ClockId clock) const {
  const auto found = ties_.find(clock);
  if (found == ties_.end()) return 0;
  const auto [least, most] = std::ranges::minmax(found->second, {}, &Tie::offset);
  return most.offset - least.offset;
}

}  // namespace stallscope::perfetto
