#include <fmt/core.h>

#include "analysis/basics/overview.h"
#include "base/text.h"
#include "formats/ftrace/document.h"
#include "formats/perf/records.h"
#include "linux_facts.h"

namespace stallscope::testing {
namespace {

Facts MarkerFacts(const Trace& trace) {
  const std::string texts =
      "(SELECT fields ->> 'buf' text FROM events WHERE name IN ('tracing_mark_write', '0'))";
  Facts facts =
      QueryFacts(trace,
                 "SELECT json_object('closed_slices', sum(NOT partial), 'end_without_begin', "
                 "sum(name = '(begin not recorded)'), 'left_open', sum(partial AND name != '(begin not "
                 "recorded)')) FROM zones");
  facts["total"] = QueryFacts(trace, "SELECT count(*) FROM " + texts);
  facts["by_kind"] =
      QueryMap(trace,
               "SELECT iif(text = 'E' OR substr(text, 2, 1) = '|', substr(text, 1, 1), 'other') k, "
               "count(*) v FROM " +
                   texts + " GROUP BY 1");
  facts["longest_total"] = QueryFacts(
      trace,
      "SELECT json_group_array(json_object('name', name, 'count', n, 'total_ns', time)) FROM (SELECT name, "
      "count(*) n, sum(dur) time FROM zones WHERE NOT partial GROUP BY 1 ORDER BY time DESC LIMIT 3)");
  facts["vsync_counter_events"] =
      QueryMap(trace, "SELECT name k, count(*) v FROM counters WHERE name GLOB '*VSYNC*' GROUP BY 1");
  return facts;
}

Facts I915Facts(const Trace& trace) {
  Facts facts{{"cpu_waits", trace.gpu.fence_waits.size()}};
  Duration waited = 0;
  for (const FenceWait& wait : trace.gpu.fence_waits) waited += wait.range.length();
  facts["cpu_wait_total_ns"] = waited;
  for (const GpuQueue& queue : trace.gpu.queues) {
    const std::string requests = fmt::format(
        "(SELECT DISTINCT substr(name, 14) stage, fields ->> 'ctx' ctx, fields ->> 'seqno' seqno FROM events "
        "WHERE name GLOB 'i915_request_*' AND 'ring ' || (fields ->> 'ring') = '{}')",
        queue.name);
    Facts& own = facts["queues"][queue.name] =
        QueryFacts(trace,
                   "SELECT json_object('requests', count(DISTINCT ctx || ':' || seqno), 'contexts', "
                   "count(DISTINCT ctx)) "
                   "FROM " +
                       requests);
    own["requests_with_stage"] =
        QueryMap(trace, "SELECT stage k, count(*) v FROM " + requests + " GROUP BY 1");
    std::map<GpuPacketId, TimeRange> stays;  // A request that is preempted is several jobs.
    std::vector<TimeRange> until_retired;
    for (const GpuJob& job : trace.gpu.jobs) {
      if (&trace.gpu.queues[job.queue] != &queue) continue;
      const Time retired = trace.gpu.packets[job.packet].completed;
      if (job.queued != kNoTime && job.ended != kNoTime)
        stays.try_emplace(job.packet, kNoRange).first->second.Include({job.queued, job.ended});
      if (job.submitted != kNoTime && retired != kNoTime) until_retired.push_back({job.submitted, retired});
    }
    std::vector<TimeRange> on_hardware;
    on_hardware.reserve(stays.size());
    for (const auto& [packet, stay] : stays) on_hardware.push_back(stay);
    own.update(on_hardware.empty()
                   ? Facts{{"add_to_retire_union_ns", UnionOf(until_retired)}}
                   : Facts{{"in_and_done", on_hardware.size()}, {"busy_ns", UnionOf(on_hardware)}});
  }
  return facts;
}

// Comments aside. trace-cmd's header is among them.
int CountLinesOfNoEvent(const std::string& path) {
  const std::string content = ReadFile(path);
  const Result<ftrace::Document> document = ftrace::Open({path, AsBytes(content)});
  int count = 0;
  for (const std::string_view block : document->blocks) {
    document->VisitLines(block, [&](std::string_view text) {
      ftrace::Line line;
      if (!Trim(text).empty() && !text.starts_with('#') && !ftrace::ParseLine(text, line)) ++count;
    });
  }
  return count;
}

class FtraceTextFacts : public ::testing::TestWithParam<const char*> {};

TEST_P(FtraceTextFacts, AreAllReproduced) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::filesystem::path path = SharedPath("traces") / GetParam();
  const TracePtr opened = Open({path});
  const Trace& trace = *opened;
  Facts expected = FactsOf(path);
  expected.erase("notes");
  if (expected["cpu_count_declared"].is_null()) expected["cpu_count_declared"] = trace.scheduling.cpus.size();
  Facts ours{{"file", path.filename()},
             {"cpu_count_declared", trace.scheduling.cpus.size()},
             {"non_event_lines", CountLinesOfNoEvent(path)},
             {"total_events", trace.info.events},
             {"events_by_name", QueryMap(trace, "SELECT name k, count(*) v FROM events GROUP BY 1")},
             {"events_per_cpu", QueryMap(trace, "SELECT cpu k, count(*) v FROM events GROUP BY 1")},
             {"first_ts_ns", trace.info.range.start},
             {"last_ts_ns", trace.info.range.end},
             {"first_ts_ns_per_cpu", QueryMap(trace, "SELECT cpu k, min(ts) v FROM events GROUP BY 1")},
             {"sched_switch", trace.scheduling.SwitchCount()}};
  if (expected.contains("scheduling")) ours["scheduling"] = SchedulingFacts(trace);
  if (expected.contains("markers")) ours["markers"] = MarkerFacts(trace);
  if (expected.contains("gpu")) ours["gpu"] = I915Facts(trace);
  ExpectFacts(expected, ours, "");
  EXPECT_EQ(ProblemsOf(trace),
            path.filename() == "android-2012-launcher.html" ? "uncertain_wakers:6827" : "");
}

INSTANTIATE_TEST_SUITE_P(
    Public, FtraceTextFacts,
    ::testing::Values("ftrace-text/desktop-waking-irq.txt", "ftrace-text/i915-h264enc-stock-kernel.txt",
                      "ftrace-text/i915-h264encode-inout.txt", "systrace/android-2012-launcher.html",
                      "systrace/android-surfaceflinger.html", "systrace/atrace-compressed.ctrace"));

Facts CallChainFacts(const Trace& trace) {
  size_t total = 0;
  size_t deepest = 0;
  for (const Sample& sample : trace.samples) {
    size_t depth = 0;
    for (StackId id = sample.stack; id != kNone<StackId>; id = trace.stacks.frames()[id].caller) ++depth;
    total += depth;
    deepest = std::max(deepest, depth);
  }
  return {{"total_frames", total}, {"max_depth", deepest}};
}

class PerfFacts : public ::testing::TestWithParam<const char*> {};

TEST_P(PerfFacts, AreAllReproduced) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = SharedPath("traces/perf") / GetParam();
  const TracePtr opened = Open({path});
  const Trace& trace = *opened;
  const std::string content = ReadFile(path);
  const Result<perf::File> file = perf::Open(AsBytes(content));
  Facts expected = FactsOf(path);
  const Facts published = expected.value("published", Facts());
  for (const char* about_others : {"perf_6_1_reads_it", "perf_6_3_reads_it", "published"})
    expected.erase(about_others);
  // perf calls a tracepoint's hit a sample too. Here it is an event, since it stands for no CPU time.
  const bool has_tracepoints = expected.contains("scheduling");
  const std::string samples =
      has_tracepoints ? "(SELECT ts, fields ->> 'namespace_tid' tid FROM events WHERE provider != 'perf')"
                      : "samples";
  Facts ours = QueryFacts(trace,
                          "SELECT json_object('samples', count(*), 'first_sample_ts_ns', min(ts), "
                          "'last_sample_ts_ns', max(ts)) FROM " +
                              samples);
  ours.update({{"file", GetParam()},
               {"pipe_mode", file->is_pipe},
               {"attr_size", file->attributes.front().size},
               {"attrs", file->attributes.size()},
               {"cpu_count", trace.scheduling.cpus.size()},
               {"records", trace.info.events},
               {"records_by_type",
                QueryMap(trace,
                         "SELECT iif(provider = 'perf' AND name = upper(name), name, 'SAMPLE') k, count(*) v "
                         "FROM events GROUP BY 1")},
               {"samples_of_busiest_tids", QueryMap(trace, "SELECT tid k, count(*) v FROM " + samples +
                                                               " GROUP BY 1 ORDER BY 2 DESC LIMIT 3")},
               {"sched_switch", trace.scheduling.SwitchCount()}});
  if (has_tracepoints) {
    ours["scheduling"] = SchedulingFacts(trace);
    // The facts have a thread's name at its last switch-in, which may be before an exec.
    for (Facts& busy : ours["scheduling"]["busiest_threads"]) {
      const Time last = QueryFacts(trace, "SELECT max(ts) FROM sched WHERE tid = " + busy["tid"].dump());
      busy["name"] = trace.ThreadName(*trace.FindThread(busy["tid"], last), last);
    }
  }
  if (!published.is_null()) {
    EXPECT_EQ(ours["samples"], published["samples"]);
  }
  if (expected.contains("call_chains")) ours["call_chains"] = CallChainFacts(trace);
  ExpectFacts(expected, ours, "");
  EXPECT_EQ(ProblemsOf(trace), "");
}

INSTANTIATE_TEST_SUITE_P(Public, PerfFacts,
                         ::testing::Values("callgraph-3.8.perf.data", "ctx-switch-4.14.perf.data",
                                           "sched-switch.perf.data"));

}  // namespace
}  // namespace stallscope::testing
