#include "record/linux/marker_rings.h"

#include <fmt/core.h>
#include <stallscope.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/linux/process_files.h"

namespace stallscope::record {
namespace {

constexpr size_t kMostPrograms = 512;
constexpr size_t kMostNetworks = 128;

uint64_t InodeOf(const Descriptor& file) {
  struct stat status{};
  fstat(file.get(), &status);
  return status.st_ino;
}

// Each network namespace has its own such file, and unlike ns/net anyone may look at it. 0 if the process is
// gone.
uint64_t NetworkOf(int32_t pid) {
  struct stat status{};
  stat((ProcFolder(pid) / "net/unix").c_str(), &status);
  return status.st_ino;
}

}  // namespace

Status MarkerRings::Start(HelperLink& helper, Markers& markers) {
  helper_ = &helper;
  own_network_ = NetworkOf(getpid());
  // Listening comes first, so that a program that starts meanwhile is found one way or the other.
  const bool is_listening = static_cast<bool>(listeners_[own_network_] = ListenForMarkers());
  for (const int32_t pid : NumbersIn("/proc")) {
    Meet(pid);
    if (MarkerRing* ring = Adopt(OpenMarkerMemory(pid), pid)) ring->SkipThePast(markers);
  }
  LookAtForeigners(true, markers);
  if (!is_listening)
    return Error{fmt::format("{} other recorders are running", static_cast<int>(stallscope_sockets_))};
  return Done{};
}

MarkerRing* MarkerRings::Adopt(const Descriptor& memory, int32_t pid) {
  if (programs_.size() >= kMostPrograms || programs_.contains(InodeOf(memory))) return nullptr;
  std::unique_ptr<MarkerRing> ring = MarkerRing::Open(memory, pid);
  return ring ? (programs_[InodeOf(memory)] = {std::move(ring), WatchProcess(pid)}).ring.get() : nullptr;
}

void MarkerRings::Meet(int32_t pid) {
  const uint64_t network = NetworkOf(pid);
  if (network == 0 || network == own_network_) return;
  foreigners_[pid] = {network, Now(), 0};
  if (!listeners_.contains(network) && listeners_.size() < kMostNetworks)
    listeners_[network] = helper_->Ask({Ask::kMarkerSocket, pid}).opened;
}

void MarkerRings::OnTask(const TaskChange& change) {
  using enum TaskChange::Kind;
  if (helper_ == nullptr || change.pid != change.tid) return;
  if (change.kind == kExit) foreigners_.erase(change.pid);
  if (change.kind == kExec || (change.kind == kFork && foreigners_.contains(change.parent_pid)))
    Meet(change.pid);
}

// One may have called before we listened there, or may not know us for root in its user namespace. So each is
// looked at now and then, ever more rarely.
void MarkerRings::LookAtForeigners(bool is_start, Markers& markers) {
  const Time now = Now();
  std::set<uint64_t> networks{own_network_};
  for (auto& [pid, foreigner] : foreigners_) {
    networks.insert(foreigner.network);
    if (now < foreigner.next_look) continue;
    foreigner.next_look = now + (now - foreigner.met) / 2;
    MarkerRing* ring = Adopt(helper_->Ask({Ask::kMarkerMemory, pid}).opened, pid);
    if (ring != nullptr) is_start ? ring->SkipThePast(markers) : ring->TakeOlderNames(markers);
  }
  // A socket would keep its namespace alive.
  std::erase_if(listeners_, [&](const auto& listener) { return !networks.contains(listener.first); });
}

void MarkerRings::AcceptCallers() {
  for (const auto& [network, listener] : listeners_) {
    for (size_t taken = 0; taken < SOMAXCONN && callers_.size() < kMostPrograms / 4; ++taken) {
      Descriptor caller = Accept(listener);
      if (!caller) break;
      callers_.push_back(std::move(caller));
    }
  }
  std::erase_if(callers_, [this](const Descriptor& caller) {
    if (programs_.size() >= kMostPrograms || !IsReadable(caller.get())) return false;
    const std::optional<Received> received = Receive(caller);
    // A caller from outside our PID namespace has no number here.
    if (const int32_t pid = PeerOf(caller).pid; received && pid != 0) Adopt(received->attached, pid);
    return true;
  });
}

void MarkerRings::Drain(Markers& markers) {
  AcceptCallers();
  LookAtForeigners(false, markers);
  for (auto program = programs_.begin(); program != programs_.end();) {
    const bool has_ended = !program->second.watch || IsReadable(program->second.watch.get());
    program->second.ring->Drain(markers);
    program = has_ended ? programs_.erase(program) : std::next(program);
  }
}

}  // namespace stallscope::record
