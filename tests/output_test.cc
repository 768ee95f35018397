// What -o may replace, and who can read what it writes.
#include <nlohmann/json.hpp>

#include "demo.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

class Output : public ::testing::Test {
 protected:
  using Words = std::vector<std::string>;
  struct Writer {
    std::string name;
    Words words;
  };

  void SetUp() override {
    if (STALLSCOPE_HAS_VIEWER != 0) writers.push_back({"a.png", {"render", "--size", "320x240"}});
  }

  ProgramRun Write(const Writer& writer, const Words& more = {}, Words words = {}) const {
    words.insert(words.end(),
                 {BuiltPath("stallscope"), writer.words.front(), trace, "-o", scratch.PathOf(writer.name)});
    words.insert(words.end(), writer.words.begin() + 1, writer.words.end());
    words.insert(words.end(), more.begin(), more.end());
    return RunProgram(words);
  }

  void ExpectToSpare(const Writer& writer, const std::string& content) const {
    const std::string path = scratch.Write(writer.name, content);
    const ProgramRun run = Write(writer);
    EXPECT_EQ(run.status, 1) << writer.name << " over " << content.substr(0, 20);
    EXPECT_THAT(run.err, ::testing::HasSubstr("--force"));
    EXPECT_TRUE(ReadFile(path) == content) << writer.name;
  }

  ScratchFolder scratch;
  std::string trace = scratch.Write("demo.etl", demo::MakeDemo().ToEtl({}));
  std::vector<Writer> writers{{"a.pftrace", {"export"}}, {"a.json", {"export"}},  {"a.db", {"export"}},
                              {"a.folded", {"export"}},  {"a.html", {"explain"}}, {"a.svg", {"render"}}};
};

TEST_F(Output, ReplacesOnlyAnEmptyFileOrItsOwnKind) {
  std::string other_kind = ReadFile(trace);
  for (const Writer& writer : writers) {
    ExpectToSpare(writer, other_kind);
    EXPECT_EQ(Write(writer, {"--force"}).status, 0) << writer.name;
    EXPECT_EQ(Write(writer).status, 0) << writer.name;
    other_kind = ReadFile(scratch.PathOf(writer.name));
    scratch.Write(writer.name, "");
    EXPECT_EQ(Write(writer).status, 0) << writer.name;
  }
}

TEST_F(Output, SparesAnotherToolsFileOfTheSameFormat) {
  const std::string others[] = {"\n\x04\x40\x01\x50\x01",
                                R"({"displayTimeUnit":"ns","traceEvents":[{"ph":"i","ts":1,"name":"a"}]})",
                                std::string("SQLite format 3").append(4081, '\0'),
                                "main;draw 12\n",
                                "<!DOCTYPE html>\n<title>Mine</title>",
                                R"(<svg xmlns="http://www.w3.org/2000/svg"/>)",
                                "\x89PNG\r\n\x1a\n"};
  for (size_t i = 0; i < writers.size(); ++i) ExpectToSpare(writers[i], others[i]);
}

TEST_F(Output, JsonEscapesWhatATerminalWouldObey) {
  builders::Scenario scenario = demo::MakeDemo();
  scenario.threads[demo::kLoader].name = "é\xc2\x9b[2J\x7f";
  const std::string file = scratch.Write("odd.dat", scenario.ToTraceDat({}));
  const std::string events = RunProgram({BuiltPath("stallscope"), "events", file, "--json"}).out;
  EXPECT_NE(events.find("é\\u009b[2J\\u007f"), std::string::npos);
  EXPECT_EQ(events.find("\xc2\x9b"), std::string::npos);
  EXPECT_TRUE(nlohmann::json::accept(events));
}

#ifndef _WIN32
TEST_F(Output, NeverReplacesItsStandardInput) {
  ASSERT_EQ(Write({"a.json", {"export"}}).status, 0);
  const std::string path = scratch.PathOf("a.json");
  const ProgramRun run =
      RunProgram({"sh", "-c", R"("$0" export - --force -o "$1" <"$1")", BuiltPath("stallscope"), path});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, ::testing::HasSubstr("would overwrite the trace"));
}

TEST_F(Output, IsNoMoreReadableThanTheTrace) {
  namespace fs = std::filesystem;
  // Each replaces the file of the mode before.
  for (const fs::perms mode : {fs::perms{0644}, fs::perms{0640}, fs::perms{0600}}) {
    fs::permissions(trace, mode);
    for (const Writer& writer : writers) {
      ASSERT_EQ(Write(writer, {}, {"sh", "-c", R"(umask 022; exec "$@")", "sh"}).status, 0);
      EXPECT_EQ(fs::status(scratch.PathOf(writer.name)).permissions(), mode) << writer.name;
    }
  }
}
#endif

}  // namespace
}  // namespace stallscope::testing
