// The scan of one stream: sends each record to the reader of its type. Inline: this is the hot loop.
#pragma once

#include "import/linux/families.h"
#include "import/linux/interrupts.h"
#include "import/linux/scheduler.h"

namespace stallscope::linux_import {

// What to do with each event type of one file.
struct Routes {
  enum class To : uint8_t { kUndescribed, kNowhere, kSwitches, kWakes, kInterrupts, kFamilies };
  struct Route {
    To to = To::kUndescribed;
    uint16_t reader = 0;
  };
  struct Wanted {
    const tracedat::EventFormat* format;
    const std::vector<Importer::Handler>* handlers;
    bool describes;
    const BriefReader* brief = nullptr;
    BriefReader::Shorten shorten;
    tracedat::FieldFormat pid;  // These two are of Stallscope's own events.
    tracedat::FieldFormat earlier_by;
  };

  Routes(const Source& source, Importer& importer);
  Route RouteOf(const tracedat::EventFormat& format, bool big_endian, Importer& importer);

  std::vector<Route> by_type;
  std::vector<SwitchReader> switches;
  std::vector<WakeReader> wakes;
  std::vector<InterruptEvent> interrupts;
  std::vector<Wanted> wanted;
};

struct StreamTotals {
  uint64_t events = 0;
  uint64_t bytes = 0;
  uint64_t wakes_without_flags = 0;
  TimeRange range = kNoRange;
};

class RecordReader {
 public:
  RecordReader(const Source& source, uint16_t file, const Routes& routes, CpuScan& scan, TimeRange part);

  void OnRecord(Time ts, const tracedat::Payload& payload, bool has_flags = true) {
    if (in_gap_) [[unlikely]] {
      scan_.cpu.gaps.push_back({last_, ts});
      in_gap_ = false;
    }
    if (ts < last_) [[unlikely]] {
      ++inversions_;
      block_range_.Include(last_);
    }
    if (ts < block_range_.start) block_range_.start = ts;
    const Time before = std::exchange(last_, ts);
    const Routes::Route route = routes_.by_type[payload.type()];
    if (!part_.Contains(ts)) [[unlikely]] {
      return OnRecordOutside(ts, payload, route);
    }
    ++totals_.events;
    authors_.OnEvent(static_cast<int32_t>(payload.Int(source_.tid_field)), before, ts);
    if (route.to == Routes::To::kSwitches) {
      interrupts_.Forget();
      return routes_.switches[route.reader].Read(ts, payload, scan_, authors_);
    }
    if (route.to == Routes::To::kInterrupts) {
      const InterruptEvent& event = routes_.interrupts[route.reader];
      return interrupts_.Read(event, ts, payload,
                              has_flags ? LevelOf(payload.flags()) : interrupts_.PresumedLevel(event));
    }
    const Level level = has_flags ? LevelOf(payload.flags()) : interrupts_.PresumedLevel();
    interrupts_.Pass(ts, level);
    if (route.to == Routes::To::kWakes) {
      if (!has_flags) ++totals_.wakes_without_flags;
      return routes_.wakes[route.reader].Read(ts, payload, level, scan_);
    }
    if (route.to == Routes::To::kFamilies) return KeepForFamilies(ts, payload, route.reader);
    undescribed_ += route.to == Routes::To::kUndescribed ? 1 : 0;
  }

  void OnLoss(uint64_t count);
  void OnDamage();
  // The file ends before the stream does.
  void OnCut() { in_gap_ = true; }
  void CountInversions(uint64_t count) { inversions_ += count; }

  void BeginBlock(size_t number, size_t count) { scan_.NoteBlock(number, count); }
  // The range of the records since the last call.
  TimeRange EndBlock(uint64_t bytes);
  StreamTotals Finish();

  bool transient = false;  // The bytes of the next records will not last.

 private:
  void KeepForFamilies(Time ts, const tracedat::Payload& payload, uint16_t route);
  void OpenGap();
  void OnRecordOutside(Time ts, const tracedat::Payload& payload, Routes::Route route);

  const Source& source_;
  uint16_t file_;
  const Routes& routes_;
  CpuScan& scan_;
  TimeRange part_;
  InterruptTracker interrupts_;
  AuthorWatch authors_{scan_.seen_running};
  size_t switches_before_;
  StreamTotals totals_;
  TimeRange block_range_ = kNoRange;
  Time last_ = -kMaxTime;
  uint64_t inversions_ = 0;
  uint64_t undescribed_ = 0;
  bool in_gap_ = false;
};

}  // namespace stallscope::linux_import
