#include "import/common/replay.h"

#include <future>

#include "base/parallel.h"
#include "base/system.h"
#include "import/common/merge.h"

namespace stallscope {
namespace {

struct Replayed {
  Time ts;
  SetAside kept;
  CpuIndex cpu;
};

void HandOver(const std::vector<Replayed>& batch, const ReplayHandler& handle) {
  for (size_t row = 0; row < batch.size(); ++row) {
    if (const SetAside& soon = batch[std::min(row + 24, batch.size() - 1)].kept; soon.is_brief == 0) {
      const auto bytes = soon.As<Bytes>();
      for (size_t at = 0; at < std::min<size_t>(bytes.size(), 192); at += 64) Prefetch(&bytes[at]);
      Prefetch(&bytes.back());
    }
    handle(batch[row].ts, batch[row].cpu, batch[row].kept);
  }
}

void PrepareRoom(Room room, double from_share, double to_share) {
  const auto offset = [&](double share) {
    return static_cast<size_t>(std::min(share, 1.0) * static_cast<double>(room.bytes));
  };
  PreparePages(room.start + offset(from_share), offset(to_share) - offset(from_share));
}

}  // namespace

void ReplaySetAside(std::deque<CpuScan>& scans, const std::vector<Room>& rooms, const ReplayHandler& handle,
                    const std::function<bool(double)>& report) {
  std::vector<std::span<const Time>> times;
  std::vector<const SetAside*> rows;
  size_t total = 0;
  for (const CpuScan& scan : scans) {
    times.emplace_back(scan.set_aside.ts.begin(), scan.set_aside.size());
    rows.push_back(scan.set_aside.rows.begin());
    total += scan.set_aside.size();
  }
  const size_t batch = std::clamp<size_t>(total / 16, 256, 1 << 17);
  const double step = static_cast<double>(batch) / static_cast<double>(std::max<size_t>(total, 1));
  std::vector<Replayed> merged;
  std::vector<Replayed> handed;
  std::future<void> handing;
  double done = 0;
  bool goes_on = true;
  MergeByTime(times, [&](size_t cpu, size_t row) {
    // The processor cannot follow so many streams by itself.
    const size_t soon = std::min(row + 16, times[cpu].size() - 1);
    Prefetch(&times[cpu][soon]);
    Prefetch(&rows[cpu][soon]);
    merged.push_back({times[cpu][row], rows[cpu][row], static_cast<CpuIndex>(cpu)});
    if (merged.size() < batch) return;
    if (handing.valid()) handing.get();
    merged.swap(handed);
    merged.clear();
    goes_on = goes_on && report(done += step);
    if (!goes_on) return;
    handing = std::async(WorkerCount() > 1 ? std::launch::async : std::launch::deferred,
                         [&] { HandOver(handed, handle); });
    for (CpuScan& scan : scans) scan.DropSetAsideBefore(handed.front().ts);
    for (const Room room : rooms) PrepareRoom(room, done + 2 * step, done + 3 * step);
  });
  if (handing.valid()) handing.get();
  if (goes_on) HandOver(merged, handle);
  for (CpuScan& scan : scans) scan.DropSetAside();
}

}  // namespace stallscope
