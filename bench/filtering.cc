#include "filtering.h"

#include <fmt/format.h>

#include <atomic>

#include "analysis/listing/event_filter.h"
#include "measure.h"
#include "query/sql.h"
#include "tables/catalog.h"

namespace stallscope::bench {
namespace {

constexpr double kTarget = 200;

// Throws unless the peer counts as many rows as we did.
double PeerMilliseconds(const Trace& trace, const std::string& query, size_t rows) {
  int64_t counted = -1;
  const SqlSink sink{[](const auto&) {}, [&](const SqlRow& row) { counted = std::get<int64_t>(row[0]); }};
  const double time = MillisecondsOf([&] {
    if (const Status ran = RunSql(trace, "SELECT count(*) FROM " + query, sink); !ran)
      throw std::runtime_error(ran.error().message);
  });
  if (counted != static_cast<int64_t>(rows))
    throw std::runtime_error(fmt::format("{} has {} rows, and we found {}", query, counted, rows));
  return time;
}

void Report(std::string_view what, double ours, double peers) {
  Row(what, ours, "ms",
      fmt::format("{:.0f} times as fast as SQLite; at most {}: {}", peers / ours, kTarget,
                  Verdict(ours <= kTarget)));
}

void MeasureListing(const std::shared_ptr<const Trace>& trace, int32_t tid) {
  std::shared_ptr<const listing::EventIndex> index;
  Row("Event Listing: indexing, once", MillisecondsOf([&] { index = listing::BuildEventIndex(trace); }),
      "ms");
  const auto switches = static_cast<uint32_t>(
      std::ranges::find(index->kinds, "sched_switch", [](const auto& kind) { return kind.type->name; }) -
      index->kinds.begin());
  listing::EventFilter filter{.kinds = {{switches}}};
  size_t rows = 0;
  const auto run = [&] { rows = listing::FilterEvents(*index, filter)->size(); };
  const auto compare = [&](const char* what, const std::string& condition) {
    const double ours = MillisecondsOf(run);
    Report(what, ours, PeerMilliseconds(*trace, "events WHERE name = 'sched_switch'" + condition, rows));
  };
  compare("filter by type", "");
  filter.tid = tid;
  compare("filter by type and thread", fmt::format(" AND tid = {}", tid));

  filter.tid.reset();
  filter.conditions = {
      {.field = "next_pid", .value = std::to_string(trace->threads[static_cast<ThreadId>(1)].tid)}};
  const auto start = std::chrono::steady_clock::now();
  std::optional<std::chrono::duration<double, std::milli>> first_rows;
  const double whole = MillisecondsOf([&] {
    listing::FilterEvents(*index, filter, {}, [&](const std::vector<uint32_t>& found) {
      if (!first_rows && !found.empty()) first_rows = std::chrono::steady_clock::now() - start;
    });
  });
  Row("first filter on a field, first rows", first_rows ? first_rows->count() : whole, "ms",
      fmt::format("at most {}: {}", kTarget, Verdict(first_rows && first_rows->count() <= kTarget)));
  Row("first filter on a field, all rows", whole, "ms",
      fmt::format("at most {}: {}", kTarget, Verdict(whole <= kTarget)));
  filter.conditions.front().value = std::to_string(tid);
  compare("later filter on that field", fmt::format(" AND fields ->> 'next_pid' = {}", tid));
}

void MeasureRegrouping(const std::shared_ptr<const Trace>& trace) {
  tables::Catalog catalog(trace);
  const tables::Preset& preset = *tables::FindPreset("cpu-precise");
  tables::Arrangement arrangement = preset.arrangement;
  std::shared_ptr<const tables::Pivot> pivot;
  const auto build = [&] {
    pivot = tables::Pivot::Build(*tables::MakeQuery(catalog.TableOf(preset), arrangement, trace->info.range));
  };
  const auto innermost_groups = [&] {
    return std::ranges::count_if(pivot->nodes(), [](const auto& node) { return node.own_rows > 0; });
  };
  Row("CPU Usage (Precise): first shown", MillisecondsOf(build), "ms");
  for (const auto& [groups, keys] :
       {std::pair(std::vector<std::string>{"cpu"}, "cpu"), {{"thread", "cpu"}, "thread_id, cpu"}}) {
    arrangement.groups = groups;
    const double ours = MillisecondsOf(build);
    const std::string query = fmt::format("(SELECT sum(dur) FROM sched WHERE tid != 0 GROUP BY {})", keys);
    Report(fmt::format("regroup by {}", fmt::join(groups, ", ")), ours,
           PeerMilliseconds(*trace, query, innermost_groups()));
  }
}

}  // namespace

void MeasureFirstRows(const std::shared_ptr<const Trace>& trace, double load_ms) {
  const TimeRange whole = trace->info.range;
  const double at_once = MillisecondsOf(
      [&] { listing::IndexFirstEvents(trace, {whole.start + whole.length() / 2, whole.end}); });
  Row("Event Listing: first rows, before the index", at_once, "ms",
      fmt::format("{:.3f} of the load; at most 0.1: {}", at_once / load_ms,
                  Verdict(at_once <= load_ms / 10)));
  std::shared_ptr<const listing::EventIndex> index;
  Row("Event Listing: indexing, once", MillisecondsOf([&] { index = listing::BuildEventIndex(trace); }),
      "ms");
  const int32_t tid = trace->threads[static_cast<ThreadId>(1)].tid;
  const std::pair<const char*, listing::EventFilter> filters[] = {
      {"filter by thread, first rows", {.tid = tid}},
      {"filter on a field, first rows",
       {.conditions = {{.field = "next_pid", .value = std::to_string(tid)}}}}};
  for (const auto& [what, filter] : filters) {
    std::atomic<bool> found = false;
    const double time = MillisecondsOf([&] {
      listing::FilterEvents(
          *index, filter, [&](double) { return !found; },
          [&](const std::vector<uint32_t>& rows) { found = found || !rows.empty(); });
    });
    Row(what, time, "ms", fmt::format("at most {}: {}", kTarget, Verdict(time <= kTarget)));
  }
}

void MeasureFiltering(const std::shared_ptr<const Trace>& trace) {
  MeasureListing(trace, trace->threads[static_cast<ThreadId>(trace->threads.size() / 2)].tid);
  MeasureRegrouping(trace);
}

}  // namespace stallscope::bench
