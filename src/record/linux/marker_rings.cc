#include "record/linux/marker_rings.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <stallscope.h>
#include <sys/stat.h>

namespace stallscope::record {
namespace {

constexpr size_t kMostPrograms = 512;

uint64_t InodeOf(const Descriptor& file) {
  struct stat status{};
  fstat(file.get(), &status);
  return status.st_ino;
}

}  // namespace

Status MarkerRings::Start(Markers& markers) {
  // Listening comes first, so that a program that starts meanwhile is found one way or the other.
  std::string name = STALLSCOPE_SOCKET_NAME_;
  for (int number = 0; number < stallscope_sockets_ && !listener_; ++number, ++name.back())
    listener_ = Listen(name);
  for (const int32_t pid : NumbersIn("/proc")) {
    for (const std::string& number : NamesIn(ProcFolder(pid) / "fd")) {
      const std::filesystem::path link = ProcFolder(pid) / "fd" / number;
      if (LinkTarget(link) != "/memfd:" STALLSCOPE_MEMORY_NAME_ " (deleted)") continue;
      const Descriptor file(open(link.c_str(), O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
      std::unique_ptr<MarkerRing> ring = MarkerRing::Open(file, pid);
      // A forked child holds its parent's too.
      if (!ring || ring->own_pid() != OwnNumberOf(ProcFolder(pid)) || programs_.size() >= kMostPrograms)
        continue;
      ring->SkipThePast(markers);
      programs_[InodeOf(file)] = {std::move(ring), WatchProcess(pid)};
    }
  }
  if (!listener_)
    return Error{fmt::format("{} other recorders are running", static_cast<int>(stallscope_sockets_))};
  return Done{};
}

void MarkerRings::AcceptCallers() {
  for (size_t taken = 0; taken < SOMAXCONN && callers_.size() < kMostPrograms / 4; ++taken) {
    Descriptor caller = Accept(listener_);
    if (!caller) break;
    callers_.push_back(std::move(caller));
  }
  std::erase_if(callers_, [this](const Descriptor& caller) {
    if (programs_.size() >= kMostPrograms || !IsReadable(caller.get())) return false;
    const std::optional<Received> received = Receive(caller);
    const int32_t pid = PeerOf(caller).pid;
    if (!received || programs_.contains(InodeOf(received->attached))) return true;
    if (auto ring = MarkerRing::Open(received->attached, pid))
      programs_[InodeOf(received->attached)] = {std::move(ring), WatchProcess(pid)};
    return true;
  });
}

void MarkerRings::Drain(Markers& markers) {
  AcceptCallers();
  for (auto program = programs_.begin(); program != programs_.end();) {
    const bool has_ended = !program->second.watch || IsReadable(program->second.watch.get());
    program->second.ring->Drain(markers);
    program = has_ended ? programs_.erase(program) : std::next(program);
  }
}

}  // namespace stallscope::record
