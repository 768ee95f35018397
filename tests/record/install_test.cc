// The marker header, and the recorder, as `cmake --install` leaves them.
#include <fmt/core.h>

#include "running.h"

namespace stallscope::testing {
namespace {

using ::testing::HasSubstr;

// Two files, each of which includes the header before anything else.
constexpr const char* kMain = R"(#include <stallscope.h>
void update(void);
int main(void) {
  STALLSCOPE_ZONE("Main");
  stallscope_name_thread("Game");
  stallscope_frame("Frame");
  update();
  return 0;
}
)";
constexpr const char* kUpdate = R"(#include <stallscope.h>
void update(void);
void update(void) {
  STALLSCOPE_ZONE("Update");
  stallscope_zone_begin("Physics");
  if (stallscope_is_recording()) stallscope_mark("Recorded");
  stallscope_counter("Enemies", 12);
  stallscope_zone_end();
}
)";

void Require(const Words& words) {
  const ProgramRun run = RunProgram(words);
  if (run.status != 0) throw std::runtime_error(words.back() + ":\n" + run.out + run.err);
}

// `part` is a folder of the project.
void Install(const char* part, const std::string& prefix) {
  Require({STALLSCOPE_CMAKE, "--install", std::filesystem::path(STALLSCOPE_PROGRAM).parent_path() / part,
           "--prefix", prefix});
}

// Installed in one place and then moved, as a package is.
class Game {
 public:
  Game() {
    Install("include", folder.PathOf("staging"));
    std::filesystem::rename(folder.PathOf("staging"), folder.PathOf("prefix"));
    folder.Write("main.c", kMain);
    folder.Write("update.c", kUpdate);
  }

  // Runs in its folder, where pkg-config finds the header.
  void Shell(const std::string& script) const {
    Require({"env", "-C", folder.PathOf(""), "PKG_CONFIG_PATH=prefix/share/pkgconfig", "sh", "-ec", script});
  }

  ScratchFolder folder;
};

TEST(InstalledHeader, BuildsThroughPkgConfigInStrictCAndCxx) {
  const Game game;
  for (const char* compiler :
       {"cc -std=c99 -Wstrict-prototypes", "cc -std=c17 -O2 -D_GNU_SOURCE -D_FORTIFY_SOURCE=2",
        "cc -std=c11 -DSTALLSCOPE_DISABLE",
        "c++ -x c++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant",
        "c++ -x c++ -std=c++20 -O2 -flto", "c++ -x c++ -std=c++17 -DSTALLSCOPE_DISABLE"}) {
    game.Shell(
        fmt::format("{} -pedantic -Wall -Wextra -Wconversion -Wshadow -Wundef -Werror main.c update.c "
                    "$(pkg-config --cflags --libs stallscope) -o game; ./game",
                    compiler));
  }
}

TEST(InstalledHeader, BuildsThroughFindPackage) {
  const Game game;
  game.folder.Write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.13)
project(Game C)
find_package(Stallscope 0.1 REQUIRED)
add_executable(game main.c update.c)
target_link_libraries(game PRIVATE Stallscope::markers)
)");
  game.Shell(fmt::format(
      "'{0}' -G Ninja -B build -DCMAKE_PREFIX_PATH=\"$PWD/prefix\"; '{0}' --build build; build/game",
      STALLSCOPE_CMAKE));
}

TEST_F(Recording, OnceInstalledJoinsTheZonesOfACProgramAndItsSharedLibrary) {
  const Game game;
  for (const char* part : {"src/cli", "src/record", "src/vulkan_layer"})
    Install(part, game.folder.PathOf("prefix"));
  game.Shell(
      "flags=$(pkg-config --cflags --libs stallscope); cc -shared -fPIC update.c $flags -o update.so; "
      "cc main.c ./update.so $flags -o game");
  game.Shell(
      "prefix/bin/stallscope record -o game.dat -- "
      R"(sh -c 'ls "${XDG_DATA_DIRS##*:}"/* >layer; exec ./game')");
  const TracePtr trace = Open({game.folder.PathOf("game.dat")});
  EXPECT_EQ(Query(*trace, fmt::format("SELECT name, depth, partial FROM zones WHERE pid = {} ORDER BY ts",
                                      trace->info.target_pid)),
            "Main,0,0 | Update,1,0 | Physics,2,0");
  EXPECT_THAT(ReadFile(game.folder.PathOf("layer")), HasSubstr("/prefix/lib"));
}

}  // namespace
}  // namespace stallscope::testing
