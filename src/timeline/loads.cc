#include "timeline/loads.h"

namespace stallscope::timeline {
namespace {

constexpr size_t kMostTracks = 32;

// `share_of` takes a stretch, and gives how much of it was busy.
template <typename ShareOf>
std::vector<float> SharesOver(TimeRange range, size_t count, ShareOf share_of) {
  const Columns columns{range, static_cast<int>(count)};
  std::vector<float> shares(count);
  for (int i = 0; i < columns.count; ++i) {
    const TimeRange stretch{columns.StartOf(i), std::max(columns.StartOf(i + 1), columns.StartOf(i) + 1)};
    shares[i] = static_cast<float>(share_of(stretch) / static_cast<double>(stretch.length()));
  }
  return shares;
}

// The longest of them.
std::vector<const Track*> TracksOf(const Timeline& timeline, std::initializer_list<Item> items) {
  std::vector<const Track*> tracks;
  for (const Area& area : timeline.areas) {
    for (const Lane& lane : area.lanes) {
      for (const Item item : items) {
        if (!lane.TrackOf(item).empty()) tracks.push_back(&lane.TrackOf(item));
      }
    }
  }
  std::ranges::stable_sort(tracks, std::greater(), &Track::size);
  tracks.resize(std::min(tracks.size(), kMostTracks));
  return tracks;
}

// Without switches: how much the threads logged, against the most that they ever did.
std::optional<Load> LoadOfThreads(const Timeline& timeline, TimeRange whole) {
  const std::vector<const Track*> samples = TracksOf(timeline, {Item::kSample});
  const std::vector<const Track*> tracks =
      samples.empty() ? TracksOf(timeline, {Item::kZone, Item::kCall}) : samples;
  if (tracks.empty()) return std::nullopt;
  Load load{samples.empty() ? "Zones and calls" : "Samples", "of the most that the threads did at any time"};
  load.is_busy_time = false;
  load.shares = SharesOver(whole, Loads::kStretches, [&](TimeRange stretch) {
    double sum = 0;
    for (const Track* track : tracks)
      sum += samples.empty() ? static_cast<double>(track->BusyWithin(stretch))
                             : static_cast<double>(track->Within(stretch).count());
    return sum;
  });
  const float most = std::ranges::max(load.shares);
  for (float& share : load.shares) share = most > 0 ? share / most : 0;
  return load;
}

}  // namespace

Loads::Loads(std::shared_ptr<const Timeline> timeline, TimeRange whole) : timeline_(std::move(timeline)) {
  for (const Area& area : timeline_->areas) {
    for (const Lane& lane : area.lanes) {
      if (lane.kind != LaneKind::kIdle) continue;
      const Cpu& cpu = timeline_->trace->scheduling.cpus[lane.id];
      cpus_.push_back({cpu.covered, &lane.TrackOf(Item::kIdle), &lane.TrackOf(Item::kIdle, 1)});
    }
  }
  if (!cpus_.empty()) {
    whole_.push_back({"CPU", "of the CPUs' time was busy", Tint::kProcess, OfCpus(whole, kStretches)});
  } else if (std::optional<Load> load = LoadOfThreads(*timeline_, whole)) {
    whole_.push_back(std::move(*load));
  }
  const std::vector<const Track*> queues = TracksOf(*timeline_, {Item::kQuantum});
  if (queues.empty()) return;
  whole_.push_back({"GPU", "of the busiest queue's time was busy", Tint::kHardware,
                    SharesOver(whole, kStretches, [&](TimeRange stretch) {
                      Duration most = 0;
                      for (const Track* queue : queues) most = std::max(most, queue->BusyWithin(stretch));
                      return static_cast<double>(most);
                    })});
}

std::vector<float> Loads::OfCpus(TimeRange range, size_t count) const {
  // The stretches come in order, so each search starts where the last ended.
  struct Cursor {
    size_t idle = 0;
    size_t unknown = 0;
    Time ts = kNoTime;
    Duration not_busy = 0;  // Before `ts`.
  };
  std::vector<Cursor> cursors(cpus_.size());
  const auto not_busy_before = [&](size_t cpu, Time ts) {
    Cursor& at = cursors[cpu];
    if (std::exchange(at.ts, ts) != ts)
      at.not_busy = cpus_[cpu].idle->BusyBefore(ts, at.idle) + cpus_[cpu].unknown->BusyBefore(ts, at.unknown);
    return at.not_busy;
  };
  return SharesOver(range, count, [&](TimeRange stretch) {
    double busy = 0;
    for (size_t cpu = 0; cpu < cpus_.size(); ++cpu) {
      const TimeRange seen = stretch.ClippedTo(cpus_[cpu].covered);
      if (seen.empty()) continue;
      const Duration before = not_busy_before(cpu, seen.start);
      busy += static_cast<double>(
          std::max<Duration>(0, seen.length() - (not_busy_before(cpu, seen.end) - before)));
    }
    return busy / static_cast<double>(std::max<size_t>(cpus_.size(), 1));
  });
}

}  // namespace stallscope::timeline
