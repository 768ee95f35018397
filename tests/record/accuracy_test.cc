// The quick part of the accuracy benchmark (bench/README.md): each trouble, at its large size.
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "running.h"

namespace stallscope::testing {
namespace {

class Accuracy : public BpfRecording {
 protected:
  static bool MachineHas(const char* need) {
    return RunProgram({SourcePath("scripts/machine-has"), need}).status == 0;
  }

  void SetUp() override {
    BpfRecording::SetUp();
    if (IsSkipped()) return;
    SKIP_WITHOUT("network namespaces", MachineHas("network namespaces"));
    for (const char* name :
         {"python3", "Xvfb", "glxgears", "/usr/libexec/xscreensaver/ripples", "redis-check-rdb"}) {
      SKIP_WITHOUT(name, IsInstalled(name));
    }
  }

  nlohmann::json PlantTwice(const Words& troubles, int seed) const {
    const std::string planter_folder = std::filesystem::path(STALLSCOPE_PLANTER).parent_path();
    const ProgramRun run =
        RunProgram(before + Words{"python3", "-B", SourcePath("bench/accuracy"), "--json", "--favoured"} +
                   Words{"--stallscope", STALLSCOPE_PROGRAM, "--test-programs", planter_folder} +
                   Words{"--seed", std::to_string(seed), "--quiet-seconds", "1", "--sizes", "7", "7"} +
                   Words{"--programs", program, "--troubles"} + troubles);
    if (run.status != 0) throw std::runtime_error(run.err);
    return nlohmann::json::parse(run.out);
  }

  // The machine's own noise may truly be the larger cause of a frame. So what the planter sets aside is
  // planted again, and one recording's misses are forgiven.
  void ExpectEnoughToActOn(Words troubles) const {
    constexpr int kMostRounds = 6;
    struct Tally {
      int hits = 0;
      int misses = 0;
      std::string said;
    };
    std::map<std::string, Tally> tallies;
    for (const std::string& trouble : troubles) tallies[trouble] = {};
    for (int round = 0; round < kMostRounds && !troubles.empty(); ++round) {
      std::set<std::string> missed;
      for (const nlohmann::json& each : PlantTwice(troubles, round)) {
        Tally& tally = tallies.at(each.at("trouble"));
        tally.said += "\n" + each.dump();
        if (each.at("outcome") == "enough") {
          ++tally.hits;
        } else if (each.at("outcome") != "set aside" &&
                   missed.insert(each.at("trouble").get<std::string>()).second) {
          ++tally.misses;
        }
      }
      std::erase_if(troubles, [&](const std::string& trouble) {
        return std::max(tallies[trouble].hits, tallies[trouble].misses) >= 2;
      });
    }
    for (const auto& [trouble, tally] : tallies)
      EXPECT_TRUE(tally.hits >= 2 && tally.misses < 2) << trouble << tally.said;
  }

  std::string program = "glxgears";
  Words before;  // The benchmark's command.
};

TEST_F(Accuracy, TroublesThatAnyMachineCanHave) {
  ExpectEnoughToActOn({"sleep", "busy", "lock-work", "lock-sleep", "grab", "stop", "redis", "pages", "yield",
                       "poll", "shader"});
}

// On a busy machine, a thread that wakes a thousand times mostly waits for a core. So this one is real-time,
// and belongs to a program that otherwise sleeps.
TEST_F(Accuracy, AFileThatIsSynced) {
  SKIP_WITHOUT("real-time threads", MachineHas("real-time threads"));
  SKIP_WITHOUT("a disk under /var/tmp", MachineHas("a disk under /var/tmp"));
  program = "ripples";
  before = {"chrt", "--rr", "1"};
  ExpectEnoughToActOn({"fsync"});
}

TEST_F(Accuracy, AHogOnEveryCore) {
  SKIP_WITHOUT("real-time threads", MachineHas("real-time threads"));
  ExpectEnoughToActOn({"hog"});
}

TEST_F(Accuracy, AQuotaThatRunsOut) {
  SKIP_WITHOUT("CPU quotas", MachineHas("CPU quotas"));
  ExpectEnoughToActOn({"quota"});
}

}  // namespace
}  // namespace stallscope::testing
