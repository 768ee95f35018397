// A trace's raw events in time order, merged from its files' blocks as they are needed. Events of one
// time keep their order in the file. It holds about one block for each CPU.
#pragma once

#include <vector>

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
  using Remaining = std::vector<Event>;  // Latest first.

  static bool ComesLater(const Remaining& a, const Remaining& b);
  void Open(const Block& block);

  const Trace& trace_;
  TimeRange range_;
  std::vector<Block> unopened_;  // Latest first.
  std::vector<Remaining> open_;  // A heap.
  Event current_;
};

inline Fields DecodeEvent(const Trace& trace, const Event& event) {
  return trace.event_sources[event.source]->Decode(event);
}

}  // namespace stallscope
