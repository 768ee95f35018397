// Compares what we read of a public trace with the figures that other readers gave, in its .facts.json.
#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "support/traces.h"

namespace stallscope::testing {

using Facts = nlohmann::json;

// Every figure in `expected` must be in `ours`, so a fact that no test works out is a failure.
inline void ExpectFacts(const Facts& expected, const Facts& ours, const std::string& where,
                        double tolerance = 1e-6) {
  // These say where the figures came from.
  static const std::set<std::string> notes{"about",
                                           "oracle",
                                           "definition",
                                           "note",
                                           "payload_bytes_agree_with_dissect",
                                           "cswitch_and_sample_payload_bytes_agree_with_dissect"};
  if (expected.is_object() && expected.contains("two_independent_sources"))
    return ExpectFacts(expected["value"], ours, where);
  if (expected.is_number_float()) {
    EXPECT_NEAR(ours.is_number() ? ours.get<double>() : -1, expected.get<double>(), tolerance) << where;
  } else if (expected.is_structured() && ours.type() == expected.type()) {
    size_t compared = 0;
    for (const auto& [key, value] : expected.items()) {
      if (notes.contains(key)) continue;
      const Facts::json_pointer place = Facts::json_pointer() / key;
      ExpectFacts(value, ours.contains(place) ? ours[place] : Facts("not worked out"),
                  where + place.to_string(), key == "hz" || key == "running_ms" ? 1e-3 : 1e-6);
      ++compared;
    }
    EXPECT_EQ(ours.size(), compared) << where << " has figures that the facts lack: " << ours;
  } else {
    EXPECT_EQ(ours, expected) << where;
  }
}

inline Duration UnionOf(std::vector<TimeRange> ranges) {
  std::ranges::sort(ranges, {}, &TimeRange::start);
  Duration total = 0;
  Time reached = kNoTime;
  for (const TimeRange range : ranges) {
    total += std::max<Duration>(0, range.end - std::max(range.start, reached));
    reached = std::max(reached, range.end);
  }
  return total;
}

inline Facts FactsOf(const std::string& trace_path) {
  return Facts::parse(ReadFile(trace_path + ".facts.json"));
}

// The JSON that a query of one cell builds.
inline Facts QueryFacts(const Trace& trace, const std::string& sql) {
  return Facts::parse(Query(trace, sql));
}

// From a query with the columns `k` and `v`.
inline Facts QueryMap(const Trace& trace, const std::string& sql) {
  return QueryFacts(trace, "SELECT json_group_object(CAST(k AS TEXT), v) FROM (" + sql + ")");
}

}  // namespace stallscope::testing
