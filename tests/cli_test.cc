// Runs the real program. The names here are promises to users' scripts.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "demo.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Cli : public ::testing::Test {
 protected:
  static ProgramRun Run(std::vector<std::string> words) {
    words.insert(words.begin(), BuiltPath("stallscope"));
    return RunProgram(words);
  }
  static json RunJson(std::vector<std::string> words) {
    words.emplace_back("--json");
    const ProgramRun run = Run(words);
    EXPECT_EQ(run.status, 0) << run.err;
    return json::parse(run.out);
  }

  ScratchFolder scratch;
  builders::Scenario scenario = demo::MakeDemo();
  std::string etl = scratch.Write("an odd 'name' é.dat", scenario.ToEtl({}));
};

TEST_F(Cli, InfoHasThePromisedKeys) {
  builders::EtlWriter writer({.cpus = 3, .pointer_size = 4});
  writer.Kernel({kMs}, builders::EtlWriter::kPerfInfo, 5, 36, 2, std::string(24, '\0'));
  writer.events_lost = 5;
  writer.buffers_lost = 2;
  const json info = RunJson({"info", scratch.Write("small", writer.Finish())});
  const json expected{{"format", "etl"},   {"events", 2},          {"cpus", 3},         {"start_ns", 0},
                      {"end_ns", kMs},     {"os_build", "19045"},  {"pointer_size", 4}, {"lost_events", 5},
                      {"lost_buffers", 2}, {"context_switches", 1}};
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(info.at(key), value) << key;
  EXPECT_EQ(info["problems"][0]["kind"], "lost_events");
  EXPECT_EQ(info["problems"][0]["count"], 5);
  EXPECT_EQ(info["missing"][0]["what"], "wake-ups");
  EXPECT_THAT(info["missing"][0]["fix"].get<std::string>(), HasSubstr("DISPATCHER"));
}

TEST_F(Cli, CriticalPathHasThePromisedKeysAndSaysItInWords) {
  const json path = RunJson({"critical-path", etl, "--zone", "MainLoop"});
  EXPECT_EQ(path["start_ns"], demo::kStallStart);
  EXPECT_EQ(path["end_ns"], demo::kStallStart + demo::kStallLength);
  const json& contention =
      *std::find_if(path["segments"].begin(), path["segments"].end(),
                    [](const json& segment) { return segment["state"] == "contention"; });
  const json expected{{"start_ns", demo::kStallStart + demo::kWorkersReadied + demo::kLatency},
                      {"pid", demo::kGame},
                      {"tid", demo::kWorkerH1},
                      {"thread", "WorkerH1"},
                      {"zone", "TaskWrapper"},
                      {"delayed_tid", demo::kWorker},
                      {"cpu", demo::kSharedCpu}};
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(contention.at(key), value) << key;
  EXPECT_EQ(RunJson({"critical-path", etl, "--zone", "MainLoop", "--nth", "1"})["start_ns"],
            demo::kPeriod + kMs);
  EXPECT_EQ(RunJson({"critical-path", etl, "--tid", "4204", "--from", "0.2009992s", "--to",
                     "225999.2us"})["segments"],
            path["segments"]);
  EXPECT_THAT(Run({"critical-path", etl, "--zone", "MainLoop"}).out,
              AllOf(HasSubstr("it woke Loader"), HasSubstr("shared CPU 4"), HasSubstr("What to try")));
  EXPECT_THAT(path["advice"][0].get<std::string>(), HasSubstr("separate cores would help"));
}

TEST_F(Cli, EventsFilterByNameThreadTimeAndField) {
  const json events = RunJson({"events", etl, "--name", "readythread", "--tid", "4208", "--from", "200ms",
                               "--to", "210ms", "--where", "TThreadId=0x1078"})["events"];
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0]["ts"], demo::kStallStart + demo::kWorkersReadied);
  EXPECT_EQ(events[0]["fields"]["TThreadId"], demo::kWorker);
  EXPECT_EQ(RunJson({"events", etl, "--name", "none"})["events"], json::array());
}

