#include "import/common/clocks.h"

#include <fmt/core.h>

#include <cstdlib>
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

FileClock WithTieToItself(FileClock clock) {
  if (!clock.name.empty()) clock.ties[clock.name] = {};
  return clock;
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

Result<Duration> ClockAligner::ShiftOf(const std::string& file, const FileClock& clock, Problems& problems) {
  const FileClock own = WithTieToItself(clock);
  if (!std::exchange(has_first_, true)) {
    first_file_ = file;
    known_ = own;
    return 0;
  }
  std::optional<FileClock::Tie> best;
  std::string_view through;
  for (const auto& [name, tie] : own.ties) {
    const auto known = known_.ties.find(name);
    if (known == known_.ties.end() || (best && best->error <= tie.error + known->second.error)) continue;
    best = {Shifted(tie.ahead, -known->second.ahead), tie.error + known->second.error};
    through = name;
  }
  const bool may_be_same = own.name.empty() || known_.name.empty();
  if (!best && !may_be_same) {
    return Error{fmt::format(
        R"({}: the clocks "{}" and "{}" cannot be aligned, since nothing in it or in {} ties one to the )"
        "other; record with one clock (trace-cmd -C mono, perf record -k mono)",
        file, known_.name, own.name, first_file_)};
  }
  if (!best || (may_be_same && std::abs(best->ahead) <= best->error)) best = FileClock::Tie{};
  if (best->error > kHarmlessClockError) {
    problems.Add("mixed_clocks", fmt::format(R"({} is aligned with {} through the clock "{}", to within {})",
                                             file, first_file_, through, FormatDuration(best->error)));
  }
  for (const auto& [name, tie] : own.ties) {
    known_.ties.try_emplace(name, FileClock::Tie{Shifted(tie.ahead, -best->ahead),
                                                 std::min(tie.error + best->error, kMaxTime / 4)});
  }
  return best->ahead;
}

}  // namespace stallscope
