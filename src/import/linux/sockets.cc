// The reads and writes on the target's sockets, in a recording that was made with --requests.
#include "model/sockets.h"

#include <unordered_map>

#include "base/sort.h"
#include "import/linux/families.h"

namespace stallscope::linux_import {
namespace {

class SocketCalls : public Family {
 public:
  explicit SocketCalls(Importer& importer) : importer_(importer), trace_(importer.builder.trace) {
    using enum SocketCall::Kind;
    using tracedat::OwnEvent;
    importer.OnDescription(tracedat::LayoutOf(OwnEvent::kSocket).name, this, &SocketCalls::OnSocket);
    importer.On(OwnEvent::kSocketRead, [this](const Record& record) { Add(record, kRead, "arrived"); });
    importer.On(OwnEvent::kSocketWrite, [this](const Record& record) { Add(record, kWrite, "since"); });
    importer.On(OwnEvent::kSocketClose, [this](const Record& record) { Add(record, kClose, {}); });
    importer.On(OwnEvent::kLost, [this](const Record& record) {
      if (record.Text("what") == "probes")
        sockets_.gaps.push_back({std::min(record.TimeIn("since"), record.ts), record.ts + 1});
    });
  }

  void Finish() override {
    if (importer_.Notes<tracedat::SocketsNote>().empty()) return;
    // A ring may have kept a socket's last calls, and not its description.
    std::erase_if(sockets_.calls,
                  [&](const SocketCall& call) { return !is_described_[Index(call.connection)]; });
    SortRuns(sockets_.calls, &SocketCall::ts);
    JoinRanges(sockets_.gaps);
    trace_.sockets = std::make_shared<const Sockets>(std::move(sockets_));
  }

 private:
  ConnectionId ConnectionOf(const Record& record) {
    const auto [entry, is_new] = connections_.try_emplace(record.Number("socket"));
    if (is_new) {
      entry->second = sockets_.connections.Add({});
      is_described_.push_back(false);
    }
    return entry->second;
  }

  // The first description holds: a connection that was reset has lost its port.
  void OnSocket(const Record& record) {
    const ConnectionId id = ConnectionOf(record);
    if (is_described_[Index(id)]) return;
    is_described_[Index(id)] = true;
    sockets_.connections[id] = {trace_.strings.Intern(record.Text("local")),
                                trace_.strings.Intern(record.Text("peer")), record.Number("accepted") != 0};
  }

  void Add(const Record& record, SocketCall::Kind kind, std::string_view since) {
    SocketCall call{.ts = record.ts, .thread = importer_.AuthorOf(record), .kind = kind};
    if (call.thread == kNone<ThreadId> || call.thread == ThreadId::kIdle) return;
    call.connection = ConnectionOf(record);
    if (kind != SocketCall::Kind::kClose) call.bytes = static_cast<uint32_t>(record.Number("bytes"));
    if (!since.empty() && record.Number(since) != 0) call.since = std::min(record.TimeIn(since), call.ts);
    if (kind == SocketCall::Kind::kRead && call.since != kNoTime && record.Id("sender") > 0)
      call.sender = importer_.builder.tasks.ThreadAt(record.Id("sender"), call.since);
    sockets_.calls.push_back(call);
  }

  Importer& importer_;
  Trace& trace_;
  Sockets sockets_;
  std::unordered_map<uint64_t, ConnectionId> connections_;  // By inode.
  std::vector<bool> is_described_;                          // By connection.
};

}  // namespace

std::unique_ptr<Family> MakeSockets(Importer& importer) { return std::make_unique<SocketCalls>(importer); }

}  // namespace stallscope::linux_import
