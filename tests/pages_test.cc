// From the traces of Chrome and Node to what `explain` says of them.
#include <fmt/format.h>

#include <sstream>

#include "builders/browser_page.h"
#include "builders/perfetto_writer.h"
#include "export/export.h"
#include "report/explanation_text.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using builders::BrowserPage;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

struct Explained {
  explicit Explained(const std::string& file)
      : trace(Import(file)), all(Explain(*trace, *FindFrames(*trace, {}))) {}

  // "20 late, high latency, at the main thread", with the number of its refresh.
  std::vector<std::string> Fates() const {
    std::vector<std::string> fates;
    for (const Frame& frame : all.frames.all) {
      if (frame.is_late() && all.frames.streams[frame.stream].unit == Unit::kFrame)
        fates.push_back(fmt::format("{} {}: {}",
                                    (frame.range.start - BrowserPage::kStart) / BrowserPage::kPeriod,
                                    frame.is_dropped() ? "dropped" : "late", trace->strings[frame.reason]));
    }
    return fates;
  }
  // "frame 6 cpu CrRendererMain sortRows".
  std::multiset<std::string> Findings() const {
    std::multiset<std::string> findings;
    for (const Finding& finding : all.findings) {
      const Cause& cause = all.CauseOf(finding);
      findings.insert(
          fmt::format("{} {} {} {} {}", NounOf(cause.unit), finding.late.size(),
                      cause.detail == CauseDetail::kNone ? NameOf(cause.kind) : NameOf(cause.detail),
                      trace->ThreadName(cause.thread),
                      cause.function().empty() ? trace->ZoneName(cause.longest.zone) : cause.function()));
    }
    return findings;
  }
  std::string Text() const {
    std::string text = VerdictOf(*trace, all);
    for (const Finding& finding : all.findings)
      text += "\n" + TextOf(*trace, all, finding).Whole() + TextOf(*trace, all, finding).advice;
    return text;
  }

  TracePtr trace;
  Explanation all;
};

class Pages : public ::testing::TestWithParam<bool> {
 protected:
  static std::string FileOf(const BrowserPage& page) {
    return GetParam() ? page.ToPerfetto() : page.ToJson();
  }
};

INSTANTIATE_TEST_SUITE_P(Chrome, Pages, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "perfetto" : "json"; });

TEST_P(Pages, HaveOneFrameForEachRefreshWithAnUpdate) {
  for (const bool is_older : {false, true}) {
    BrowserPage page = builders::SamplePage();
    page.is_before_2025 = is_older;
    const Explained explained(FileOf(page));
    EXPECT_EQ(ProblemsOf(*explained.trace), "");
    const FrameStream& stream = explained.all.frames.streams.at(0);
    EXPECT_EQ(stream.name, "Renderer (shop.example/cart)");
    EXPECT_EQ(stream.frames.size(), 50U);
    EXPECT_EQ(stream.period, BrowserPage::kPeriod);
    EXPECT_EQ(explained.all.streams[0].typical, 2 * kMs);
    EXPECT_THAT(explained.Fates(),
                ElementsAre("20 late: high latency, at the main thread",
                            "21 dropped: dropped, at the main thread", HasSubstr("22 dropped"),
                            HasSubstr("23 dropped"), HasSubstr("24 dropped"), HasSubstr("25 dropped")));
  }
}

TEST_P(Pages, NameTheFunctionThatHeldThemUp) {
  const Explained explained(FileOf(builders::SamplePage()));
  EXPECT_THAT(explained.Findings(),
              ElementsAre("frame 6 cpu CrRendererMain sortRows", "task 1 cpu CrRendererMain sortRows"));
  EXPECT_THAT(explained.Text(), HasSubstr("88.00 ms in `sortRows` (app.js:50) under `tick`"));
  EXPECT_THAT(explained.Text(), HasSubstr("Its main thread ran one long task, of 88.00 ms."));
  EXPECT_EQ(Query(*explained.trace,
                  "SELECT count(*), min(ts) FROM samples WHERE stack = 'app.js!tick;app.js!sortRows'"),
            fmt::format("176,{}", BrowserPage::RefreshAt(20) + 250 * kUs));
}

