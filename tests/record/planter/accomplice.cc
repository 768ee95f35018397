// accomplice hog|grab|stop: the other program in a trouble. It serves one planter, and ends when that does.
#include "accomplice.h"

#include <sched.h>
#include <semaphore.h>
#include <unistd.h>
#include <xcb/xcb.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <functional>
#include <list>
#include <string_view>
#include <thread>

namespace planter {
namespace {

// Whatever is asked, the machine is soon its owner's again.
constexpr Nanoseconds kLongest = 700 * kMillisecond;

void Serve(const char* role, const std::function<void(int, Nanoseconds)>& make_trouble) {
  const sockaddr_un address = AddressOf(role);
  const int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  Require(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
              listen(listener, 1) == 0,
          "listen");
  std::puts("listening");
  std::fflush(stdout);
  const int connection = accept(listener, nullptr, nullptr);
  for (Nanoseconds length = 0; recv(connection, &length, sizeof length, 0) == sizeof length;)
    make_trouble(connection, std::clamp<Nanoseconds>(length, 0, kLongest));
}

void SayItHasBegun(int connection) { send(connection, "", 1, MSG_NOSIGNAL); }

void BecomeRealTime(int priority) {
  const sched_param parameters{priority};
  Require(sched_setscheduler(0, SCHED_FIFO, &parameters) == 0, "become a real-time thread");
}

[[noreturn]] void ServeAsHog() {
  struct Core {
    sem_t go{};
    std::atomic<Nanoseconds> until = 0;
  };
  std::list<Core> cores;
  cpu_set_t allowed;
  Require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "list the cores");
  BecomeRealTime(kHogPriority);
  for (int number = 0; number < CPU_SETSIZE; ++number) {
    if (!CPU_ISSET(number, &allowed)) continue;
    Core& core = cores.emplace_back();
    sem_init(&core.go, 0, 0);
    std::thread([number, &core] {
      cpu_set_t one{};
      CPU_SET(number, &one);
      Require(sched_setaffinity(0, sizeof one, &one) == 0, "keep to a core");
      while (sem_wait(&core.go) == 0) Work(core.until - Now(), CLOCK_MONOTONIC);
    }).detach();
  }
  BecomeRealTime(kHogPriority + 1);  // So that it can start them all.
  Serve("hog", [&](int connection, Nanoseconds length) {
    const Nanoseconds until = Now() + length;
    for (Core& core : cores) {
      core.until = until;
      sem_post(&core.go);
    }
    SayItHasBegun(connection);
  });
  std::_Exit(0);
}

void ServeAsGrabber() {
  xcb_connection_t* server = xcb_connect(nullptr, nullptr);
  Require(xcb_connection_has_error(server) == 0, "connect to the X server");
  Serve("grab", [&](int connection, Nanoseconds length) {
    Require(xcb_request_check(server, xcb_grab_server_checked(server)) == nullptr, "grab the X server");
    SayItHasBegun(connection);
    usleep(length / 1000);
    xcb_ungrab_server(server);
    xcb_flush(server);
  });
}

// It stops only the process that asks.
void ServeAsStopper() {
  Serve("stop", [](int connection, Nanoseconds length) {
    const int program = PeerOf(connection);
    kill(program, SIGSTOP);
    SayItHasBegun(connection);
    usleep(length / 1000);
    kill(program, SIGCONT);
  });
}

}  // namespace
}  // namespace planter

int main(int count, char** words) {
  const std::string_view role = count == 2 ? words[1] : "";
  if (role == "hog") {
    planter::ServeAsHog();
  } else if (role == "grab") {
    planter::ServeAsGrabber();
  } else if (role == "stop") {
    planter::ServeAsStopper();
  } else {
    std::fputs("usage: accomplice hog|grab|stop\n", stderr);
    return 2;
  }
}