TEST_F(Cli, SqlHasThePromisedColumnsInThreeFormats) {
  for (const char* columns :
       {"ts, cpu, pid, tid, provider, name FROM events", "pid, name FROM processes",
        "thread_id, tid, pid, name FROM threads",
        "ts, dur, cpu, pid, tid, thread_id, priority, partial, broken FROM sched",
        "ts, dur, pid, tid, name, depth, partial FROM zones",
        "queue, pid, tid, submit_ts, queue_ts, start_ts, end_ts, inferred FROM gpu_jobs",
        "ts, display FROM vsyncs", "ts, display FROM flips", "ts, cpu, pid, tid, stack_id FROM samples",
        "ts, name, value FROM counters"}) {
    EXPECT_EQ(Run({"sql", etl, std::string("SELECT ") + columns}).status, 0) << columns;
  }
  const std::string query = "SELECT name, max(dur) AS longest, NULL AS n FROM zones WHERE name = 'MainLoop'";
  EXPECT_EQ(Run({"sql", etl, query}).out, "name       longest     n\nMainLoop  25000000  NULL\n");
  EXPECT_EQ(Run({"sql", etl, query, "--format", "csv"}).out, "name,longest,n\nMainLoop,25000000,\n");
  EXPECT_EQ(RunJson({"sql", etl, query}),
            json::parse(R"([{"name": "MainLoop", "longest": 25000000, "n": null}])"));
  EXPECT_EQ(Run({"sql", etl, "ATTACH '" + scratch.PathOf("new.db") + "' AS other"}).status, 1);
}

TEST_F(Cli, SqlGivesTheSameRowsWhenItSkipsByTime) {
  const TracePtr trace = Open({etl});
  for (const std::string table : {"events", "sched", "wakeups", "vsyncs"}) {
    for (const std::string test : {"@ = 1000000", "@ > 1000000 AND @ <= 50999800", "@ < 999999.5 OR @ >= 3e8",
                                   "@ IN (0, 1000000)", "@ > NULL"}) {
      const auto count = [&](const char* key) {
        std::string filter;
        for (const char c : test) filter += c == '@' ? key : std::string(1, c);
        return Query(*trace, fmt::format("SELECT count(*), total(ts) FROM {} WHERE {}", table, filter));
      };
      EXPECT_EQ(count("ts"), count("ts + 0")) << table << " " << test;
    }
  }
}

TEST_F(Cli, SqlGivesTheSameRowsWhenItSkipsByThread) {
  const TracePtr trace = Open({etl});
  for (const char* table : {"sched", "wakeups", "zones"}) {
    for (const char* key : {"tid", "thread_id"}) {
      const auto joined = [&](const char* defeat_index) {
        return Query(*trace, fmt::format("SELECT threads.tid, count(ts), total(ts) FROM threads LEFT JOIN "
                                         "{0} ON {0}.{1}{2} = threads.{1} GROUP BY 1",
                                         table, key, defeat_index));
      };
      EXPECT_EQ(joined(""), joined(" + 0")) << table << " " << key;
    }
  }
}

TEST_F(Cli, ATracesTextStaysText) {
  scenario.threads[demo::kLoader].name = "=1+1,\"<a>\x1b[2J";
  const std::string file = scratch.Write("odd.etl", scenario.ToEtl({}));
  const std::string query = "SELECT name FROM threads WHERE tid = 4208";
  EXPECT_EQ(Run({"sql", file, query, "--format", "csv"}).out, "name\n\"'=1+1,\"\"<a>\x1b[2J\"\n");
  for (const ProgramRun& run : {Run({"sql", file, query}), Run({"events", file}),
                                Run({"critical-path", file, "--zone", "MainLoop"})}) {
    EXPECT_THAT(run.out, AllOf(HasSubstr("<a>\\x1b[2J"), Not(HasSubstr("\x1b"))));
  }
  ASSERT_EQ(Run({"render", file, "-o", scratch.PathOf("odd.svg"), "--zone", "MainLoop", "--size", "1200x800"})
                .status,
            0);
  pugi::xml_document svg;
  ASSERT_TRUE(svg.load_file(scratch.PathOf("odd.svg").c_str()));
  EXPECT_EQ(svg.child("svg").attribute("height").as_int(), 800);
  EXPECT_TRUE(svg.select_node("//text[contains(., '<a>')]"));
}

