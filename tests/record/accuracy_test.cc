// The quick part of the accuracy benchmark (docs/accuracy.md): each trouble, at its large size, in glxgears.
#include <nlohmann/json.hpp>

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
    for (const char* program : {"python3", "Xvfb", "glxgears", "redis-check-rdb"}) {
      SKIP_WITHOUT(program, IsInstalled(program));
    }
  }

  // The machine's own noise may truly be the larger cause of a frame, so one in three may miss.
  static void ExpectEnoughToActOn(const Words& troubles) {
    const std::string planter_folder = std::filesystem::path(STALLSCOPE_PLANTER).parent_path();
    const ProgramRun run = RunProgram(Words{"python3",
                                            "-B",
                                            SourcePath("bench/accuracy"),
                                            "--stallscope",
                                            STALLSCOPE_PROGRAM,
                                            "--test-programs",
                                            planter_folder,
                                            "--json",
                                            "--favoured",
                                            "--seed",
                                            "1",
                                            "--quiet-seconds",
                                            "1",
                                            "--programs",
                                            "glxgears",
                                            "--sizes",
                                            "7",
                                            "7",
                                            "7",
                                            "--troubles"} +
                                      troubles);
    ASSERT_EQ(run.status, 0) << run.err;
    const nlohmann::json cases = nlohmann::json::parse(run.out);
    for (const std::string& trouble : troubles) {
      int enough = 0;
      std::string said;
      for (const nlohmann::json& each : cases) {
        if (each.at("trouble") != trouble) continue;
        enough += each.at("outcome") == "enough" ? 1 : 0;
        said += "\n" + each.dump();
      }
      EXPECT_GE(enough, 2) << trouble << said;
    }
  }
};

TEST_F(Accuracy, TroublesThatAnyMachineCanHave) {
  ExpectEnoughToActOn({"sleep", "busy", "lock-work", "lock-sleep", "grab", "stop"});
}

TEST_F(Accuracy, AFileThatIsSynced) {
  SKIP_WITHOUT("a disk under /var/tmp", MachineHas("a disk under /var/tmp"));
  ExpectEnoughToActOn({"fsync"});
}

TEST_F(Accuracy, AQuotaThatRunsOut) {
  SKIP_WITHOUT("CPU quotas", MachineHas("CPU quotas"));
  ExpectEnoughToActOn({"quota"});
}

}  // namespace
}  // namespace stallscope::testing