TEST_P(Pages, AreLateWhereTheCompositorDrewWithoutAnAnimationsUpdate) {
  BrowserPage page;
  page.AddSmoothFrames(0, 10);
  page.AddHitch(10, 2, "layOut", BrowserPage::kPartial);
  page.AddSmoothFrames(13, 20);
  const Explained explained(FileOf(page));
  EXPECT_THAT(explained.Fates(), ElementsAre("11 late: partially presented, at the main thread",
                                             "12 late: partially presented, at the main thread"));
  EXPECT_THAT(explained.Findings(), ElementsAre("frame 2 cpu CrRendererMain layOut"));
}

TEST_P(Pages, BlameTheThreadOfTheStageThatWasSlow) {
  BrowserPage page;
  page.AddSmoothFrames(0, 10);
  const Time start = BrowserPage::RefreshAt(10);
  page.tasks.push_back({{start + 2 * kMs, start + 82 * kMs}, "", "RasterTask", 1, BrowserPage::kRaster});
  page.tasks.push_back({{start + 10 * kMs, start + 55 * kMs}, "bystander"});
  page.reporters.push_back(
      {10,
       BrowserPage::kPresented,
       85 * kMs,
       false,
       {{"SendBeginMainFrameToCommit", {0, 2 * kMs}}, {"EndCommitToActivation", {2 * kMs, 82 * kMs}}}});
  const Explained explained(FileOf(page));
  EXPECT_THAT(explained.Fates(), ElementsAre("10 late: high latency, in rasterization"));
  EXPECT_THAT(explained.Findings(), ElementsAre("frame 1 cpu ThreadPoolForegroundWorker RasterTask"));
}

TEST_P(Pages, ThatDrawNothingStillHaveTheirLongTasks) {
  BrowserPage page;
  for (const int length : {3, 50, 51, 8, 120}) {
    const Time start = BrowserPage::RefreshAt(10 * static_cast<int>(page.tasks.size()));
    page.tasks.push_back({{start, start + length * kMs}, "buildIndex"});
  }
  const Explained explained(FileOf(page));
  EXPECT_THAT(explained.Findings(), ElementsAre("task 2 cpu CrRendererMain buildIndex"));
  EXPECT_THAT(explained.Text(), HasSubstr("held up by 2 tasks of over 50.00 ms, the longest of 120.0 ms."));
  page.is_sampled = false;
  const Explained unsampled(FileOf(page));
  EXPECT_THAT(unsampled.Findings(), ElementsAre("task 2 cpu CrRendererMain FunctionCall"));
  EXPECT_THAT(unsampled.Text(), HasSubstr("disabled-by-default-v8.cpu_profiler"));
}

TEST_P(Pages, AreNotSaidToHaveRunWhileTheirCpuClockStood) {
  BrowserPage page;
  page.tasks.push_back(
      {{BrowserPage::kStart, BrowserPage::kStart + 90 * kMs}, "loadSync", "FunctionCall", 0.05});
  const Explained explained(FileOf(page));
  EXPECT_THAT(explained.Findings(), ElementsAre("task 1 off_core CrRendererMain loadSync"));
  EXPECT_THAT(explained.Text(), Not(HasSubstr("CrRendererMain ran")));
}

TEST_P(Pages, OfTheBrowserItselfAreNotInFront) {
  BrowserPage page = builders::SamplePage();
  EXPECT_TRUE(Explained(FileOf(page)).all.frames.streams.at(0).is_in_front);
  page.url = "chrome://omnibox-popup.top-chrome/";
  EXPECT_FALSE(Explained(FileOf(page)).all.frames.streams.at(0).is_in_front);
}

TEST_P(Pages, KeepTheirFindingsInAnExport) {
  const Explained before(builders::SamplePage().ToJson());
  std::ostringstream out;
  (GetParam() ? exporting::WritePerfetto : exporting::WriteChromeJson)({before.trace}, out);
  const Explained after(out.str());
  EXPECT_EQ(after.Fates(), before.Fates());
  EXPECT_EQ(after.Findings(), before.Findings());
  EXPECT_EQ(VerdictOf(*after.trace, after.all), VerdictOf(*before.trace, before.all));
}

