#include <fmt/core.h>

#include "analysis/basics/event_cursor.h"
#include "analysis/basics/overview.h"
#include "analysis/path/path_steps.h"
#include "base/text.h"
#include "demo.h"
#include "linux_facts.h"
#include "support/libtracecmd.h"

namespace stallscope::testing {
namespace {

Facts GpuFacts(const Trace& trace) {
  Facts queues;
  for (const Overview::Queue& queue : MakeOverview(trace).queues) {
    const std::string own = fmt::format(" FROM gpu_jobs WHERE queue = '{}'", queue.row->name);
    Facts& facts = queues[queue.row->name] = QueryFacts(
        trace,
        "SELECT json_object('jobs', count(*), 'submitted', count(submit_ts), 'run', count(queue_ts), "
        "'run_and_done', count(end_ts - queue_ts), "
        "'all_three', count(end_ts - queue_ts - submit_ts), 'sum_execution_ns', coalesce(sum(end_ts - "
        "start_ts), 0), "
        "'sum_hardware_queue_wait_ns', coalesce(sum(start_ts - queue_ts), 0), 'sum_software_queue_wait_ns', "
        "coalesce(sum(queue_ts - submit_ts) FILTER (WHERE end_ts), 0), 'run_stamped_before_submit', count(*) "
        "FILTER (WHERE queue_ts < submit_ts))" +
            own);
    facts["busy_ns"] = queue.busy;
    facts["execution_by_submitting_tid"] =
        QueryFacts(trace,
                   "SELECT json_group_array(json_object('tid', tid, 'jobs', jobs, 'execution_ns', time)) "
                   "FROM (SELECT tid, count(*) jobs, sum(end_ts - start_ts) time" +
                       own + " AND tid AND start_ts GROUP BY tid ORDER BY time DESC)");
  }
  Facts longest = QueryFacts(
      trace,
      "SELECT json_object('context', context, 'seqno', sequence, 'queue', queue, 'tid', tid, 'submit_ns', "
      "submit_ts, 'run_ns', queue_ts, "
      "'start_ns', start_ts, 'done_ns', end_ts) FROM gpu_jobs ORDER BY end_ts - start_ts DESC LIMIT 1");
  longest["context"] = std::stoi(longest["context"].get<std::string>(), nullptr, 16);
  return {{"queues", queues},
          {"longest_job", longest},
          {"scheduled_fence_seen_at_context_minus_1",
           QueryFacts(trace,
                      "SELECT count(*) FROM gpu_jobs WHERE (context, sequence) IN (SELECT printf('0x%x', "
                      "(fields ->> 'context') + 1), fields ->> 'seqno' "
                      "FROM events WHERE name = 'dma_fence_signaled')")}};
}

Facts VblankFacts(const Trace& trace) {
  Facts facts;
  for (const Overview::Screen& screen : MakeOverview(trace).displays) {
    Facts& own = facts[std::to_string(screen.row->number)] =
        QueryFacts(trace, fmt::format("SELECT json_object('first_seq', min(fields ->> 'seq'), 'last_seq', "
                                      "max(fields ->> 'seq')) FROM events "
                                      "WHERE name = 'drm_vblank_event' AND fields ->> 'crtc' = {}",
                                      screen.row->number));
    own.update({{"count", screen.row->vsyncs.size()}, {"median_gap_ns", screen.period}});
  }
  return facts;
}

class TraceDatFacts : public ::testing::TestWithParam<const char*> {};

TEST_P(TraceDatFacts, AreAllReproduced) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = SharedPath("traces/tracedat") / GetParam();
  const TracePtr opened = Open({path});
  const Trace& trace = *opened;
  const Facts expected = FactsOf(path);
  // trace_printk's messages are marks too, but the facts count only trace_marker's.
  const Facts plain_markers = QueryFacts(
      trace, "SELECT count(*) FROM marks WHERE ts IN (SELECT ts FROM events WHERE name = 'print')");
  Facts ours{{"file", GetParam()},
             {"cpu_count", trace.scheduling.cpus.size()},
             {"total_events", trace.info.events},
             {"events_by_name", QueryMap(trace, "SELECT name k, count(*) v FROM events GROUP BY 1")},
             {"events_per_cpu", QueryMap(trace, "SELECT cpu k, count(*) v FROM events GROUP BY 1")},
             {"first_ts_ns", trace.info.range.start},
             {"last_ts_ns", trace.info.range.end},
             {"sched_switch", trace.scheduling.SwitchCount()},
             {"scheduling", SchedulingFacts(trace)}};
  ours["markers"] = {{"total", ours["events_by_name"]["print"]}, {"by_kind", {{"other", plain_markers}}}};
  for (const Cpu& cpu : trace.scheduling.cpus)
    ours["first_ts_ns_per_cpu"][std::to_string(cpu.index)] = cpu.covered.start;
  if (expected.contains("long_bytes"))
    ours.update(
        {{"long_bytes", trace.info.pointer_size}, {"pages_flagged_lost_events", trace.info.lost_events}});
  if (expected.contains("gpu"))
    ours.update({{"gpu", GpuFacts(trace)}, {"vblank_per_crtc", VblankFacts(trace)}});
  ExpectFacts(expected, ours, "");
  EXPECT_EQ(ProblemsOf(trace), "");
}

INSTANTIATE_TEST_SUITE_P(Public, TraceDatFacts,
                         ::testing::Values("amdgpu-steamvr-sched.dat", "amdgpu-steamvr-sched-v7-zstd.dat",
                                           "arm64-rtapp-bprint.dat"));

// Time, CPU, thread and name of each event; and the text of each message, which libtraceevent formats itself.
void ExpectSameEventsAsLibtracecmd(const std::string& path) {
  std::multiset<std::string> theirs;
  ASSERT_TRUE(VisitWithLibtracecmd(path.c_str(), [&](tep_handle* formats, tep_record* record) {
    const std::string name = tep_find_event_by_record(formats, record)->name;
    std::string line =
        fmt::format("{} {} {} {}", record->ts, record->cpu, tep_data_pid(formats, record), name);
    if (name == "bprint") {
      trace_seq text;
      trace_seq_init(&text);
      tep_print_event(formats, &text, record, "%s", TEP_PRINT_INFO);
      line += Trim(SplitOnce({text.buffer, text.len}, ' ').second);
      trace_seq_destroy(&text);
    }
    theirs.insert(line);
  }));
  const TracePtr trace = Open({path});
  std::multiset<std::string> ours;
  EventCursor cursor(*trace, kAllTime);
  while (const Event* event = cursor.Next()) {
    const std::string message =
        event->type->name == "bprint" ? DecodeEvent(*trace, *event).back().Text() : "";
    ours.insert(
        fmt::format("{} {} {} {}{}", event->ts, event->cpu, event->tid, event->type->name, Trim(message)));
  }
  ASSERT_EQ(ours.size(), theirs.size());
  const auto [our_line, their_line] = std::ranges::mismatch(ours, theirs);
  EXPECT_TRUE(our_line == ours.end()) << *our_line << " is not " << *their_line;
}

TEST(Libtracecmd, ReadsTheSameEventsFromPublicTraces) {
  SKIP_WITHOUT_SHARED_FILES();
  for (const char* name : {"traces/tracedat/arm64-rtapp-bprint.dat",
                           "traces/tracedat/amdgpu-steamvr-sched-v7-zstd.dat", "lab/traces/serial-1.dat"}) {
    SCOPED_TRACE(name);
    ExpectSameEventsAsLibtracecmd(SharedPath(name));
  }
}

// This is what makes the builder a fair witness for layouts that no public trace has.
TEST(Libtracecmd, ReadsTheSameEventsFromEachFormThatTheBuilderWrites) {
  const ScratchFolder scratch;
  const std::vector<builders::TraceDatOptions> forms{{},
                                                     {.big_endian = true},
                                                     {.long_size = 4},
                                                     {.big_endian = true, .long_size = 4},
                                                     {.version = 7},
                                                     {.version = 7, .compression = "zstd"}};
  for (const builders::TraceDatOptions& form : forms) {
    SCOPED_TRACE(&form - forms.data());
    ExpectSameEventsAsLibtracecmd(scratch.Write("demo.dat", demo::MakeDemo().ToTraceDat(form)));
  }
}

// The lab's kernel really ran these, with the culprit planted.
TEST(LabTraces, ThePathOfEachLateFrameChargesThePlantedCulprit) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::map<std::string, PathState> states{{"cpu", PathState::kRunning},
                                                {"sleep", PathState::kSleep},
                                                {"contention", PathState::kContention},
                                                {"inversion", PathState::kContention},
                                                {"gpu", PathState::kGpu},
                                                {"gpu_rival", PathState::kGpuQueue}};
  const TracePtr trace = Open({SharedPath("lab/traces/serial-1.dat")});
  const Facts truth = Facts::parse(ReadFile(SharedPath("lab/traces/serial-1.truth.json")));
  for (const Facts& planted : truth["planted"]) {
    SCOPED_TRACE(planted.dump());
    const CriticalPath path = PathOfZone(*trace, "frame", planted["frame"].get<size_t>());
    EXPECT_EQ(path.target.range, (TimeRange{planted["begin_ns"], planted["end_ns"]}));
    EXPECT_THAT(Outline(*trace, path), ::testing::Each(::testing::Not(::testing::StartsWith("unknown"))));
    std::vector<PathTotal> totals = AddUp(*trace, path.segments);
    std::erase_if(totals, [](const PathTotal& total) { return total.longest.state == PathState::kVsync; });
    const PathSegment& largest = totals.front().longest;
    EXPECT_EQ(largest.state, states.at(planted["kind"]));
    EXPECT_EQ(trace->TidOf(largest.thread), planted["culprit_tid"]);
    EXPECT_EQ(trace->PidOf(largest.thread), planted["culprit_pid"]);
    EXPECT_EQ(largest.inverted_waiter != kNone<ThreadId>, planted["kind"] == "inversion");
  }
}

}  // namespace
}  // namespace stallscope::testing
