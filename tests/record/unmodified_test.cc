// Debian's own programs, recorded and explained with no option. The planter (planter/hooks.cc) counts their
// swaps and makes their trouble, and tells the recorder nothing.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "running.h"

namespace stallscope::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

// One of the planter's troubles, and what its finding must say.
struct Trouble {
  std::string name;
  std::string kind;
  std::string function;
  std::string call;
};

const std::vector<Trouble>& Troubles() {
  static const std::vector<Trouble> troubles{{"sleep", "sleep", "WaitForAssets", "usleep"},
                                             {"busy", "cpu", "RebuildNavMesh", ""}};
  return troubles;
}

constexpr int kTroubleMilliseconds = 120;

enum class Server : uint8_t { kX11, kWayland };

const char* ProgramOf(Server server) { return server == Server::kX11 ? "Xvfb" : "weston"; }

struct Program {
  std::string label;
  Words command;
  std::string swap;  // The function that the planter counts.
  int spacing = 30;  // So many swaps come before each trouble, and after the last.
  Server server = Server::kX11;
  Words options;  // Of the recorder.

  int swaps() const { return spacing * static_cast<int>(Troubles().size() + 1); }
  int SwapOf(size_t trouble) const { return spacing * static_cast<int>(trouble + 1); }
};

void PrintTo(const Program& program, std::ostream* out) { *out << program.label; }

const Program& Gears() {
  static const Program gears{"Glx", {"glxgears"}, "glXSwapBuffers", 300};
  return gears;
}

// Whatever else the machine is doing must not be a larger cause than the planted ones. Where the kernel
// shares the cores out by session, a process's own priority counts only within that.
Words Favoured(const Words& command) {
  return Words{"sh", "-c", "{ echo -20 >/proc/self/autogroup; } 2>/dev/null; exec nice -n -20 \"$@\"", "sh"} +
         command;
}

