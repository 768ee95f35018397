// A program without marks or frame pointers that waits, for 100 ms or more, in the way that its argument
// names.
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <string>
#include <thread>

#if __has_attribute(noipa)
#define CALLED extern "C" [[gnu::noipa]]
#else
#define CALLED extern "C" [[gnu::noinline]]
#endif

namespace {

constexpr useconds_t kWait = 200'000;
volatile long sink = 0;  // Keeps each call from being its function's last act.
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

// It is called "peer", and its number is printed.
template <typename Act>
void StartPeer(Act act) {
  const pid_t child = fork();
  if (child != 0) return std::printf("%d\n", child), void();
  prctl(PR_SET_NAME, "peer");
  usleep(kWait);
  act();
  _exit(0);
}

}  // namespace

CALLED void WaitForAssets() { sink = usleep(kWait); }
CALLED void TakeLock() { sink = pthread_mutex_lock(&mutex); }
CALLED void GiveLock() { sink = pthread_mutex_unlock(&mutex); }
CALLED void LockFile(int file) { sink = flock(file, LOCK_EX); }
CALLED void Answer(int to) { sink = write(to, "x", 1); }

CALLED void AwaitAnswer(int from) {
  char byte = 0;
  sink = read(from, &byte, 1);
}

CALLED void Spin() {
  const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(3 * kWait);
  while (std::chrono::steady_clock::now() < until) sink = sink + 1;
}

namespace {

template <typename Address>
void AskPeer(int family, Address& address) {
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(family, SOCK_STREAM, 0);
  const int client = socket(family, SOCK_STREAM, 0);
  if (bind(listener, generic, size) != 0 || listen(listener, 1) != 0 ||
      getsockname(listener, generic, &size) != 0 || connect(client, generic, size) != 0)
    _exit(1);
  StartPeer([&] { Answer(accept(listener, nullptr, nullptr)); });
  AwaitAnswer(client);
}

}  // namespace

int main(int count, char** words) {
  const std::string way = count > 1 ? words[1] : "";
  const std::string path = count > 2 ? words[2] : "";
  if (way == "sleep") {
    WaitForAssets();
  } else if (way == "lock" || way == "hang") {
    std::printf("%p\n", static_cast<void*>(&mutex));
    std::fflush(stdout);
    TakeLock();
    std::thread waiter(TakeLock);
    usleep(kWait);
    if (way == "lock") GiveLock();
    waiter.join();
  } else if (way == "file") {
    const int held = open(path.c_str(), O_RDWR | O_CREAT, 0600);
    LockFile(held);
    StartPeer([&] { flock(held, LOCK_UN); });
    LockFile(open(path.c_str(), O_RDONLY));
  } else if (int ends[2]; way == "pipe" && pipe(ends) == 0) {
    StartPeer([&] { Answer(ends[1]); });
    AwaitAnswer(ends[0]);
  } else if (way == "unix") {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    AskPeer(AF_UNIX, address);
  } else if (way == "tcp") {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    AskPeer(AF_INET, address);
    std::printf("%d\n", ntohs(address.sin_port));
  } else if (way == "stop") {
    StartPeer([] {
      kill(getppid(), SIGSTOP);
      usleep(kWait);
      kill(getppid(), SIGCONT);
    });
    Spin();
  } else if (way == "spin") {
    Spin();
  }
  wait(nullptr);
}
