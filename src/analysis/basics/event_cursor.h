// A trace's raw events in time order, merged from its files' blocks as they are needed. Events of one
// time keep their order in the file. It holds about one block for each CPU.
#pragma once

#include <vector>

#include "base/key_map.h"
#include "model/trace.h"

namespace stallscope {

class EventCursor {
 public:
  EventCursor(const Trace& trace, TimeRange range);

  // Null after the last. Good until the next call.
  const Event* Next();

 private:
  struct Block {
    Time start;
    uint32_t number;
    uint16_t source;
  };
  struct OpenBlock {
    Time ts;                    // Of its next event.
    uint64_t order;             // Its source and number.
    std::vector<Event> events;  // Those that remain, latest first.

    bool operator>(const OpenBlock& other) const {
      return ts != other.ts ? ts > other.ts : order > other.order;
    }
  };

  void Open(const Block& block);
  void SinkFirst();
  int32_t PidOf(const Event& event);

  const Trace& trace_;
  TimeRange range_;
  std::vector<Block> unopened_;  // Latest first.
  std::vector<OpenBlock> open_;  // A heap.
  KeyMap tids_;
  std::vector<std::optional<int32_t>> pids_;  // By tids_. Nothing for a number that was reused.
  Event current_;
};

inline Fields DecodeEvent(const Trace& trace, const Event& event) {
  return trace.event_sources[event.source]->Decode(event);
}

}  // namespace stallscope