class Unmodified : public BpfRecording {
 protected:
  void Serve(Server kind) {
    setenv("XDG_RUNTIME_DIR", scratch.PathOf("").c_str(), 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    if (kind == Server::kX11) {
      server_.emplace(Favoured(
          {"sh", "-c", "exec Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 640x480x24 2>/dev/null"}));
      server_->AwaitOutput("\n");
      setenv("DISPLAY", fmt::format(":{}", Trim(server_->Output())).c_str(), 1);
    } else {
      server_.emplace(Favoured({"weston", "--backend=headless-backend.so", "--idle-time=0", "--no-config",
                                "--socket=wayland", "--width=640", "--height=480"}));
      WaitUntil("weston's socket", [&] { return std::filesystem::exists(scratch.PathOf("wayland")); });
      setenv("WAYLAND_DISPLAY", "wayland", 1);
    }
  }

  Words Planted(const Program& program, std::string plan = {}) const {
    for (size_t i = 0; i < Troubles().size(); ++i)
      plan += fmt::format(" {}:{}:{}", program.SwapOf(i), Troubles()[i].name, kTroubleMilliseconds);
    return Words{"env",
                 std::string("LD_PRELOAD=") + STALLSCOPE_PLANTER,
                 "PLANTER_SWAP=" + program.swap,
                 "PLANTER_PLAN=" + plan,
                 fmt::format("PLANTER_SWAPS={}", program.swaps()),
                 "PLANTER_GO=" + scratch.PathOf("go")} +
           program.command;
  }

  // Gives all that was printed.
  std::string Launch(const Words& command, const Words& options = {}) const {
    Running recorder(Favoured({STALLSCOPE_PROGRAM, "record", "-o", file}) + options + Words{"--"} + command);
    EXPECT_EQ(recorder.Wait(), 0) << recorder.Output();
    return recorder.Output();
  }

  json Ask(const Words& command) const {
    const ProgramRun run = RunProgram(Words{STALLSCOPE_PROGRAM} + command + Words{file});
    EXPECT_EQ(run.status, 0) << run.err;
    return json::parse(run.out);
  }

  // The numbers of the frames that the verdict is of.
  std::vector<int> ExpectFrames(const json& report, int swaps) const {
    const json& stream = report.at("streams").at(0);
    EXPECT_EQ(stream.at("frames"), swaps);
    std::vector<int> numbers;
    for (const json& frame : Ask({"frames", "--format", "json"})) {
      if (frame.at("pid") == stream.at("pid")) numbers.push_back(frame.at("frame"));
    }
    EXPECT_EQ(numbers.size(), swaps);
    return numbers;
  }

  // Each planted trouble leads a finding. A virtual machine's own stalls may add up to a larger one. `missed`
  // swaps came before the recording.
  void ExpectExplained(const Program& program, int missed = 0) const {
    const json report = Ask({"explain", "--json"});
    SCOPED_TRACE(RunProgram({STALLSCOPE_PROGRAM, "explain", file}).out);
    const std::vector<int> frames = ExpectFrames(report, program.swaps() - missed);
    // Headless weston lets its clients draw 40 times a second.
    EXPECT_TRUE(program.server != Server::kWayland || report.at("bound") == "cap") << report.at("bound");
    for (size_t i = 0; i < Troubles().size(); ++i) {
      const Trouble& trouble = Troubles()[i];
      const int frame = frames.at(program.SwapOf(i) - missed);
      const json& all = report.at("late_frames");
      const auto late =
          std::ranges::find_if(all, [&](const json& each) { return each.at("frame") == frame; });
      ASSERT_NE(late, all.end()) << trouble.name;
      const json& cause = late->at("causes").at(0);
      EXPECT_EQ(cause.at("kind"), trouble.kind);
      EXPECT_EQ(cause.at("function"), trouble.function);
      EXPECT_TRUE(trouble.call.empty() || cause.at("call") == trouble.call) << cause;
      EXPECT_GT(cause.at("ns"), kTroubleMilliseconds * kMs * 3 / 4);
      const json& findings = report.at("findings");
      const auto finding =
          std::ranges::find_if(findings, [&](const json& each) { return each.at("frames").at(0) == frame; });
      ASSERT_NE(finding, findings.end()) << trouble.name;
      EXPECT_THAT(finding->at("text").get<std::string>(), HasSubstr(trouble.function));
    }
  }

 private:
  std::optional<Running> server_;
};

#define SERVE_OR_SKIP(server, program)                             \
  SKIP_WITHOUT(ProgramOf(server), IsInstalled(ProgramOf(server))); \
  SKIP_WITHOUT(program, IsInstalled(program));                     \
  Serve(server)

class UnmodifiedProgram : public Unmodified, public ::testing::WithParamInterface<Program> {};

std::vector<Program> Programs() {
  const Words cube{"vkcube", "--width", "100", "--height", "100"};
  const std::string sdl = "/usr/libexec/installed-tests/SDL2/";
  return {Gears(),
          {"Egl", {"es2gears_x11"}, "eglSwapBuffers", 300},
          {"Vulkan", cube, "vkQueuePresentKHR", 60},
          {"VulkanWithoutOurLayer", cube, "vkQueuePresentKHR", 60, Server::kX11, {"--no-vulkan"}},
          {"WaylandInSoftware", {"weston-simple-shm"}, "wl_surface_commit", 20, Server::kWayland},
          {"WaylandEgl", {"weston-simple-egl"}, "eglSwapBuffers", 20, Server::kWayland},
          {"SdlOnOpenGl",
           {sdl + "testdraw2", "--renderer", "opengl", "--geometry", "200x200"},
           "SDL_RenderPresent",
           60},
          {"SdlInSoftware",
           {sdl + "testdraw2", "--renderer", "software", "--geometry", "200x200"},
           "SDL_RenderPresent",
           60},
          {"X11Images",
           {"/usr/libexec/xscreensaver/ripples", "-geometry", "200x200", "-delay", "5000"},
           "XShmPutImage"}};
}

INSTANTIATE_TEST_SUITE_P(, UnmodifiedProgram, ::testing::ValuesIn(Programs()),
                         [](const auto& each) { return each.param.label; });

TEST_P(UnmodifiedProgram, HasAFrameForEachSwapAndItsTroublesAreNamed) {
  const Program& program = GetParam();
  SERVE_OR_SKIP(program.server, program.command.front());
  ASSERT_THAT(Launch(Planted(program), program.options),
              HasSubstr(fmt::format("planter: {} swaps", program.swaps())));
  ExpectExplained(program);
}

TEST_F(Unmodified, AChildOfTheCommandMayDraw) {
  SERVE_OR_SKIP(Server::kX11, "glxgears");
  Launch(Words{"sh", "-c", "sh -c '\"$@\"; true' sh \"$@\"; true", "sh"} + Planted(Gears()));
  // The recorder learns of a child's libraries as they load, and does not hold it up to place the probes.
  const int missed = Gears().swaps() - Ask({"explain", "--json"}).at("streams").at(0).at("frames").get<int>();
  ASSERT_LT(missed, Gears().spacing / 2);
  ExpectExplained(Gears(), missed);
  EXPECT_THAT(Ask({"explain", "--json"}).at("verdict"), ::testing::StartsWith("glxgears"));
}

TEST_F(Unmodified, ARunningProgramCanBeAttachedTo) {
  constexpr int kMissed = 50;
  SERVE_OR_SKIP(Server::kX11, "glxgears");
  Running program(Favoured(Planted(Gears(), fmt::format("{}:hold:0", kMissed))));
  program.AwaitOutput("planter: holding");
  Recorder recorder({"-o", file, "--pid", std::to_string(program.pid())}, Favoured({}));
  scratch.Write("go", "");
  ASSERT_EQ(program.Wait(), 0) << program.Output();
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  ExpectExplained(Gears(), kMissed);
}

// With no planter, whose hooks might be what the recorder sees.
TEST_F(Unmodified, AProgramThatCountsItsOwnFramesAgrees) {
  SERVE_OR_SKIP(Server::kX11, "vkcube");
  Launch({"vkcube", "--c", "40", "--width", "100", "--height", "100"}, {"--no-vulkan"});
  ExpectFrames(Ask({"explain", "--json"}), 40);
}

TEST_F(Unmodified, ALibraryMayBeLoadedLateAndAPictureBePutInStrips) {
  SERVE_OR_SKIP(Server::kX11, STALLSCOPE_PAINTER);
  Launch({STALLSCOPE_PAINTER, "40"});
  ExpectFrames(Ask({"explain", "--json"}), 40);
}

}  // namespace
}  // namespace stallscope::testing
