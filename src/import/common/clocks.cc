#include "import/common/clocks.h"

#include <fmt/core.h>

#include <cstdlib>
#include <numeric>
#include <utility>

namespace stallscope {
namespace {

// Below this, an error in joining two files changes no answer that their own jitter would not.
constexpr Duration kHarmlessClockError = 10 * kMicrosecond;

class ShiftedSource : public EventSource {
 public:
  ShiftedSource(std::unique_ptr<const EventSource> source, Duration shift)
      : source_(std::move(source)), shift_(shift), times_(source_->block_times()) {
    for (TimeRange& range : times_) range = Shifted(range, shift);
  }

  const std::vector<TimeRange>& block_times() const override { return times_; }
  std::vector<Event> ListBlock(uint32_t block) const override {
    std::vector<Event> events = source_->ListBlock(block);
    for (Event& event : events) event.ts = Shifted(event.ts, shift_);
    return events;
  }
  Fields Decode(const Event& event) const override {
    Event own = event;
    own.ts -= shift_;
    return source_->Decode(own);
  }

 private:
  std::unique_ptr<const EventSource> source_;
  Duration shift_;
  std::vector<TimeRange> times_;
};

using Tie = FileClock::Tie;

// The most exact way from one clock to the other, and the clock that it goes through.
std::optional<std::pair<Tie, std::string>> BestTie(const FileClock& from, const FileClock& to) {
  std::optional<std::pair<Tie, std::string>> best;
  for (const auto& [name, tie] : from.ties) {
    const auto known = to.ties.find(name);
    if (known == to.ties.end() || (best && best->first.error <= tie.error + known->second.error)) continue;
    best = {{Shifted(tie.ahead, -known->second.ahead), tie.error + known->second.error}, name};
  }
  return best;
}

Error CannotAlign(const ClockedFile& first, const ClockedFile& other) {
  const bool has_wall = first.clock.name.starts_with(kWallClock) || other.clock.name.starts_with(kWallClock);
  return {fmt::format(
      R"({}: the clocks "{}" and "{}" cannot be aligned, since nothing in it or in {} ties one to the other; {})",
      other.name, first.clock.name, other.clock.name, first.name,
      has_wall ? "record with stallscope record, trace-cmd record --date or perf record -k mono"
               : "record with one clock (trace-cmd record -C mono, perf record -k mono)")};
}

}  // namespace

std::unique_ptr<const EventSource> ShiftedEvents(std::unique_ptr<const EventSource> source, Duration shift) {
  return shift == 0 ? std::move(source) : std::make_unique<ShiftedSource>(std::move(source), shift);
}

void FileClock::AddReading(const std::string& clock, Time reading, Time ts, Duration error) {
  if (reading < 0 || reading >= kMaxTime || ts < 0 || ts >= kMaxTime) return;
  Tie& tie = ties.try_emplace(clock, Tie{reading - ts, error}).first->second;
  tie.error = std::max(tie.error, std::min(std::abs(reading - ts - tie.ahead), kMaxTime / 4));
}

Result<std::vector<Duration>> AlignClocks(std::vector<ClockedFile> files, Problems& problems) {
  for (ClockedFile& file : files) {
    if (!file.clock.name.empty()) file.clock.ties[file.clock.name] = {};
  }
  FileClock known = files.front().clock;
  std::vector<Duration> shifts(files.size());
  std::vector<size_t> left(files.size() - 1);
  std::iota(left.begin(), left.end(), 1);
  while (!left.empty()) {
    auto next = std::ranges::find_if(
        left, [&](size_t file) { return BestTie(files[file].clock, known).has_value(); });
    if (next == left.end()) next = left.begin();
    const ClockedFile& file = files[*next];
    const auto best = BestTie(file.clock, known);
    const bool may_be_same = file.clock.name.empty() || known.name.empty();
    if (!best && !may_be_same) return CannotAlign(files.front(), file);
    const Tie shift =
        !best || (may_be_same && std::abs(best->first.ahead) <= best->first.error) ? Tie() : best->first;
    if (best && shift.error > kHarmlessClockError) {
      problems.Add("mixed_clocks",
                   fmt::format(R"({} is aligned with {} through the clock "{}", to within {})", file.name,
                               files.front().name, best->second, FormatDuration(shift.error)));
    }
    for (const auto& [name, tie] : file.clock.ties)
      known.ties.try_emplace(
          name, Tie{Shifted(tie.ahead, -shift.ahead), std::min(tie.error + shift.error, kMaxTime / 4)});
    shifts[*next] = shift.ahead;
    left.erase(next);
  }
  return shifts;
}

}  // namespace stallscope
