// One ETW session of our own. It is stopped with this object.
//
// A session outlives a process that is killed. So its name says that it is ours, and how to undo what was
// done for it, and a named event says for as long as its helper lives that it is not abandoned.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "record/etw/sources.h"
#include "record/windows/helper/etw_calls.h"
#include "record/windows/protocol.h"

namespace stallscope::record {

// EVENT_TRACE_PROPERTIES, with room for the two names.
struct Properties {
  Properties();

  EVENT_TRACE_PROPERTIES fixed{};
  wchar_t session[kLongestEtwName]{};
  wchar_t file[kLongestEtwName]{};
};

// Of the system's sampling interval, in 100 ns. Zeros if it is left alone.
struct IntervalChange {
  ULONG from = 0;
  ULONG to = 0;
};

struct SessionName {
  // Nothing if it is another program's.
  static std::optional<SessionName> Parse(std::string_view text);
  // "Stallscope-DIGITS-FROM-TO".
  std::string Text() const;
  bool IsAbandoned() const;

  std::string digits;
  IntervalChange change;
};

struct SessionPlan {
  ULONG mode = 0;
  ULONG kernel_flags = 0;
  ULONG buffer_kilobytes = 0;
  ULONG buffers = 0;
  ULONG most_megabytes = 0;
  std::string file;
  IntervalChange change;
};

class Session {
 public:
  static Result<std::unique_ptr<Session>> Start(const EtwCalls& calls, const SessionPlan& plan);
  // Whoever started it.
  static ULONG StopByName(const EtwCalls& calls, const std::string& name, Properties& properties);

  Session(const EtwCalls& calls, const GUID& guid, const SessionName& name);
  Session(const Session&) = delete;
  ~Session();

  const std::string& name() const { return name_; }
  // For an administrator to type.
  std::string StopCommand() const;

  Status Enable(const Provider& provider);
  Status CaptureState(const Provider& provider);
  Status TakeStacksAt(std::span<CLASSIC_EVENT_ID> events);
  // Of a session in memory, which goes on.
  Status WriteTo(const std::string& file);

  // Nothing if it had ended already: its file was full, or someone stopped it.
  using State = std::optional<EVENT_TRACE_PROPERTIES>;
  Result<State> Query();
  Result<State> Stop();

 private:
  ULONG Control(ULONG code, Properties& properties);
  ULONG CheckThatItRuns();
  ULONG Tell(const Provider& provider, ULONG order, ULONG patience);

  const EtwCalls& calls_;
  GUID guid_;
  std::string name_;
  Handle sign_of_life_;
  TRACEHANDLE handle_ = 0;  // Zero unless it runs.
};

}  // namespace stallscope::record
