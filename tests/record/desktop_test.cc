// What needs a display: the hotkey, the focus, and the Vulkan layer. Each test has an X server of its own.
#include <fmt/core.h>

#include "base/text.h"
#include "record/linux/posix.h"
#include "running.h"

namespace stallscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Desktop : public Recording {
 protected:
  void SetUp() override {
    Recording::SetUp();
    if (IsSkipped()) return;
    for (const char* program : {"Xvfb", "xdotool", "xprop", "xmessage", "openbox", "vkcube"}) {
      if (!IsInstalled(program)) GTEST_SKIP() << program << " is not installed";
    }
    server.emplace(
        Words{"sh", "-c", "exec Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 640x480x24 2>/dev/null"});
    server->AwaitOutput("\n");
    setenv("DISPLAY", fmt::format(":{}", Trim(server->Output())).c_str(), 1);
  }

  std::optional<Running> server;
};

TEST_F(Desktop, TheHotkeySavesTheRingOfTheRecorderThatHasIt) {
  Recorder recorder({"-o", file, "--ring", "8M"});
  Recorder second({"-o", scratch.PathOf("second.dat"), "--ring", "8M"});
  EXPECT_THAT(recorder.Output(), HasSubstr("Ctrl+Super+R"));
  EXPECT_THAT(second.Output(), HasSubstr("Ctrl+Super+R will not save: another program has taken it"));
  RunProgram({"xdotool", "key", "Num_Lock", "ctrl+super+r"});
  recorder.AwaitOutput("recording-1.dat");
  EXPECT_GT(Open({scratch.PathOf("recording-1.dat")})->scheduling.SwitchCount(), 0);
}

TEST_F(Desktop, TheRecordingOutlivesTheDisplay) {
  Recorder recorder({"-o", file, "--ring", "8M"});
  server.reset();
  EXPECT_EQ(recorder.Stop(), 0) << recorder.Output();
}

TEST_F(Desktop, ADisplayThatHangsHoldsUpNeitherTheStartNorTheEnd) {
  Recorder older({"-o", scratch.PathOf("older.dat"), "--ring", "8M"});
  kill(server->pid(), SIGSTOP);
  Recorder newer({"-o", file, "--ring", "8M"});
  EXPECT_THAT(newer.Output(), HasSubstr("the X11 display does not answer"));
  EXPECT_EQ(newer.Stop(), 0) << newer.Output();
  EXPECT_EQ(older.Stop(), 0) << older.Output();
  kill(server->pid(), SIGCONT);
}

// A window that says whose it is, as those of every toolkit do.
class Window : public Running {
 public:
  explicit Window(const std::string& title) : Running({"xmessage", "-title", title, "text"}) {
    WaitUntil("a window", [&] {
      id_ = Trim(RunProgram({"xdotool", "search", "--onlyvisible", "--name", title}).out);
      return !id_.empty();
    });
    RunProgram(
        {"xprop", "-id", id_, "-f", "_NET_WM_PID", "32c", "-set", "_NET_WM_PID", std::to_string(pid())});
  }

  void Activate() const {
    WaitUntil("the focus", [&] {
      RunProgram({"xdotool", "windowactivate", id_});
      return Trim(RunProgram({"xdotool", "getactivewindow"}).out) == id_;
    });
  }

 private:
  std::string id_;
};

TEST_F(Desktop, TheFocusIsFollowedFromBeforeTheStart) {
  Running manager(
      {"env", "HOME=" + scratch.PathOf(""), "openbox", "--sm-disable", "--startup", "echo managing"});
  manager.AwaitOutput("managing");
  const Window editor("editor");
  const Window game("game");
  editor.Activate();
  Recorder recorder({"-o", file});
  game.Activate();
  const std::string sql = "SELECT pid FROM focus WHERE pid IS NOT NULL";
  WaitUntil("the focus in the journal", [&] {
    const LoadResult journal = LoadTrace({file});
    return journal && Query(**journal, sql).ends_with(std::to_string(game.pid()));
  });
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  EXPECT_EQ(Query(*Open({file}), sql), fmt::format("{} | {}", editor.pid(), game.pid()));
}

