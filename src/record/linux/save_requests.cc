#include "record/linux/save_requests.h"

#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "base/text.h"
#include "record/linux/user.h"

namespace stallscope::record {
namespace {

constexpr std::string_view kPrefix = "stallscope-ring/";

bool IsOwnerOrRoot(const Descriptor& socket) {
  const uid_t uid = PeerOf(socket).uid;
  return uid == 0 || uid == OwnerOfRecordings();
}

// Each listens at "stallscope-ring/OWNER/PID".
std::set<std::string> FindRings(std::optional<int32_t> pid) {
  std::set<std::string> names;
  ForEachLine(ReadText("/proc/net/unix"), [&](std::string_view line) {
    const std::string_view name = SplitOnce(line, '@').second;
    if (!name.starts_with(kPrefix)) return;
    const auto [owner, recorder] = SplitOnce(name.substr(kPrefix.size()), '/');
    if (pid ? ParseNumber<int32_t>(recorder) == pid : ParseNumber<uid_t>(owner) == OwnerOfRecordings())
      names.emplace(name);
  });
  return names;
}

}  // namespace

Descriptor ListenForSaveRequests() {
  return Listen(fmt::format("{}{}/{}", kPrefix, OwnerOfRecordings(), getpid()));
}

std::vector<Descriptor> AcceptSaveRequests(const Descriptor& listener) {
  constexpr int kMostAtOnce = 16;
  std::vector<Descriptor> askers;
  for (int taken = 0; taken < kMostAtOnce; ++taken) {
    Descriptor asker = Accept(listener);
    if (!asker) break;
    if (IsOwnerOrRoot(asker)) askers.push_back(std::move(asker));
  }
  return askers;
}

void AnswerSaveRequest(const Descriptor& asker, const Result<Saved>& saved) {
  std::error_code ignored;
  Send(asker, saved ? "+" + absolute(saved->path, ignored).string() : "-" + saved.error().message);
}

Result<std::vector<std::string>> SaveRings(std::optional<int32_t> pid) {
  std::vector<Descriptor> recorders;
  for (const std::string& name : FindRings(pid)) {
    if (Descriptor recorder = Connect(name); recorder && (geteuid() == 0 || IsOwnerOrRoot(recorder)))
      recorders.push_back(std::move(recorder));
  }
  if (recorders.empty()) {
    return Error{
        fmt::format("{} is keeping a ring; start one with \"stallscope record --ring 256M\"",
                    pid ? fmt::format("no recorder of yours with pid {}", *pid) : "no recorder of yours")};
  }
  std::vector<std::string> files;
  for (const Descriptor& recorder : recorders) {
    const std::optional<Received> answer = Receive(recorder);
    if (!answer) return Error{"the recorder is another user's, or ended before it had saved"};
    if (!answer->message.starts_with('+')) return Error{answer->message.substr(1)};
    files.push_back(answer->message.substr(1));
  }
  return files;
}

}  // namespace stallscope::record
