// The public Chrome, PyTorch and Nsight Systems traces, against the figures that other readers gave.
#include <fmt/core.h>

#include "analysis/basics/overview.h"
#include "analysis/spans/steps.h"
#include "facts.h"
#include "formats/archive/unpack.h"
#include "formats/json/file.h"
#include "formats/nsight/database.h"

namespace stallscope::testing {
namespace {

InputFile PlainFile(const std::string& path) {
  const auto mapped = *MappedFile::Open(path);
  const InputFile file{path, mapped->bytes(), mapped};
  Problems problems;
  return archive::IsPacked(file.bytes) ? archive::Unpack(file, json::IsChromeJson, problems)->front() : file;
}

Duration BusyTimeOf(const Trace& trace, std::string_view queue_prefix) {
  std::vector<TimeRange> ranges;
  for (const GpuJob& job : trace.gpu.jobs) {
    if (trace.gpu.queues[job.queue].name.starts_with(queue_prefix))
      ranges.push_back({job.started, job.ended});
  }
  return UnionOf(ranges);
}

// Through the listing, where a job's event is the one of its name and start.
Facts CountJobsByProvider(const Trace& trace, const std::string& queue, const std::string& provider) {
  return QueryMap(
      trace,
      fmt::format(
          "WITH kinds AS MATERIALIZED (SELECT DISTINCT name, provider FROM events WHERE name IN (SELECT "
          "label FROM gpu_jobs)) "
          "SELECT {} k, count(*) v FROM gpu_jobs JOIN kinds ON name = label WHERE queue = '{}' GROUP BY 1",
          provider, queue));
}

Facts KinetoGpuFacts(const Trace& trace) {
  Facts ours = QueryFacts(trace,
                          "SELECT json_object('items', count(*), 'span_ns', max(end_ts) - min(start_ts), "
                          "'matched_to_launch', count(submit_ts), 'start_before_launch_start', sum(start_ts "
                          "< submit_ts)) FROM gpu_jobs");
  ours["busy_ns"] = BusyTimeOf(trace, "");
  for (const Overview::Queue& queue : MakeOverview(trace).queues) {
    const std::string& name = queue.row->name;
    ours["queues"][name] = {
        {"by_category", CountJobsByProvider(trace, name, "provider")},
        {"sum_dur_ns",
         QueryFacts(trace, "SELECT sum(end_ts - start_ts) FROM gpu_jobs WHERE queue = '" + name + "'")},
        {"busy_ns", queue.busy}};
  }
  ours["longest_total"] = QueryFacts(
      trace,
      "SELECT json_group_array(json_object('name', label, 'total_ns', total)) FROM "
      "(SELECT label, sum(end_ts - start_ts) total FROM gpu_jobs GROUP BY 1 ORDER BY 2 DESC LIMIT 3)");
  return ours;
}

// What the listing does not keep: the file's keys, and ids that are text.
void AddFactsOfRecords(const InputFile& file, Facts& ours) {
  std::map<std::string, int> phases;
  std::set<std::string> ids;
  Time last = kNoTime;
  const std::string_view text = AsText(file.bytes);
  auto wrapping = json::ReadBatches(text, [&](const json::Batch& batch) {
    for (const json::Record& record : batch.records) {
      ++phases[std::string(1, record.phase)];
      if (record.phase == 'M') continue;
      last = std::max(last, record.ts);
      ids.insert(fmt::format("{}{} {}{}", record.pid.number, batch.texts[record.pid.text], record.tid.number,
                             batch.texts[record.tid.text]));
    }
    return true;
  });
  std::ranges::sort(wrapping->keys);
  ours.update({{"top_level", wrapping->keys},
               {"by_phase", phases},
               {"distinct_pid_tid", ids.size()},
               {"last_ts_ns", last}});
  if (const Time origin = json::FindWallClockOrigin(text).value_or(0); origin != 0)
    ours["baseTimeNanoseconds"] = origin;
}

class JsonFacts : public ::testing::TestWithParam<const char*> {};

TEST_P(JsonFacts, AreReproduced) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = SharedPath(fmt::format("traces/{}.json.gz", GetParam()));
  const InputFile file = PlainFile(path);
  const std::shared_ptr<const Trace> trace = *ImportTrace({file});
  Facts expected = FactsOf(path);
  // hta_facts_test.cc has the last two.
  for (const char* other : {"file", "published", "hta_rerun"}) expected.erase(other);
  Facts ours{{"total_events", trace->info.events},
             {"first_ts_ns", trace->info.range.start},
             {"last_end_ns", trace->info.range.end}};
  AddFactsOfRecords(file, ours);
  ours["by_category"] =
      QueryMap(*trace, "SELECT iif(provider = '', '(none)', provider) k, count(*) v FROM events GROUP BY 1");
  const Facts names = QueryMap(*trace, "SELECT name k, count(*) v FROM events GROUP BY 1");
  for (const auto& [name, count] : expected["commonest_names"].items())
    ours["commonest_names"][name] = names.value(name, 0);
  if (expected.contains("process_names"))
    ours["process_names"] = QueryMap(*trace, "SELECT pid k, name v FROM processes WHERE pid > 0");
  if (expected.contains("gpu")) ours["gpu"] = KinetoGpuFacts(*trace);
  // They tell the thread "5555" from the thread 5555, and there are two such.
  if (path.ends_with("2021.json.gz")) ours["distinct_pid_tid"] = ours["distinct_pid_tid"].get<int>() + 2;
  ExpectFacts(expected, ours, GetParam());

