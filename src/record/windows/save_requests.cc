#include "record/windows/save_requests.h"

#include <fmt/core.h>

#include "base/system.h"

namespace stallscope::record {
namespace {

std::string PipeOfRing(DWORD pid) { return fmt::format("stallscope-ring-{}", pid); }

// While a recorder takes one request, or saves, its pipe is busy.
std::optional<Pipe> ConnectToRing(DWORD pid) {
  while (true) {
    std::optional<Pipe> pipe = Pipe::Connect(PipeOfRing(pid));
    if (pipe || GetLastError() != ERROR_PIPE_BUSY) return pipe;
    if (const Handle process = Own(OpenProcess(SYNCHRONIZE, FALSE, pid)); !process || HasEnded(process, 50))
      return std::nullopt;
  }
}

}  // namespace

Status SaveRequests::Listen() {
  Result<Pipe> pipe = Pipe::Listen(PipeOfRing(GetCurrentProcessId()), !listening_);
  if (listening_) connected_.push_back(*std::exchange(listening_, {}));
  if (!pipe) return pipe.error();
  listening_ = std::move(*pipe);
  return Done{};
}

// Anyone may connect to read, so only a message counts.
bool SaveRequests::IsAsked() {
  constexpr size_t kMostAtOnce = 16;
  if (listening_ && listening_->Accept()) static_cast<void>(Listen());
  if (connected_.size() > kMostAtOnce) connected_.erase(connected_.begin());
  return std::ranges::any_of(connected_, &Pipe::HasMessage);
}

void SaveRequests::Answer(const Result<Saved>& saved) {
  const std::string answer = saved ? "+" + AbsolutePath(saved->path).string() : "-" + saved.error().message;
  std::erase_if(connected_, [&](const Pipe& asker) {
    return asker.HasMessage() && asker.Receive() && asker.Send(answer);
  });
}

Result<std::vector<std::string>> SaveRings(std::optional<int32_t> pid) {
  std::vector<Pipe> recorders;
  const std::vector<RunningProcess> candidates = pid ? std::vector<RunningProcess>{{*pid}} : ListProcesses();
  for (const RunningProcess& process : candidates) {
    std::optional<Pipe> recorder = ConnectToRing(process.pid);
    if (recorder && recorder->ServerPid() == static_cast<DWORD>(process.pid) && recorder->Send("save"))
      recorders.push_back(std::move(*recorder));
  }
  if (recorders.empty()) {
    return Error{fmt::format(
        "no recorder of yours{} is keeping a ring; start one with \"stallscope record --ring 256M\". "
        "One that runs as administrator answers only an administrator",
        pid ? fmt::format(" with pid {}", *pid) : "")};
  }
  std::vector<std::string> files;
  for (const Pipe& recorder : recorders) {
    const std::optional<std::string> answer = recorder.Receive();
    if (!answer || answer->empty()) return Error{"the recorder ended before it had saved"};
    if (!answer->starts_with('+')) return Error{answer->substr(1)};
    files.push_back(answer->substr(1));
  }
  return files;
}

}  // namespace stallscope::record
