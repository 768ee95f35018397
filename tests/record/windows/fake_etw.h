// ETW as Microsoft documents it, behind the helper's calls. It refuses what the documentation forbids, and
// writes real ETL files with just the events that were asked for, from one made-up game.
//
// Three things that it does are not documented, and so are assumptions: sampling needs
// SeSystemProfilePrivilege, a system logger takes other providers too, and a ring that is written out has no
// rundown. That PIX holds its events back until it is asked for its state is from its runtime's source.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <set>

#include "builders/game.h"
#include "record/windows/helper/etw_calls.h"

namespace stallscope::testing {

// What happens on the fake machine as a session with kernel events begins.
builders::Game FakeGame();
inline constexpr int32_t kFakePid =
    4000;  // Its one thread, kFakePid + 4, is sampled and marks one slow frame.

struct FakeSession {
  struct Enabled {
    UCHAR level = 0;
    uint64_t keywords = 0;
    std::set<USHORT> only;
  };

  EVENT_TRACE_PROPERTIES properties{};
  std::wstring name;
  std::wstring file;
  int64_t start = 0;
  std::map<std::string, Enabled> providers;
  std::set<std::pair<std::string, UCHAR>> stacks;
  std::vector<int64_t> state_captures;
  bool has_pix_events = false;  // Up to now; writing the session out makes that the past.
};

struct FakeEtw {
  // There is one at a time.
  FakeEtw();
  FakeEtw(const FakeEtw&) = delete;
  ~FakeEtw();

  FakeSession& AddSessionOfAnother(const std::wstring& name, ULONG mode, ULONG flags = 0);
  // "interval 10000, sessions 1", and any misuse.
  std::string State() const;

  record::EtwCalls calls;
  std::map<TRACEHANDLE, FakeSession> sessions;
  ULONG interval = 10'000;
  size_t most_sessions = 64;
  bool is_administrator = true;
  bool holds_privilege = true;
  bool has_enabled_privilege = false;
  bool acts_as_client = false;
  std::function<void()> on_revert = [] {};
  int busy_stops = 0;                     // So many orders to stop find the session stopping already.
  std::map<std::string, ULONG> failures;  // By call: "start", "stop", "flush", "capture" and so on.
  std::string misuse;                     // What Windows might let pass, but its documentation does not.
  std::filesystem::path state_file;       // Kept up to date, for another process to read.

  TRACEHANDLE last_handle = 0;
  int64_t last_ticks = 0;
  EVENT_TRACE_LOGFILEW reader{};
  std::mutex mutex;
  std::condition_variable closed;
};

// What ETW would have written for the session by the time `end`.
std::string FakeFile(const FakeSession& session, int64_t end);
int64_t TicksIn(Duration duration);
std::string TextOf(const GUID& guid);

}  // namespace stallscope::testing
