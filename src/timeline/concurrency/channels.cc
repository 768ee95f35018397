#include "timeline/concurrency/channels.h"

#include <numeric>

#include "analysis/waits/thread_roles.h"
#include "base/parallel.h"

namespace stallscope::concurrency {
namespace {

using timeline::Track;

constexpr size_t kMostZoneRows = 3;

std::vector<Channel> ThreadChannels(const Activity& activity) {
  const Trace& trace = *activity.trace;
  const ThreadRoles roles(trace);
  std::vector<Channel> channels;
  for (const ThreadActivity& thread : activity.threads) {
    Channel channel{Channel::Kind::kThread, ThreadKey(trace, thread.thread), roles.LabelOf(thread.thread),
                    nullptr, &thread};
    const auto& levels = trace.zones.LevelsOf(thread.thread);
    channel.zones.resize(std::min(levels.size(), kMostZoneRows));
    for (size_t depth = 0; depth < channel.zones.size(); ++depth) {
      for (const Zone& zone : levels[depth])
        channel.zones[depth].Add(zone.range, Index(trace.zones.all.IdOf(zone)));
      channel.zones[depth].Finish();
    }
    channels.push_back(std::move(channel));
  }
  for (uint32_t index = 0; index < trace.marks.size(); ++index) {
    const Mark& mark = trace.marks[index];
    if (!activity.subject.Has(mark.thread)) continue;
    channels[&activity.Of(mark.thread) - activity.threads.data()].marks.Add({mark.ts, mark.ts}, index);
  }
  return channels;
}

}  // namespace

const Strip* Channel::strip() const {
  if (thread != nullptr) return &thread->states;
  return device != nullptr ? &device->users : nullptr;
}

float Channel::height() const {
  const size_t rows = std::max<size_t>(zones.size(), marks.empty() ? 0 : 1);
  return kStripHeight + (rows == 0 ? 0 : static_cast<float>(rows) * kMarkerHeight + 3);
}

timeline::Color Channels::ColorOf(ThreadId thread) const {
  // Neighbours differ in lightness as well as hue, and none is grey, which is for other processes.
  constexpr timeline::Color kColors[] = {0xFF0072B2, 0xFFE69F00, 0xFF009E73, 0xFFCC79A7,
                                         0xFF56B4E9, 0xFFD55E00, 0xFFD9C81E, 0xFF6F4BB8};
  const size_t rank = ranks[&activity->Of(thread) - activity->threads.data()];
  const size_t round = rank / std::size(kColors) % 3;
  return timeline::Mix(kColors[rank % std::size(kColors)], round == 1 ? 0xFFFFFFFF : 0xFF000000,
                       round == 0 ? 0 : 0.35F);
}

std::shared_ptr<const Channels> BuildChannels(std::shared_ptr<const Activity> activity) {
  auto channels = std::make_shared<Channels>();
  std::vector<Channel>& all = channels->all;
  for (const Device& engine : activity->engines)
    all.push_back({Channel::Kind::kEngine, "gpu:" + engine.name, "GPU " + engine.name, &engine});
  if (all.empty()) all.push_back({Channel::Kind::kNoEngine, "gpu", "GPU"});
  const auto add_disks = [&](bool used) {
    for (const Device& disk : activity->disks) {
      if ((disk.users.Within(kAllTime)[User::kSubject] > 0) == used)
        all.push_back({Channel::Kind::kDisk, "disk:" + disk.name, disk.name, &disk});
    }
  };
  add_disks(true);

  std::vector<Channel> threads = ThreadChannels(*activity);
  std::vector<Duration> execution;
  execution.reserve(threads.size());
  for (const Channel& thread : threads)
    execution.push_back(thread.strip()->Within(kAllTime)[State::kExecution]);
  std::vector<size_t> order(threads.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return execution[index]; });
  channels->ranks.resize(order.size());
  for (size_t rank = 0; rank < order.size(); ++rank) {
    channels->ranks[order[rank]] = rank;
    all.push_back(std::move(threads[order[rank]]));
  }
  add_disks(false);
  channels->activity = std::move(activity);
  return channels;
}

std::vector<Track> BuildCoreTracks(const Activity& activity, const std::vector<ThreadId>& threads,
                                   const KeepGoing& keep_going) {
  const Trace& trace = *activity.trace;
  std::vector<bool> is_wanted(trace.threads.size());
  for (const ThreadId thread : threads) is_wanted[Index(thread)] = true;
  std::vector<Track> tracks(activity.cores.size());
  ParallelFor(tracks.size(), [&](size_t index) {
    if (keep_going && !keep_going(static_cast<double>(index) / static_cast<double>(tracks.size()))) return;
    const Cpu& cpu = trace.scheduling.cpus[index];
    for (size_t number = 0; number < cpu.RunCount(); ++number) {
      Run run = cpu.RunAt(number);
      if (run.broken || run.thread == kNone<ThreadId> || !is_wanted[Index(run.thread)]) continue;
      for (auto gap = FirstEndingAfter(cpu.gaps, run.range.start);
           gap != cpu.gaps.end() && gap->start < run.range.end; ++gap) {
        if (gap->start > run.range.start) tracks[index].Add({run.range.start, gap->start}, Index(run.thread));
        run.range.start = gap->end;
      }
      if (!run.range.empty()) tracks[index].Add(run.range, Index(run.thread));
    }
    tracks[index].Finish();
  });
  return tracks;
}

}  // namespace stallscope::concurrency
