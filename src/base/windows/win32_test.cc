#include "base/replace_file.h"
#include "base/system.h"
#include "support/traces.h"

// Last, because of their macros.
#include "base/windows/win32.h"

// After windows.h, which it needs.
#include <sddl.h>
#include <shellapi.h>

namespace stallscope::testing {
namespace {

using ::testing::ElementsAre;

TEST(Win32, SplitsACommandLineIntoTheWordsThatWereJoined) {
  const std::vector<std::string> words{R"(C:\Program Files\a.exe)",
                                       "",
                                       "a b",
                                       R"(say "é")",
                                       R"(C:\my folder\)",
                                       R"(a\\"b)",
                                       R"(\\s\x)",
                                       "a\tb",
                                       "\"",
                                       "渲 🎮"};
  int count = 0;
  wchar_t** const split = CommandLineToArgvW(win32::JoinCommandLine(words).c_str(), &count);
  std::vector<std::string> again(count);
  for (int i = 0; i < count; ++i) again[i] = win32::Narrow(split[i]);
  LocalFree(static_cast<void*>(split));
  EXPECT_EQ(again, words);
}

TEST(Win32, WritesNothingMoreReadableThanItsSources) {
  const ScratchFolder scratch;
  const std::string folder = scratch.PathOf("open to all");
  SECURITY_ATTRIBUTES open{.nLength = sizeof open};
  ASSERT_TRUE(ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:P(A;OICI;FA;;;WD)", SDDL_REVISION_1,
                                                                   &open.lpSecurityDescriptor, nullptr));
  ASSERT_TRUE(CreateDirectoryW(win32::Widen(folder).c_str(), &open));
  LocalFree(open.lpSecurityDescriptor);
  const auto is_open_when_made_from = [&](const std::string& name, const std::vector<std::string>& sources) {
    const std::string path = folder + "/" + name;
    EXPECT_TRUE(ReplaceFileByStream(path, [](std::ostream& out) { out << "made"; }, sources));
    EXPECT_EQ(ReadFile(path), "made");
    return win32::AccessListOf(path).find(";WD)") != std::string::npos;
  };
  const std::string shared = scratch.Write("open to all/shared.etl", "trace");
  EXPECT_FALSE(is_open_when_made_from("recording.etl", {}));
  EXPECT_TRUE(is_open_when_made_from("of shared", {shared}));
  EXPECT_FALSE(is_open_when_made_from("of both", {shared, folder + "/recording.etl"}));
  EXPECT_FALSE(is_open_when_made_from("of a pipe", {"-"}));
  EXPECT_FALSE(is_open_when_made_from("of both", {shared}));
}

TEST(Win32, HasUtf8AsItsCodePage) { EXPECT_EQ(GetACP(), 65001); }

TEST(Win32, TakesAndGivesPathsAsUtf8) {
  EXPECT_EQ(std::filesystem::path("é 渲 🎮").native(), L"é 渲 🎮");
  EXPECT_EQ(std::filesystem::path(L"é 渲 🎮").string(), "é 渲 🎮");
}

TEST(Win32, KeepsAShareInAnAbsolutePath) {
  EXPECT_EQ(AbsolutePath(R"(\\server\share\a\..\t.etl)").string(), R"(\\server\share\t.etl)");
  EXPECT_EQ(AbsolutePath("t.etl"), std::filesystem::current_path() / "t.etl");
}

TEST(Win32, ExpandsWildcardsToFilesOnly) {
  const ScratchFolder scratch;
  for (const char* name : {"run-é.dat", "run-1.dat", "run-2.data", "other.dat"}) scratch.Write(name, "x");
  std::filesystem::create_directory(scratch.PathOf("run-3.dat"));
  EXPECT_THAT(
      ExpandWildcards({scratch.PathOf("run-*.dat"), "-", scratch.PathOf("none?")}),
      ElementsAre(scratch.PathOf("run-1.dat"), scratch.PathOf("run-é.dat"), "-", scratch.PathOf("none?")));
}

}  // namespace
}  // namespace stallscope::testing