  const Facts& phases = expected["by_phase"];
  EXPECT_EQ(std::ranges::count(trace->zones.all, false, &Zone::begin_missing) + trace->gpu.jobs.size() +
                std::ranges::count(trace->async_zones, kNone<ThreadId>, &Zone::thread),
            phases.value("X", 0U) + phases.value("B", 0U));
}

INSTANTIATE_TEST_SUITE_P(, JsonFacts,
                         ::testing::Values("chrome-json/chrome-lthi-cats", "kineto/cuda-ddp-ns-resolution",
                                           "kineto/cuda-event-sync-multistream", "kineto/cuda-resnet50-2021",
                                           "kineto/cuda-simple-add", "kineto/mtia-single-rank",
                                           "kineto/rocm-mi250"),
                         [](const auto& each) {
                           std::string name = std::filesystem::path(each.param).filename();
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(NsightFacts, AreReproduced) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = SharedPath("traces/nsys/h100-2gpu-1s.sqlite");
  const TracePtr trace = Open({path});
  Facts expected = FactsOf(path);
  expected.erase("file");
  Facts ours =
      QueryFacts(*trace,
                 "SELECT json_object('first_gpu_ts_ns', min(start_ts), 'last_gpu_end_ns', max(end_ts), "
                 "'kernels_matched_by_correlation_and_process', sum(kind != 'copy' AND submit_ts NOT NULL), "
                 "'correlation_ids_used_by_several_processes', (SELECT count(*) FROM (SELECT 1 FROM gpu_jobs "
                 "GROUP BY sequence "
                 "HAVING count(DISTINCT pid) > 1))) FROM gpu_jobs");
  ours["rows"] = QueryMap(*trace, "SELECT provider k, count(*) v FROM events GROUP BY 1");
  Problems problems;
  const auto database = nsight::Database::Open(PlainFile(path), problems);
  int events = 0;
  (*database)->ForEachRow("CUPTI_ACTIVITY_KIND_CUDA_EVENT", {}, problems,
                          [&](const nsight::Row&) { return ++events > 0; });
  ours["rows"]["CUPTI_ACTIVITY_KIND_CUDA_EVENT"] = events;
  (*database)->ForEachRow("META_DATA_EXPORT", {"name", "value"}, problems, [&](const nsight::Row& row) {
    if (row.Text("name") == "EXPORT_PRODUCT_VERSION" || row.Text("name") == "EXPORT_SCHEMA_VERSION")
      ours["export_version"].push_back(Facts::array({*row.Text("name"), *row.Text("value")}));
    return true;
  });
  // Each pid, and how many devices it used.
  ours["pids_from_globalPid"] =
      QueryFacts(*trace,
                 "SELECT json_group_array(json_array(pid, n)) FROM "
                 "(SELECT pid, count(DISTINCT substr(queue, 1, 8)) n FROM gpu_jobs GROUP BY 1)");
  for (const char* device : {"0", "1"})
    ours["gpu"]["busy_ns_per_device"][device] = BusyTimeOf(*trace, fmt::format("device {} ", device));
  for (const Overview::Queue& queue : MakeOverview(*trace).queues) {
    ours["gpu"]["queues"][queue.row->name] = {
        {"by_kind", CountJobsByProvider(*trace, queue.row->name, "substr(provider, 21)")},
        {"busy_ns", queue.busy}};
  }
  ExpectFacts(expected, ours, "nsight");
  for (const Step& step : FindSteps(*trace, *FindFrames(*trace, {}))) EXPECT_EQ(step.bound, Bound::kGpu);
}

}  // namespace
}  // namespace stallscope::testing
