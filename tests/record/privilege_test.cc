// Recording as a user who is not root. sudo's rules and time stamps for that user exist only in a private
// mount namespace.
#include <fmt/core.h>
#include <pwd.h>
#include <sys/stat.h>

#include "running.h"

namespace stallscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

class Privilege : public Recording {
 protected:
  void SetUp() override {
    Recording::SetUp();
    if (IsSkipped()) return;
    const passwd* account = getpwnam("nobody");
    SKIP_WITHOUT("the user nobody", account != nullptr);
    SKIP_WITHOUT("sudo", IsInstalled("sudo"));
    uid = account->pw_uid;
    gid = account->pw_gid;
    // The build may lie where that user cannot go.
    const fs::path built = fs::path(STALLSCOPE_PROGRAM).parent_path();
    for (const fs::path& path :
         {built / "stallscope", built / "stallscope-helper", fs::path(STALLSCOPE_WORKLOAD)}) {
      fs::copy_file(path, scratch.PathOf(path.filename().string()));
      fs::permissions(scratch.PathOf(path.filename().string()), fs::perms{0755});
    }
    ASSERT_EQ(chown(scratch.PathOf("").c_str(), uid, gid), 0);
  }

  Words AsNobody(const std::string& sudo_rule) const {
    const std::string rules =
        settings.Write("sudoers", "Defaults use_pty, !syslog, !fqdn\n" + sudo_rule + "\n");
    fs::permissions(rules, fs::perms{0440});
    return {"unshare",
            "--mount",
            "sh",
            "-ec",
            R"(mount -t tmpfs -o mode=755 tmpfs /run; mount --bind "$0" /etc/sudoers; exec "$@")",
            rules,
            "setpriv",
            fmt::format("--reuid={}", uid),
            fmt::format("--regid={}", gid),
            "--clear-groups"};
  }

  void ExpectTheUsersOwn(const std::string& path) const {
    struct stat status{};
    ASSERT_EQ(stat(path.c_str(), &status), 0) << path;
    EXPECT_EQ(std::tuple(status.st_uid, status.st_gid, status.st_mode & 07777), std::tuple(uid, gid, 0600));
  }

  void ExpectARecordingOfTheUsersCommand(const Words& recorder) {
    Running run(recorder + Words{"record", "-o", file, "--", "sh", "-c",
                                 R"(echo "I am $(id -u)."; exec "$@")", "sh", scratch.PathOf("workload"),
                                 "steps", "unprivileged", "spin"});
    ASSERT_EQ(run.Wait(), 0) << run.Output();
    EXPECT_THAT(run.Output(), HasSubstr(fmt::format("I am {}.", uid)));
    ExpectTheUsersOwn(file);
    const TracePtr trace = Open({file});
    EXPECT_EQ(MarksOf(*trace, trace->info.target_pid), "unprivileged");
    EXPECT_THAT(Query(*trace, "SELECT DISTINCT function FROM samples"), HasSubstr("workload::Spin"));
  }

  ScratchFolder settings;
  uid_t uid = 0;
  gid_t gid = 0;
  std::string program = scratch.PathOf("stallscope");
  std::string only_the_helper = "nobody ALL=(root) NOPASSWD: " + scratch.PathOf("stallscope-helper");
  std::string only_the_program = "nobody ALL=(root) NOPASSWD: " + program;
};

TEST_F(Privilege, OnlyTheHelperBecomesRoot) {
  ExpectARecordingOfTheUsersCommand(AsNobody(only_the_helper) + Words{program});
}

TEST_F(Privilege, UnderSudoTheCommandAndTheFileAreTheUsers) {
  ExpectARecordingOfTheUsersCommand(AsNobody(only_the_program) + Words{"sudo", "-n", program});
}

TEST_F(Privilege, UnderSudoTheFileGoesOnlyWhereTheUserCanWrite) {
  const std::string roots = scratch.PathOf("root's");
  fs::create_directory(roots);
  fs::permissions(roots, fs::perms{0775});
  for (const Words& way : {Words{}, Words{"--ring", "8M"}}) {
    Running run(AsNobody(only_the_program) + Words{"sudo", "-n", program, "record", "-o", roots + "/a.dat"} +
                way + Words{"--", "true"});
    EXPECT_EQ(run.Wait(), 1);
    EXPECT_THAT(run.Output(), HasSubstr("Permission denied"));
    EXPECT_TRUE(fs::is_empty(roots));
  }
}

TEST_F(Privilege, AUserSavesTheRingThatTheyStartedWithSudo) {
  Running recorder(AsNobody(only_the_program) +
                   Words{"sudo", "-n", program, "record", "-o", file, "--ring", "8M"});
  recorder.AwaitOutput("Recording to");
  const ProgramRun save = RunProgram(AsNobody("") + Words{program, "save"});
  EXPECT_EQ(save.out, scratch.PathOf("recording-1.dat") + "\n") << save.err;
  ExpectTheUsersOwn(scratch.PathOf("recording-1.dat"));
  EXPECT_EQ(recorder.Stop(), 0) << recorder.Output();
  ExpectTheUsersOwn(file);
}

TEST_F(Privilege, AUserCannotSaveTheRingOfAnother) {
  Recorder recorder({"-o", file, "--ring", "8M"});
  const ProgramRun save =
      RunProgram(AsNobody("") + Words{program, "save", "--pid", std::to_string(recorder.pid())});
  EXPECT_NE(save.status, 0);
  EXPECT_EQ(recorder.Stop(), 0) << recorder.Output();
  EXPECT_FALSE(fs::exists(scratch.PathOf("recording-1.dat")));
}

TEST_F(Privilege, WithoutPermissionItSaysExactlyWhatToRun) {
  for (const char* way : {"sudo", "none"}) {
    Running run(AsNobody("") + Words{program, "record", "--elevate", way, "-o", file, "--", "echo", "it's"});
    EXPECT_NE(run.Wait(), 0);
    EXPECT_THAT(run.Output(),
                AllOf(HasSubstr("recording needs root"),
                      HasSubstr(fmt::format(R"(Run: sudo {} record --elevate {} -o {} -- echo 'it'\''s')",
                                            program, way, file))));
    EXPECT_FALSE(fs::exists(file) || fs::exists(file + ".stallscope.part"));
  }
}

}  // namespace
}  // namespace stallscope::testing
