// The way back to the raw records. Nothing is kept for each event: a source knows only its blocks and
// their times, and lists or decodes a block when asked. Every call may come from any thread.
#pragma once

#include <string>
#include <vector>

#include "base/field.h"
#include "base/time.h"
#include "model/ids.h"

namespace stallscope {

struct EventType {
  std::string provider;  // Its name, or its GUID if the name is not known.
  std::string name;
  std::string guid;  // Empty outside ETL.
  uint32_t id = 0;   // The event id; the opcode for kernel and classic ETL records.
};

struct Event {
  Time ts = 0;
  const EventType* type = nullptr;  // Lives as long as its source.
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  uint32_t block = 0;
  uint32_t offset = 0;
  uint32_t size = 0;
  CpuIndex cpu = 0;
  uint16_t source = 0;  // Into Trace::event_sources.
};

class EventSource {
 public:
  virtual ~EventSource() = default;

  // For each block, a range that holds all its events.
  virtual const std::vector<TimeRange>& block_times() const = 0;
  // In file order. Fills everything but `source`; ids that the record lacks stay unknown.
  virtual std::vector<Event> ListBlock(uint32_t block) const = 0;
  // Bytes that no layout describes come last, as the field "data", in hexadecimal.
  virtual Fields Decode(const Event& event) const = 0;
};

}  // namespace stallscope