std::string OnThread(const std::string& name, const std::vector<std::string>& events) {
  std::string file =
      fmt::format(R"([{{"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{{"name":"{}"}}}})", name);
  for (const std::string& event : events) file += fmt::format(R"(,{{"pid":1,"tid":1,{}}})", event);
  return file + "]";
}

TEST(Tasks, AreNeitherTheRunLoopAroundThemNorADialogThatRunsOthers) {
  const Explained explained(OnThread(
      "CrRendererMain", {R"("ph":"B","name":"RunLoop::Run","ts":0)",
                         R"("ph":"X","name":"ThreadController active","ts":1000,"dur":900000)",
                         R"("ph":"X","name":"ThreadControllerImpl::RunTask","ts":2000,"dur":60000)",
                         R"("ph":"X","name":"RunTask","ts":2001,"dur":59000)",
                         R"("ph":"X","name":"ThreadControllerImpl::RunTask","ts":100000,"dur":700000)",
                         R"("ph":"X","name":"ThreadControllerImpl::RunTask","ts":110000,"dur":10)"}));
  ASSERT_EQ(explained.all.frames.all.size(), 1U);
  EXPECT_EQ(explained.all.frames.all[0].range, (TimeRange{2 * kMs, 62 * kMs}));
}

TEST(Tasks, AreNotBlamedOnAZoneThatIsAroundEveryTask) {
  const auto text_with = [](const char* inner) {
    return Explained(OnThread("CrRendererMain",
                              {R"("ph":"X","name":"RunTask","ts":2000,"dur":90000)",
                               fmt::format(R"("ph":"X","name":"{}","ts":2001,"dur":89000)", inner)}))
        .Text();
  };
  for (const char* bare : {"BlinkTaskScope", "TaskGraphRunner::RunTask", "ThreadControllerImpl::DoWork"})
    EXPECT_THAT(text_with(bare), HasSubstr("That zone is around every task")) << bare;
  EXPECT_THAT(text_with("Layout"), Not(HasSubstr("around every task")));
}

TEST(Tasks, ThatNeverEndAreAHangWhileTheirProcessLives) {
  const std::string start = OnThread("CrRendererMain", {R"("ph":"B","name":"RunTask","ts":0)"});
  const auto with_sign_of = [&](int pid) {
    return Explained(
        start.substr(0, start.size() - 1) +
        fmt::format(R"(,{{"ph":"X","pid":{},"tid":2,"name":"RunTask","ts":4000000,"dur":0}}])", pid));
  };
  EXPECT_THAT(with_sign_of(1).Text(), HasSubstr("hung: its last task had not ended after 4.000 s"));
  EXPECT_THAT(with_sign_of(2).all.late_frames, ::testing::IsEmpty());
}

