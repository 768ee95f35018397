#include "analysis/event_cursor.h"

#include <tuple>

namespace stallscope {

EventCursor::EventCursor(const Trace& trace, TimeRange range)
    : trace_(trace), range_(range.ClippedTo(trace.info.part)) {
  for (size_t source = 0; source < trace.event_sources.size(); ++source) {
    const std::vector<TimeRange>& times = trace.event_sources[source]->block_times();
    for (uint32_t number = 0; number < times.size(); ++number) {
      if (times[number].Overlaps(range_))
        unopened_.push_back({times[number].start, number, static_cast<uint16_t>(source)});
    }
  }
  std::ranges::sort(unopened_, std::greater(), &Block::start);
}

bool EventCursor::ComesLater(const Remaining& a, const Remaining& b) {
  const auto order = [](const Event& event) { return std::tie(event.ts, event.source, event.block); };
  return order(a.back()) > order(b.back());
}

void EventCursor::Open(const Block& block) {
  Remaining events = trace_.event_sources[block.source]->ListBlock(block.number);
  std::erase_if(events, [&](const Event& event) { return !range_.Contains(event.ts); });
  if (events.empty()) return;
  for (Event& event : events) event.source = block.source;
  if (!std::ranges::is_sorted(events, {}, &Event::ts)) std::ranges::stable_sort(events, {}, &Event::ts);
  std::ranges::reverse(events);
  open_.push_back(std::move(events));
  std::ranges::push_heap(open_, ComesLater);
}

const Event* EventCursor::Next() {
  for (; !unopened_.empty() && (open_.empty() || unopened_.back().start <= open_.front().back().ts);
       unopened_.pop_back()) {
    Open(unopened_.back());
  }
  if (open_.empty()) return nullptr;
  std::ranges::pop_heap(open_, ComesLater);
  current_ = open_.back().back();
  open_.back().pop_back();
  if (open_.back().empty()) {
    open_.pop_back();
  } else {
    std::ranges::push_heap(open_, ComesLater);
  }
  if (current_.pid == kUnknownId && current_.tid != kUnknownId) {
    current_.pid = trace_.PidOf(trace_.FindThread(current_.tid, current_.ts).value_or(kNone<ThreadId>));
  }
  return &current_;
}

}  // namespace stallscope