TEST_F(Cli, LostEventsShowInEveryReport) {
  scenario.Add(50 * kMs, 0, builders::steps::Lose{41});
  const std::string file = scratch.Write("lossy.dat", scenario.ToTraceDat({}));
  const std::vector<std::vector<std::string>> commands{{"info", file},
                                                       {"events", file},
                                                       {"sql", file, "SELECT 1"},
                                                       {"critical-path", file, "--zone", "MainLoop"},
                                                       {"render", file, "-o", scratch.PathOf("a.svg")}};
  for (const std::vector<std::string>& command : commands) {
    const ProgramRun run = Run(command);
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.out + run.err, HasSubstr("41 lost events; the first gap is on CPU 0")) << command[0];
  }
  EXPECT_THAT(ReadFile(scratch.PathOf("a.svg")), HasSubstr("Lost events: 41"));
}

TEST_F(Cli, RendersAPngWithoutADisplay) {
  SKIP_WITHOUT("the viewer", STALLSCOPE_HAS_VIEWER != 0);
  EXPECT_EQ(RunJson({"render", etl, "-o", scratch.PathOf("a.png"), "--size", "640x480"})["width"], 640);
  const std::string png = ReadFile(scratch.PathOf("a.png"));
  EXPECT_THAT(png, StartsWith("\x89PNG"));
  EXPECT_EQ(png.substr(16, 8), builders::ByteWriter(true).U32(640).U32(480).bytes);
}

TEST_F(Cli, TellsFailureFromWrongUsage) {
  using Case = std::tuple<std::vector<std::string>, int, const char*>;
  const Case cases[] = {{{"info", scratch.PathOf("absent")}, 1, "absent: No such file"},
                        {{"info", scratch.Write("empty", "")}, 1, "empty: the file is empty"},
                        {{"info", scratch.PathOf("")}, 1, "a folder"},
                        {{"critical-path", etl, "--zone", "mainloop"}, 1, "the most time are: MainLoop"},
                        {{"critical-path", etl, "--zone", "LoadAssets", "--nth", "1"}, 1, "there is 1 zone"},
                        {{"critical-path", etl, "--tid", "1"}, 1, "no thread 1"},
                        {{"sql", etl, "SELECT * FROM slices"}, 1, "the tables are events"},
                        {{"render", etl, "-o", scratch.PathOf("no/a.svg")}, 1, "cannot write"},
                        {{"info"}, 2, "FILE is required"},
                        {{"inof"}, 2, "neither a command nor a file"},
                        {{"critical-path", etl}, 2, "give --zone"},
                        {{"events", etl, "--from", "5"}, 2, "give a unit"},
                        {{"events", etl, "--from", "2s", "--to", "1s"}, 2, "later than"},
                        {{"render", etl, "-o", "a.svg", "--size", "big"}, 2, "1600x900"}};
  for (const auto& [words, status, message] : cases) {
    const ProgramRun run = Run(words);
    EXPECT_EQ(run.status, status) << message;
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_EQ(run.out, "");
  }
}

TEST_F(Cli, EachCommandHasHelpWithAnExampleAndAVersion) {
  for (const std::string command : {"info", "events", "sql", "critical-path", "render", "view"}) {
    EXPECT_THAT(Run({command, "--help"}).out, HasSubstr("Example:\n  stallscope " + command));
    EXPECT_THAT(Run({command, "--version"}).out, StartsWith("stallscope "));
  }
}

}  // namespace
}  // namespace stallscope::testing