TEST(OlderChrome, HoldsEachMainFrameAgainstTheRefresh) {
  std::vector<std::string> events;
  int refresh = 0;
  for (const int length : {1, 1, 12, 1, 1, 20, 1, 1}) {
    events.push_back(fmt::format(R"("ph":"X","name":"ThreadProxy::BeginMainFrame","ts":{},"dur":{})",
                                 16'000 * refresh, 1000 * length));
    refresh += 1 + length / 16;
  }
  EXPECT_THAT(Explained(OnThread("CrRendererMain", events)).Findings(),
              ElementsAre("frame 1 in_zone CrRendererMain ThreadProxy::BeginMainFrame"));
}

TEST(Node, HasItsCallbacksAsTasksAndGuessesAtNoState) {
  const auto edge = [](char phase, int ts) {
    return fmt::format(
        R"("ph":"{}","cat":"node,node.async_hooks","name":"FSREQCALLBACK_CALLBACK","id":"0x2","ts":{})",
        phase, ts);
  };
  const Explained explained(
      OnThread("JavaScriptMainThread", {edge('b', 0), edge('e', 900), edge('b', 5000), edge('e', 95000)}));
  EXPECT_THAT(explained.Findings(),
              ElementsAre("task 1 in_zone JavaScriptMainThread FSREQCALLBACK_CALLBACK"));
  EXPECT_THAT(explained.Text(),
              HasSubstr("spent 90.00 ms in FSREQCALLBACK_CALLBACK; the trace does not say"));
}

TEST(Node, HasTheTasksThatItsCpuProfileShows) {
  std::vector<int> samples;
  // Idle, a task with one sample that failed and some of the collector's, idle, and a short task.
  for (const auto& [node, count] :
       {std::pair(2, 5), {6, 40}, {3, 1}, {6, 30}, {7, 9}, {2, 5}, {6, 20}, {2, 1}})
    samples.insert(samples.end(), count, node);
  const auto node = [](int id, const char* function, const char* url, const char* children) {
    return fmt::format(
        R"({{"id":{},"callFrame":{{"functionName":"{}","scriptId":"0","url":"{}","lineNumber":{}}},"children":[{}]}})",
        id, function, url, *url == 0 ? -1 : 6, children);
  };
  const std::vector<std::string> nodes{node(1, "(root)", "", "2,3,4,7"),
                                       node(2, "(idle)", "", ""),
                                       node(3, "(program)", "", ""),
                                       node(4, "processTimers", "node:internal/timers", "5"),
                                       node(5, "", "file:///srv/main.js", "6"),
                                       node(6, "hashSync", "file:///srv/node_modules/hash/index.js", ""),
                                       node(7, "(garbage collector)", "", "")};
  const Explained explained(fmt::format(
      R"({{"nodes":[{}],"startTime":1000000,"endTime":1200000,"samples":[{}],"timeDeltas":[{}]}})",
      fmt::join(nodes, ","), fmt::join(samples, ","),
      fmt::join(std::vector<int>(samples.size(), 1000), ",")));
  ASSERT_EQ(explained.all.frames.all.size(), 1U);
  EXPECT_EQ(explained.all.frames.all[0].range, (TimeRange{1006 * kMs, 1086 * kMs}));
  EXPECT_THAT(explained.Text(), HasSubstr("in `hashSync`, called from `(anonymous)` (main.js:7)"));
}

TEST(Profiles, CountWhatTheyCannotPlace) {
  const auto chunk = [](int id, const char* samples, const char* deltas) {
    return fmt::format(
        R"("ph":"P","name":"ProfileChunk","id":{},"ts":9,"args":{{"data":{{"timeDeltas":[{}],"cpuProfile":{{"samples":[{}],
        "nodes":[{{"id":1,"parent":1,"callFrame":{{"functionName":"loop"}}}}]}}}}}})",
        id, deltas, samples);
  };
  const TracePtr trace = Import(
      OnThread("Main", {chunk(1, "1,8,1", "5,-2"), chunk(2, "1,1", "1,1"),
                        R"("ph":"P","name":"Profile","id":1,"ts":1,"args":{"data":{"startTime":1}})"}));
  EXPECT_EQ(Query(*trace, "SELECT ts, stack_id IS NULL FROM samples"), "4000,1 | 6000,0");
  EXPECT_EQ(ProblemsOf(*trace), "undefined_stacks:1 unread_samples:2 bad_fields:1");
}

TEST(TrackEvents, OfAKindThatIsNotReadAreCountedAndLegacyFlowsAreRead) {
  using namespace builders::packets;
  const auto legacy = [](Time ts, uint64_t track, char phase) {
    return TrackEvent(ts, track, 0, "thing",
                      builders::Proto().Sub(6, builders::Proto().Int(2, phase).Int(6, 7)));
  };
  const TracePtr trace =
      Import(FileOf({ThreadTrack(1, 1, 1, "a"), ThreadTrack(2, 1, 2, "b"), legacy(1, 1, 'O'),
                     TrackEvent(2, 1, 99, "future"), legacy(3, 1, 's'), legacy(4, 2, 'f')}));
  EXPECT_EQ(ProblemsOf(*trace), "unread_events:2");
  EXPECT_EQ(Query(*trace, "SELECT ts, end_ts, from_tid, to_tid FROM flows"), "3,4,1,2");
}

}  // namespace
}  // namespace stallscope::testing