class Vulkan : public Desktop {
 protected:
  void SetUp() override {
    Desktop::SetUp();
    if (IsSkipped()) return;
    if (STALLSCOPE_IS_SANITIZED)
      GTEST_SKIP() << "vkcube cannot load a layer that needs a sanitizer's library";
    const std::filesystem::path drivers = "/usr/share/vulkan/icd.d";
    std::string lavapipe;
    for (const std::string& name : record::NamesIn(drivers)) {
      if (name.starts_with("lvp_")) lavapipe += (drivers / name).string() + ":";
    }
    if (lavapipe.empty() || !exists(drivers / "../explicit_layer.d/VkLayer_khronos_validation.json"))
      GTEST_SKIP() << "lavapipe or the validation layer is not installed";
    setenv("VK_ICD_FILENAMES", lavapipe.c_str(), 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  }

  // With --validate it also labels its commands, and prints what the validation layer finds.
  const Words cube{"vkcube", "--c", "20", "--width", "100", "--height", "100", "--validate"};
};

TEST_F(Vulkan, EachSubmissionOfVkcubeIsTimedAndTheValidationLayerIsContent) {
  // The loader lists the layers from the driver up, and ours must be above the one that checks it.
  Running recorder(Words{"env", "VK_LOADER_DEBUG=layer", STALLSCOPE_PROGRAM, "record", "-o", file, "--"} +
                   cube);
  ASSERT_EQ(recorder.Wait(), 0) << recorder.Output();
  EXPECT_THAT(recorder.Output(),
              AllOf(HasSubstr("vkcube ended with status 0"), Not(HasSubstr("VUID")),
                    Not(HasSubstr("Validation Error")),
                    ::testing::ContainsRegex("Inserted device layer .?VK_LAYER_KHRONOS_validation.*"
                                             "Inserted device layer .?VK_LAYER_STALLSCOPE_timing")));
  const TracePtr trace = Open({file});
  const auto ask = [&](std::string_view sql) {
    return Query(*trace, fmt::format(fmt::runtime(sql), trace->info.target_pid));
  };
  // One submission prepares the texture, and one draws each frame.
  EXPECT_EQ(ask("SELECT count(*), sum(submit_ts <= start_ts AND start_ts < end_ts), sum(inferred) "
                "FROM gpu_jobs WHERE pid = {}"),
            "21,21,0");
  EXPECT_EQ(ask("SELECT count(*) FROM gpu_jobs WHERE pid = {} AND label LIKE 'DrawBegin, %'"), "20");
  EXPECT_EQ(ask("SELECT count(*), count(DISTINCT job_id) FROM presents WHERE pid = {}"), "20,20");
  // The two clocks are tied rightly if each job ends before the wait for it does.
  EXPECT_EQ(ask("SELECT count(*) >= 18, sum(end_ts > ts + dur + 1000000) "
                "FROM fence_waits JOIN gpu_jobs USING (job_id) WHERE gpu_jobs.pid = {}"),
            "1,0");
  EXPECT_EQ(trace->FindMissing(Data::kGpuJobs), nullptr);
}

TEST_F(Vulkan, BatchesTimelinesAndLabelsAreFollowedOnEachDevice) {
  Running recorder({"env", "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation", STALLSCOPE_PROGRAM, "record",
                    "-o", file, "--", STALLSCOPE_VULKAN_WORKLOAD});
  ASSERT_EQ(recorder.Wait(), 0) << recorder.Output();
  EXPECT_THAT(recorder.Output(), AllOf(HasSubstr("ended with status 0"), Not(HasSubstr("Validation Error"))));
  const TracePtr trace = Open({file});
  const std::string own =
      fmt::format("WITH own AS (SELECT * FROM gpu_jobs WHERE pid = {}) ", trace->info.target_pid);
  EXPECT_EQ(Query(*trace, own + "SELECT label, end_ts >= start_ts FROM own"),
            "Frame, Shadows,1 | Frame, Scene,1 | Held,1");
  EXPECT_EQ(
      Query(*trace, own + "SELECT own.label, awaited.label FROM gpu_dependencies JOIN own USING (job_id) "
                          "JOIN own AS awaited ON awaited.job_id = awaited_job_id"),
      "Frame, Scene,Frame, Shadows");
  EXPECT_EQ(Query(*trace, own + "SELECT label FROM fence_waits JOIN own USING (job_id) ORDER BY ts"),
            "Frame, Scene | Held");
}

TEST_F(Vulkan, TheLayerCanBeLeftOut) {
  const TracePtr trace = Record(Words{"--no-vulkan", "--"} + cube);
  EXPECT_EQ(
      Query(*trace, fmt::format("SELECT count(*) FROM presents WHERE pid = {}", trace->info.target_pid)),
      "0");
}

}  // namespace
}  // namespace stallscope::testing
