#pragma once

#include "builders/scenario.h"

namespace stallscope::bench {

// Each CPU is passed from thread to thread: the holder wakes one and gives way to it, so half the events
// are switches and half are wake-ups. With more than two threads for each CPU they migrate at random.
// The first thread marks a zone "frame" about every 16 ms, whose path runs through all those hand-overs.
builders::Scenario MakeWorkload(uint32_t cpus, uint32_t threads, uint64_t events);

}  // namespace stallscope::bench
