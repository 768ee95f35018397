#include "analysis/basics/event_cursor.h"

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

void EventCursor::Open(const Block& block) {
  std::vector<Event> events = trace_.event_sources[block.source]->ListBlock(block.number);
  std::erase_if(events, [&](const Event& event) { return !range_.Contains(event.ts); });
  if (events.empty()) return;
  for (Event& event : events) event.source = block.source;
  if (!std::ranges::is_sorted(events, {}, &Event::ts)) std::ranges::stable_sort(events, {}, &Event::ts);
  std::ranges::reverse(events);
  open_.push_back({events.back().ts, uint64_t{block.source} << 32 | block.number, std::move(events)});
  std::ranges::push_heap(open_, std::greater());
}

// Half the work of pop_heap and push_heap, and next to none while one CPU logs a burst.
void EventCursor::SinkFirst() {
  for (size_t at = 0, child = 1; child < open_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < open_.size() && open_[child] > open_[child + 1]) ++child;
    if (open_[child] > open_[at]) return;
    std::swap(open_[at], open_[child]);
  }
}

int32_t EventCursor::PidOf(const Event& event) {
  const auto look_up = [&] {
    return trace_.PidOf(trace_.FindThread(event.tid, event.ts).value_or(kNone<ThreadId>));
  };
  const uint32_t number = tids_.Intern(0, event.tid);
  if (number == pids_.size())
    pids_.push_back(trace_.threads_by_tid.count(event.tid) > 1 ? std::nullopt : std::optional(look_up()));
  const std::optional<int32_t>& known = pids_[number];
  return known ? *known : look_up();
}

const Event* EventCursor::Next() {
  for (; !unopened_.empty() && (open_.empty() || unopened_.back().start <= open_.front().ts);
       unopened_.pop_back())
    Open(unopened_.back());
  if (open_.empty()) return nullptr;
  OpenBlock& first = open_.front();
  current_ = first.events.back();
  first.events.pop_back();
  if (first.events.empty()) {
    std::ranges::pop_heap(open_, std::greater());
    open_.pop_back();
  } else {
    first.ts = first.events.back().ts;
    SinkFirst();
  }
  if (current_.pid == kUnknownId && current_.tid != kUnknownId) current_.pid = PidOf(current_);
  return &current_;
}

}  // namespace stallscope
