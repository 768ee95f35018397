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
      SKIP_WITHOUT(program, IsInstalled(program));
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
    const std::filesystem::path drivers = "/usr/share/vulkan/icd.d";
    std::string lavapipe;
    for (const std::string& name : record::NamesIn(drivers)) {
      if (name.starts_with("lvp_")) lavapipe += (drivers / name).string() + ":";
    }
    SKIP_WITHOUT("lavapipe", !lavapipe.empty());
    SKIP_WITHOUT("the validation layer",
                 exists(drivers / "../explicit_layer.d/VkLayer_khronos_validation.json"));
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
  // For the semaphore, for the first device to idle, and for the second's queue.
  EXPECT_EQ(Query(*trace, own + "SELECT label FROM fence_waits JOIN own USING (job_id) ORDER BY ts"),
            "Frame, Scene | Frame, Scene | Held");
}

// Where our layer stands among others. The loader answers the last one differently.
struct Place {
  const char* name;
  std::vector<const char*> above;
  std::vector<const char*> below;
};
void PrintTo(const Place& place, std::ostream* out) { *out << place.name; }

constexpr const char* kValidation = "KHRONOS_validation";
constexpr const char* kDeviceSelect = "MESA_device_select";  // Mesa puts it into every program.

class VulkanChain : public Vulkan, public ::testing::WithParamInterface<Place> {
 protected:
  // Requires that the program succeeds with exactly these layers. Gives the answer to SQL about its pid.
  std::string Ask(const Words& command, std::string_view sql) {
    // The loader takes implicit layers in the order of the folders, and the recorder adds ours to the end.
    const std::string above = FoldersOf(GetParam().above);
    const std::string script =
        fmt::format(R"(XDG_DATA_DIRS={}${{XDG_DATA_DIRS##*:}}:{} VK_LOADER_DEBUG=layer exec "$@")", above,
                    FoldersOf(GetParam().below));
    Running recorder(Words{STALLSCOPE_PROGRAM, "record", "-o", file, "--", "sh", "-c", script, "sh"} +
                     command);
    EXPECT_EQ(recorder.Wait(), 0);
    const std::string output = recorder.Output();
    EXPECT_THAT(output, AllOf(HasSubstr("ended with status 0"), Not(HasSubstr("Validation Error"))));

    std::vector<std::string> expected(GetParam().below.rbegin(), GetParam().below.rend());
    expected.emplace_back("STALLSCOPE_timing");
    expected.insert(expected.end(), GetParam().above.rbegin(), GetParam().above.rend());
    EXPECT_EQ(LayersFromTheDriverUp(output), expected);
    const TracePtr trace = Open({file});
    return Query(*trace, fmt::format(fmt::runtime(sql), trace->info.target_pid));
  }

 private:
  std::string FoldersOf(const std::vector<const char*>& layers) const {
    std::string folders;
    for (const std::string layer : layers) {
      std::filesystem::create_directories(scratch.PathOf(layer + "/vulkan/implicit_layer.d"));
      scratch.Write(
          layer + "/vulkan/implicit_layer.d/layer.json",
          fmt::format(R"({{"file_format_version": "1.1.0", "layer": {{"name": "VK_LAYER_{}", "type": "GLOBAL",
                      "library_path": "libVkLayer_{}.so", "api_version": "1.3.0", "implementation_version": "1",
                      "description": "", "disable_environment": {{"NEVER_SET": "1"}}}}}})",
                      layer, layer == kValidation ? "khronos_validation" : layer));
      folders += scratch.PathOf(layer) + ":";
    }
    return folders;
  }

  static std::vector<std::string> LayersFromTheDriverUp(std::string_view log) {
    std::vector<std::string> layers;
    for (size_t at = 0; (at = log.find("Insert instance layer ", at)) != std::string_view::npos;) {
      at = log.find("VK_LAYER_", at) + std::string_view("VK_LAYER_").size();
      const std::string name(log.substr(at, log.find_first_of("\" ", at) - at));
      if (std::ranges::count(layers, name) == 0) layers.push_back(name);
    }
    return layers;
  }
};

TEST_P(VulkanChain, EachPresentOfVkcubeIsRecorded) {
  EXPECT_EQ(Ask({"vkcube", "--c", "20", "--width", "100", "--height", "100"},
                "SELECT count(*), count(DISTINCT job_id) FROM presents WHERE pid = {}"),
            "20,20");
}

TEST_P(VulkanChain, TheRunOfVulkaninfoEnds) {
  EXPECT_EQ(Ask({"vulkaninfo"}, "SELECT count(*) FROM gpu_jobs WHERE pid = {}"), "0");
}

TEST_P(VulkanChain, InstancesAndDevicesComeAndGoOnSeveralThreads) {
  // Four threads, three rounds and two devices, and one more chain at the end.
  EXPECT_EQ(Ask({STALLSCOPE_VULKAN_WORKLOAD, "many"},
                "SELECT label, count(end_ts) FROM gpu_jobs WHERE pid = {} GROUP BY 1 ORDER BY 1"),
            "Frame, Scene,25 | Frame, Shadows,25");
}

INSTANTIATE_TEST_SUITE_P(Ours, VulkanChain,
                         ::testing::Values(Place{"alone"}, Place{"first", {}, {kDeviceSelect, kValidation}},
                                           Place{"between", {kDeviceSelect}, {kValidation}},
                                           Place{"last", {kValidation, kDeviceSelect}}));

TEST_F(Vulkan, TheLayerCanBeLeftOut) {
  const TracePtr trace = Record(Words{"--no-vulkan", "--"} + cube);
  EXPECT_EQ(
      Query(*trace, fmt::format("SELECT count(*) FROM gpu_jobs WHERE pid = {}", trace->info.target_pid)),
      "0");
}

}  // namespace
}  // namespace stallscope::testing
