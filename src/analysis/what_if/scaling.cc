#include "analysis/what_if/scaling.h"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <tuple>

#include "analysis/basics/zone_names.h"
#include "model/handovers.h"

namespace stallscope {
namespace {

template <typename Key>
double FactorIn(const std::map<Key, double>& factors, Key key) {
  const auto found = factors.find(key);
  return found == factors.end() ? 1 : found->second;
}

// The layer joins a job's labels with commas.
bool HasLabel(const std::string& labels, const std::string& name) {
  return (", " + labels + ", ").find(", " + name + ", ") != std::string::npos;
}

}  // namespace

Status Scaling::Add(const Scale& scale) {
  const std::optional<StringId> name = trace_.strings.Find(scale.name);
  if (name && std::ranges::find(trace_.zones.all, *name, &Zone::name) != trace_.zones.all.end()) {
    zones_[*name] = scale.factor;
    return Done{};
  }
  bool found = false;
  const auto set = [&](double& factor) {
    factor = scale.factor;
    found = true;
  };
  std::set<StringId> kernels;
  for (const GpuJob& job : trace_.gpu.jobs) {
    if (trace_.handovers.IsOnStream(trace_.gpu.jobs.IdOf(job))) {
      kernels.insert(job.label);
    } else if (job.label != StringId::kEmpty && HasLabel(trace_.strings[job.label], scale.name)) {
      set(labels_[job.label]);
    }
  }
  for (const StringId kernel : kernels) {
    if (kernel == name || ShortKernelName(trace_.strings[kernel]) == scale.name) set(labels_[kernel]);
  }
  if (found) return Done{};
  std::vector<std::string_view> queues;
  for (const GpuQueue& queue : trace_.gpu.queues) {
    if (queue.name == scale.name || queue.name.starts_with(scale.name + " ("))
      set(queues_[trace_.gpu.queues.IdOf(queue)]);
    queues.emplace_back(queue.name);
  }
  if (found) return Done{};
  for (const Thread& thread : trace_.threads) {
    if (thread.name == name) set(threads_[trace_.threads.IdOf(thread)]);
  }
  if (found) return Done{};
  for (const StringId kernel : kernels) {
    if (trace_.strings[kernel].find(scale.name) != std::string::npos) set(labels_[kernel]);
  }
  if (found) return Done{};
  for (const StringId zone : ZoneNamesLike(trace_, scale.name)) set(zones_[zone]);
  if (found) return Done{};
  return Error{fmt::format("{}. Nor is any GPU job, GPU queue or thread{}{}",
                           NoSuchZone(trace_, scale.name).message,
                           queues.empty() ? "" : "; the queues are: ", fmt::join(queues, ", "))};
}

std::vector<Scaling::Change> Scaling::FindChanges(ThreadId thread) const {
  std::vector<std::tuple<Time, int, StringId>> edges;
  for (const std::span<const Zone> level : trace_.zones.LevelsOf(thread)) {
    for (auto zone = std::ranges::lower_bound(level, range_.start, {},
                                              [](const Zone& each) { return each.range.end; });
         zone != level.end() && zone->range.start <= range_.end; ++zone) {
      if (!zones_.contains(zone->name) || zone->range.empty()) continue;
      edges.emplace_back(zone->range.start, 1, zone->name);
      edges.emplace_back(zone->range.end, -1, zone->name);
    }
  }
  std::ranges::sort(edges);
  std::vector<Change> changes;
  std::map<StringId, int> open;  // A zone that calls itself is scaled once.
  std::map<double, int> applied;
  for (const auto& [ts, step, name] : edges) {
    open[name] += step;
    if (open[name] != (step > 0 ? 1 : 0)) continue;
    applied[zones_.at(name)] += step;
    double product = 1;
    for (const auto& [factor, times] : applied) product *= std::pow(factor, times);
    changes.push_back({ts, product});
  }
  return changes;
}

double Scaling::OfZonesAt(ThreadId thread, Time ts) const {
  const auto [entry, is_new] = changes_.try_emplace(thread);
  if (is_new) entry->second = FindChanges(thread);
  const auto later = std::ranges::lower_bound(entry->second, ts, {}, &Change::ts);
  return later == entry->second.begin() ? 1 : std::prev(later)->factor;
}

double Scaling::OfWorkAt(ThreadId thread, Time ts) const {
  return OfZonesAt(thread, ts) * FactorIn(threads_, thread);
}

double Scaling::Of(const GpuJob& job) const {
  return FactorIn(labels_, job.label) * FactorIn(queues_, job.queue);
}

}  // namespace stallscope
