// For the tests of the formats that hold the same kernel events as a trace.dat.
#pragma once

#include <random>

#include "exercise.h"
#include "support/traces.h"

namespace stallscope::testing {

// Everything that the Linux families fill, to compare with the same events' trace.dat. Vsyncs are only
// counted, since the driver's own times need a file that names its clock.
inline void ExpectSameKernelTables(const Trace& ours, const Trace& expected) {
  for (const char* sql :
       {"SELECT ts, dur, cpu, tid, priority, partial, broken FROM sched",
        "SELECT ts, dur, tid, name, depth, partial FROM zones", "SELECT * FROM interrupts",
        "SELECT display, count(*) FROM vsyncs GROUP BY 1", "SELECT ts, display FROM flips",
        "SELECT queue, tid, submit_ts, queue_ts, start_ts, end_ts, inferred FROM gpu_jobs"}) {
    EXPECT_TRUE(Query(ours, sql) == Query(expected, sql)) << sql;
  }
  EXPECT_EQ(ours.disk_requests.size(), expected.disk_requests.size());
  EXPECT_EQ(ours.gpu.dependencies.size(), expected.gpu.dependencies.size());
  EXPECT_EQ(ours.info.lost_events, expected.info.lost_events);
  ASSERT_EQ(ours.zones.all.size(), expected.zones.all.size());
  const std::string frames =
      Query(expected, "SELECT count(*) FROM zones WHERE name = 'frame' AND NOT partial");
  ASSERT_NE(frames, "0");
  for (size_t nth = 0; nth < std::min<size_t>(std::stoul(frames), 40); ++nth) {
    ASSERT_EQ(Outline(ours, PathOfZone(ours, "frame", nth)),
              Outline(expected, PathOfZone(expected, "frame", nth)))
        << "frame " << nth;
  }
}

// Loads each seed with changed bytes, and gives the share that still loaded.
inline double ShareThatSurvivesDamage(const std::vector<std::string>& seeds) {
  constexpr int kTrials = 120;
  std::mt19937 random(1);
  double loaded = 0;
  for (const std::string& seed : seeds) {
    EXPECT_TRUE(fuzz::Exercise(AsBytes(seed)));
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<uint8_t> damaged(seed.begin(), seed.end());
      for (int i = 0; i < 4; ++i)
        damaged[random() % seed.size()] = i % 2 == 0 ? random() : seed[random() % seed.size()];
      loaded += fuzz::Exercise(damaged) ? 1 : 0;
    }
  }
  return loaded / kTrials / static_cast<double>(seeds.size());
}

}  // namespace stallscope::testing
