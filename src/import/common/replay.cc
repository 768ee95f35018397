#include "import/common/replay.h"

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

struct ReplayBatch {
  Column<Replayed> rows;
  std::vector<uint8_t> restored;  // The records that were copied.
};

class BatchMerger {
 public:
  explicit BatchMerger(const std::deque<CpuScan>& scans) : scans_(scans) {}

  void Merge(const TimeCut& from, const TimeCut& to, ReplayBatch& batch) {
    times_.clear();
    for (size_t cpu = 0; cpu < scans_.size(); ++cpu) {
      const Time* const own = scans_[cpu].set_aside.ts.begin();
      times_.insert(times_.end(), own + from[cpu], own + to[cpu]);
    }
    const std::span<const uint32_t> order = sorter_.OrderOf(times_);
    places_.resize(order.size());
    for (uint32_t place = 0; place < order.size(); ++place) places_[order[place]] = place;
    batch.rows.resize(order.size());
    batch.restored.clear();
    copied_.clear();
    const uint32_t* place = places_.begin();
    for (size_t cpu = 0; cpu < scans_.size(); ++cpu) {
      const CpuScan& scan = scans_[cpu];
      for (size_t row = from[cpu]; row < to[cpu]; ++row) {
        Replayed& replayed = batch.rows[*place++];
        replayed.ts = scan.set_aside.ts[row];
        replayed.kept = scan.set_aside.rows[row];
        replayed.cpu = static_cast<CpuIndex>(cpu);
        if (scan.set_aside.rows[row].form != SetAside::kCopied) continue;
        scan.copies.Restore(replayed.kept.As<Bytes>(), batch.restored);
        copied_.emplace_back(&replayed.kept, batch.restored.size());
      }
    }
    size_t start = 0;
    for (const auto& [kept, end] : copied_) {
      const Bytes record = Bytes(batch.restored).subspan(start, end - start);
      kept->content = std::bit_cast<decltype(kept->content)>(record);
      start = end;
    }
  }

 private:
  const std::deque<CpuScan>& scans_;
  TimeSorter sorter_;
  std::vector<Time> times_;
  Column<uint32_t> places_;
  std::vector<std::pair<SetAside*, size_t>> copied_;  // With where each one's record ends.
};

void HandOver(const Column<Replayed>& rows, const ReplayHandler& handle) {
  for (size_t row = 0; row < rows.size(); ++row) {
    if (const SetAside& soon = rows[std::min(row + 24, rows.size() - 1)].kept;
        soon.form != SetAside::kBrief) {
      const auto bytes = soon.As<Bytes>();
      for (size_t at = 0; at < std::min<size_t>(bytes.size(), 192); at += 64) Prefetch(&bytes[at]);
      Prefetch(&bytes.back());
    }
    handle(rows[row].ts, rows[row].cpu, rows[row].kept);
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
  TimeLists lists;
  size_t total = 0;
  for (const CpuScan& scan : scans) total += lists.emplace_back(scan.set_aside.ts).size();
  const std::vector<TimeCut> cuts = CutByTime(lists, std::min<size_t>(total / 16, 1 << 17));
  const double step = 1 / static_cast<double>(cuts.size() - 1);
  BatchMerger merger(scans);
  std::array<ReplayBatch, 2> batches;
  merger.Merge(cuts[0], cuts[1], batches[1]);
  for (size_t cut = 1; cut < cuts.size(); ++cut) {
    const double done = static_cast<double>(cut - 1) * step;
    if (!report(done)) break;
    const auto prepare_rooms = [&] {
      for (const Room room : rooms) PrepareRoom(room, done + 2 * step, done + 3 * step);
    };
    const auto merge_next = [&] {
      if (cut + 1 < cuts.size()) merger.Merge(cuts[cut], cuts[cut + 1], batches[(cut + 1) % 2]);
      for (size_t cpu = 0; cpu < scans.size(); ++cpu) scans[cpu].DropSetAside(cuts[cut][cpu]);
    };
    RunTogether({[&] { HandOver(batches[cut % 2].rows, handle); }, prepare_rooms, merge_next});
  }
  for (CpuScan& scan : scans) scan.DropSetAside();
}

}  // namespace stallscope
