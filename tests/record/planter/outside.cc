// Troubles that need something outside the program. Whoever starts the program makes that, and removes it:
//
//   PLANTER_FOLDER  on a real file system; holds the accomplices' sockets and the file that is saved
//   PLANTER_REDIS   "PORT PID" of a redis on loopback that allows DEBUG
//   PLANTER_QUOTA   the file with the CPU quota of the program's cgroup, of either version
#include <fcntl.h>
#include <netinet/in.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "accomplice.h"
#include "troubles.h"

namespace planter {

extern "C" {

[[gnu::noinline]] void SaveProgress(int file, Nanoseconds length) {
  static const std::string block(16 << 10, 's');
  for (const Nanoseconds end = Now() + length; Now() < end;)
    Require(write(file, block.data(), block.size()) > 0 && fsync(file) == 0, "write a file");
}

[[gnu::noinline]] void FetchScores(int connection, Nanoseconds length) {
  const std::string request = "DEBUG SLEEP " + std::to_string(length / kMillisecond) + "e-3\r\n";
  char reply[5] = {};
  Require(send(connection, request.data(), request.size(), MSG_NOSIGNAL) > 0 &&
              TEMP_FAILURE_RETRY(recv(connection, reply, sizeof reply, MSG_WAITALL)) > 0 && reply[0] == '+',
          "make redis sleep");
}

[[gnu::noinline]] void UpdateCrowd(Nanoseconds length) { Work(length, CLOCK_MONOTONIC); }
}

namespace {

template <typename Address>
int Connect(int family, int type, const Address& address) {
  const int connection = socket(family, type | SOCK_CLOEXEC, 0);
  Require(connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, "connect");
  return connection;
}

std::string NameOfProcess(int pid) {
  std::string name;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/comm"), name);
  return name;
}

struct Accomplice {
  explicit Accomplice(const char* role)
      : connection(Connect(AF_UNIX, SOCK_SEQPACKET, AddressOf(role))),
        pid(PeerOf(connection)),
        name(NameOfProcess(pid)) {}

  // The program runs on meanwhile, so that the trouble finds it at work and not waiting for the accomplice.
  void Ask(Nanoseconds length) const {
    constexpr Nanoseconds kMoment = kMillisecond / 5;
    Require(send(connection, &length, sizeof length, MSG_NOSIGNAL) > 0, "ask an accomplice");
    char begun = 0;
    ssize_t count = -1;
    while (count < 0) {
      count = recv(connection, &begun, 1, MSG_DONTWAIT);
      Require(count > 0 || (count < 0 && errno == EAGAIN), "hear from an accomplice");
      Work(kMoment);
    }
  }

  // The kernel takes a moment to reach every thread. This keeps the trouble inside the frame all the same.
  void AskAndStay(Nanoseconds length) const {
    const Nanoseconds end = Now() + length;
    Ask(length);
    Work(end - Now(), CLOCK_MONOTONIC);
  }

  int connection;
  int pid;
  std::string name;
};

void Set(int file, std::string_view value) {
  Require(pwrite(file, value.data(), value.size(), 0) > 0, "set the CPU quota");
}

}  // namespace

Trouble Hog() {
  return [hog = Accomplice("hog")](Nanoseconds length) {
    hog.AskAndStay(length);
    return Truth{
        .kind = "contention", .pid = hog.pid, .tid = 0, .words = {hog.name, std::to_string(kHogPriority)}};
  };
}

// The program is held up by itself, when it next needs the server.
Trouble Grab() {
  return [client = Accomplice("grab")](Nanoseconds length) {
    client.Ask(length);
    return Truth{.kind = "sleep", .pid = client.pid, .tid = client.pid, .words = {client.name, "Xvfb"}};
  };
}

Trouble Stop() {
  return [sender = Accomplice("stop")](Nanoseconds length) {
    sender.AskAndStay(length);
    return Truth{.kind = "stopped", .object = "SIGSTOP", .words = {sender.name}};
  };
}

Trouble Fsync() {
  const std::string path = Setting("PLANTER_FOLDER") + "/progress.sav";
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  Require(file >= 0, "make a file");
  return [=](Nanoseconds length) {
    SaveProgress(file, length);
    return Truth{.kind = "io", .object = path};
  };
}

Trouble Redis() {
  uint16_t port = 0;
  int pid = 0;
  std::istringstream(Setting("PLANTER_REDIS")) >> port >> pid;
  Require(pid > 0, "read PLANTER_REDIS");
  const int connection =
      Connect(AF_INET, SOCK_STREAM, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}});
  return [=, name = NameOfProcess(pid)](Nanoseconds length) {
    FetchScores(connection, length);
    return Truth{.kind = "sleep", .pid = pid, .tid = pid, .words = {name}};
  };
}

// The group's period is short, since nobody can say where in a long one the quota would run out.
Trouble Quota() {
  const std::filesystem::path path = Setting("PLANTER_QUOTA");
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  Require(file >= 0, "open PLANTER_QUOTA");
  return [=](Nanoseconds length) {
    const Nanoseconds off_core_before = Now() - ThreadTime();
    Set(file, "1000");  // Microseconds; the least that the kernel takes.
    UpdateCrowd(length);
    Set(file, path.filename() == "cpu.max" ? "max" : "-1");
    return Truth{.kind = "throttled",
                 .object = path.parent_path().filename(),
                 .length = Now() - ThreadTime() - off_core_before};
  };
}

}  // namespace planter
