// Runs `explain -o`. The page is also well-formed XML, so it is read as a tree.
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <set>

#include "builders/frame_loop.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using builders::FrameLoop;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSubsetOf;
using ::testing::StartsWith;

class HtmlReport : public ::testing::Test {
 protected:
  ProgramRun Explain(const builders::Scenario& scenario, std::vector<std::string> words = {}) {
    words.insert(words.begin(), {BuiltPath("stallscope"), "explain",
                                 scratch.Write("<i>.etl", scenario.ToEtl({})), "-o", path});
    ProgramRun run = RunProgram(words);
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_TRUE(page.load_file(path.c_str()));
    return run;
  }

  std::vector<std::string> Texts(const char* query) const {
    std::vector<std::string> texts;
    for (const pugi::xpath_node& found : page.select_nodes(query))
      texts.emplace_back(found.attribute() ? found.attribute().value() : found.node().text().get());
    return texts;
  }

  ScratchFolder scratch;
  std::string path = scratch.PathOf("report.html");
  pugi::xml_document page;
};

TEST_F(HtmlReport, HasAPictureForEachFindingAndARowForEachLateFrame) {
  FrameLoop game{.extra_cpu = {{10, 20 * kMs}, {25, 40 * kMs}}, .extra_gpu = {{18, 20 * kMs}}};
  builders::Scenario scenario = game.Play();
  scenario.Add(game.shown[35] + kMs, 0, builders::steps::Lose{7});
  const nlohmann::json report = nlohmann::json::parse(Explain(scenario, {"--json"}).out);
  EXPECT_THAT(Texts("//h1[@class='late']"), ElementsAre(StartsWith("3 of ")));
  EXPECT_THAT(Texts("//p[@class='verdict']"), ElementsAre(report["verdict"].get<std::string>()));
  EXPECT_THAT(Texts("//svg[@class='chart']/a/@href"), ElementsAre("#finding-1", "#finding-2", "#finding-1"));
  EXPECT_THAT(Texts("//table[@id='ranking']//a"), ElementsAre("CPU work", "GPU work"));
  EXPECT_THAT(Texts("//header/p"), ElementsAre(HasSubstr("Windows build")));
  EXPECT_EQ(Texts("//div[@class='wide dark']/svg").size(), Texts("//div[@class='wide light']/svg").size());
  EXPECT_THAT(Texts("//section[1]/figure/figcaption"),
              ElementsAre(StartsWith("Frame 24 lasted 50"), HasSubstr("flame graph")));
  EXPECT_THAT(Texts("//section/p[@class='kind']"), ElementsAre("1. CPU work ", "2. GPU work "));
  EXPECT_THAT(Texts("//section/h3"),
              ElementsAre(StartsWith("2 frames were late"), StartsWith("1 frame was late")));
  EXPECT_THAT(Texts("//section[1]/details//li"), Contains(HasSubstr("in Update")));
  EXPECT_THAT(Texts("//section//div[@class='wide light']//text[starts-with(., 'Critical path')]"),
              ElementsAre("Critical path of frame 24", "Critical path of frame 17"));
  EXPECT_THAT(Texts("//table[@id='late-frames']/tr/td[1]"), ElementsAre("9", "17", "24"));
  EXPECT_THAT(Texts("//li"), AllOf(Contains(HasSubstr("not judged")), Contains(HasSubstr("7 lost events"))));
  const std::vector<std::string> ids = Texts("//@id");
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
}

TEST_F(HtmlReport, SaysSoOfAHealthyTraceAndOfOneWithoutFrames) {
  Explain(FrameLoop().Play());
  EXPECT_THAT(Texts("//h1[@class='healthy']"), ElementsAre(HasSubstr("None of the 39 frames")));
  EXPECT_THAT(Texts("//section"), IsEmpty());
  Explain(FrameLoop{.pictures = 1}.Play());
  EXPECT_THAT(Texts("//h1[@class='plain']"), ElementsAre(StartsWith("There are no frames")));
}

TEST_F(HtmlReport, DrawsThePathOfAStall) {
  builders::Scenario scenario(1);
  scenario.threads[104] = {100, "Main", "tool"};
  scenario.Run({0, kMs}, 0, 104);
  scenario.Run({100 * kMs, 400 * kMs}, 0, 104, "Load");
  scenario.Run({500 * kMs, 501 * kMs}, 0, 104);
  Explain(scenario);
  EXPECT_THAT(Texts("//h1"), ElementsAre(HasSubstr("was busy for 300.0 ms")));
  EXPECT_THAT(Texts("//svg[@class='chart']/a/title"),
              ElementsAre(StartsWith("The stall at 0.100 s took 300.0 ms")));
  EXPECT_THAT(Texts("//section[@id='finding-1']//svg//text"), Contains(HasSubstr("Load")));
}

TEST_F(HtmlReport, KeepsHostileNamesAsTextAndLoadsNothing) {
  FrameLoop game{.extra_cpu = {{10, 20 * kMs}},
                 .thread = "<script>&",
                 .zone = "</svg><img src=x onerror='a'>\"\x1b]]>" + std::string(200, 'w'),
                 .process = "<!--"};
  Explain(game.Play());
  std::set<std::string> tags;
  for (const pugi::xpath_node& found : page.select_nodes("//body//*")) tags.insert(found.node().name());
  EXPECT_THAT(tags,
              IsSubsetOf({"h1",      "h2",      "h3",      "p",          "b",       "a",        "span",
                          "div",     "section", "figure",  "figcaption", "table",   "tr",       "th",
                          "td",      "ul",      "li",      "svg",        "g",       "clipPath", "rect",
                          "polygon", "text",    "pattern", "path",       "details", "summary",  "ol",
                          "code",    "header",  "dl",      "dt",         "dd",      "line",     "title"}));
  EXPECT_THAT(Texts("//@src | //@href[not(starts-with(., '#'))]"), IsEmpty());
  EXPECT_THAT(Texts("//header//b"), ElementsAre("<i>.etl"));
  EXPECT_THAT(Texts("//section/p"), Contains(AllOf(HasSubstr("<script>&"), HasSubstr("'a'>\"\\x1b]]>"))));
}

TEST_F(HtmlReport, StaysSmallWithThousandsOfLateFrames) {
  Explain(FrameLoop{.pictures = 5001}.Play(), {"--budget", "1ms"});
  EXPECT_EQ(Texts("//table[@id='late-frames']/tr/td[1]").size(), 100);
  EXPECT_THAT(Texts("//p"), Contains(HasSubstr("4,900 milder late frames")));
  EXPECT_LT(std::filesystem::file_size(path), 500'000);
}

TEST_F(HtmlReport, NeverOverwritesTheTraceNorLeavesAPart) {
  const std::string bytes = FrameLoop().Play().ToEtl({});
  const std::string trace = scratch.Write("game.etl", bytes);
  std::filesystem::create_symlink(trace, path);
  for (const std::string& output : {trace, path, scratch.PathOf("absent/report.html")}) {
    const ProgramRun run = RunProgram({BuiltPath("stallscope"), "explain", trace, "-o", output});
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.out, "");
  }
  EXPECT_EQ(ReadFile(trace), bytes);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.PathOf("")), {}), 2);
}

}  // namespace
}  // namespace stallscope::testing
