// Expected names come from binutils.
#include <fmt/format.h>

#include "base/text.h"
#include "debug_files/search.h"
#include "symbols/demangle.h"

namespace stallscope::symbols {
namespace {

using namespace stallscope::testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Source = ModuleReport::Source;

TEST(Demangle, KnowsItaniumNames) { EXPECT_EQ(Demangle("_ZN4game4DrawEi"), "game::Draw(int)"); }

class ElfSearch : public Search {
 protected:
  ElfSearch() {
    id = Match({"readelf", "--notes", library}, "Build ID: (\\w+)").at(1);
    const std::vector<std::string> code =
        Match({"readelf", "-lW", library}, "LOAD +(\\w+) (\\w+) \\w+ \\w+ (\\w+) R E");
    const uint64_t offset = Number(code.at(1));
    const uint64_t lead = offset % 4096;
    shift = Number(code.at(2)) - offset;
    trace.images = {{.base = 0x7000000,
                     .size = (lead + Number(code.at(3)) + 4095) / 4096 * 4096,
                     .path = trace.strings.Intern("/opt/libgame.so"),
                     .debug_id = trace.strings.Intern(id),
                     .file_offset = offset - lead}};
    const std::vector<std::string> physics = Match({"nm", "-S", library}, "(\\w+) (\\w+) T \\w+Physics");
    for (uint64_t i = 0; i < Number(physics.at(2)); ++i) offsets.push_back(Number(physics.at(1)) + i - shift);
  }

  static uint64_t Number(const std::string& hex) { return std::stoull(hex, nullptr, 16); }
  static std::vector<std::string> Match(const std::vector<std::string>& command, const char* pattern) {
    const std::string out = RunProgram(command).out;
    std::smatch match;
    std::regex_search(out, match, std::regex(pattern));
    return {match.begin(), match.end()};
  }
  std::string Copy(const char* option) const {
    EXPECT_EQ(RunProgram({"objcopy", option, library, scratch.PathOf("copy")}).status, 0);
    return ReadFile(scratch.PathOf("copy"));
  }
  void ExpectFramesOfAddr2line() const {
    std::vector<std::string> command{"addr2line", "-Cfips", "-e", library};
    std::string ours;
    for (const uint64_t offset : offsets) {
      command.push_back(fmt::format("{:#x}", offset + shift));
      const SourceFrames frames = FramesAt(trace, {&trace.images.front(), offset});
      for (size_t i = frames.size(); i-- > 0;)
        ours += fmt::format("{}{} at {}:{}\n", i + 1 == frames.size() ? "" : " (inlined by) ",
                            frames[i].function, BaseName(frames[i].file), frames[i].line);
    }
    const std::string theirs =
        std::regex_replace(RunProgram(command).out, std::regex(" \\(discriminator \\d+\\)"), "");
    EXPECT_EQ(ours, std::regex_replace(theirs, std::regex(":\\?"), ":0"));  // Clang gives some code no line.
    EXPECT_THAT(ours, HasSubstr("game::Body::Touch(int) at game.cpp:9\n (inlined by) game::Collide("));
  }

  const std::string library = BuiltPath("src/symbols/libsymbols_game.so");
  const std::string physics_name = "libgame.so!game::Physics(game::Body&, int)";
  std::string id;
  uint64_t shift = 0;  // From offsets to addresses.
};

TEST_F(ElfSearch, GivesLinesAndInlinedCallsFromTheFileOrItsDebugFile) {
  Put("whole/libgame.so", ReadFile(library));
  Put("packed/libgame.so", Copy("--compress-debug-sections"));
  Put("split/libgame.so.debug", Copy("--only-keep-debug"));
  Put("by-id/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug", Copy("--only-keep-debug"));
  Put("stripped/libgame.so", Copy("--strip-all"));
  for (const char* path : {"$whole", "$packed", "$split", "$stripped;$by-id"}) {
    EXPECT_EQ(Run(path).source, Source::kDwarf) << path;
    ExpectFramesOfAddr2line();
  }
  EXPECT_EQ(Run("$stripped").source, Source::kElf);
  EXPECT_EQ(FirstName(), physics_name);
}

TEST_F(ElfSearch, WithPartOfTheCodeMappedADebugFileNeedsItsExecutable) {
  trace.images.front().size -= 16;
  Put("split/libgame.so.debug", Copy("--only-keep-debug"));
  Put("stripped/libgame.so", Copy("--strip-all"));
  EXPECT_THAT(Run("$split").status, HasSubstr("the executable is needed too"));
  EXPECT_EQ(Run("$split;$stripped").source, Source::kDwarf);
  ExpectFramesOfAddr2line();
}

TEST_F(ElfSearch, AnotherBuildACutFileAndTheRecordedPathAreNotUsed) {
  Put("cut/libgame.so", ReadFile(library).substr(0, 40));
  EXPECT_EQ(Run("$cut").named, 0);
  trace.images.front().path = trace.strings.Intern(Put("whole/libgame.so", ReadFile(library)));
  EXPECT_EQ(Run("").named, 0);
  trace.images.front().debug_id = trace.strings.Intern("c0ffee");
  EXPECT_THAT(Run("$whole").status, HasSubstr("another build, " + id));
  EXPECT_THAT(FirstName(), HasSubstr("libgame.so+0x"));
}

TEST_F(ElfSearch, DebuginfodIsAskedOnlyOnRequest) {
  SetVariable("DEBUGINFOD_URLS", server.url() + "/");
  server.Serve("/buildid/" + id + "/debuginfo", Copy("--only-keep-debug"));
  Put("stripped/libgame.so", Copy("--strip-all"));
  EXPECT_EQ(Run("$stripped").source, Source::kElf);
  EXPECT_THAT(server.TakeRequests(), IsEmpty());
  EXPECT_EQ(Run("", true).status, server.url() + "/buildid/" + id + "/debuginfo");
  ExpectFramesOfAddr2line();
  EXPECT_THAT(FilesIn("home"), ElementsAre("stallscope/symbols/" + id + "/debuginfo"));
  EXPECT_EQ(Run("").source, Source::kDwarf);
  EXPECT_EQ(server.TakeRequests().size(), 1);
}

TEST_F(ElfSearch, WhatDwzMovedToASharedFileIsFoundByItsBuildId) {
  const std::string one = Put("path/libgame.so", ReadFile(library));
  const std::string shared = Put("shared/common.debug", "");
  ASSERT_EQ(RunProgram({"dwz", "-m", shared, one, Put("twin.so", ReadFile(library))}).status, 0);
  EXPECT_THAT(Run("$path").status, HasSubstr(".gnu_debugaltlink"));
  EXPECT_EQ(FirstName(), physics_name);
  EXPECT_EQ(Run("$path;$shared").source, Source::kDwarf);
  ExpectFramesOfAddr2line();
}

}  // namespace
}  // namespace stallscope::symbols
