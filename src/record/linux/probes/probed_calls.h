// Makes calls and swaps of the probes' hits, which come in time order. A call is known by where its return
// address lies, so recursion, fibers and goroutines that change threads all pair up.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "base/bytes.h"
#include "formats/tracedat/own_events.h"
#include "record/linux/probes/probed_function.h"

namespace stallscope::record {

class ProbedCalls {
 public:
  using Records = std::vector<tracedat::OwnRecord>;

  // As soon as a hit is known, in any order.
  void Preview(const ProbeCapture& hit);
  void OnHit(const ProbeCapture& hit, Records& records);
  // A stack shows which calls were left without a hit, as by a tail call or longjmp.
  void OnStack(const StackCapture& capture, Bytes copy, Records& records);
  void OnLoss(Time since, Records& records);
  void Forget(const std::function<bool(int32_t pid)>& is_gone, Records& records);

  std::vector<ProbedFunction> functions;

  // What the hits have shown about the probes themselves, since this was last emptied.
  struct Lesson {
    enum class Kind : uint8_t {
      kNewCaller,  // To see such calls end, `address` needs a probe.
      kRedundant,  // It only does the work of another swap.
      kTooOften,
    };
    Kind kind;
    Time ts;
    int32_t pid;
    uint16_t function;
    uint64_t address = 0;
  };
  std::vector<Lesson> lessons;

 private:
  struct Place {
    int32_t pid;
    uint64_t stack;
    uint64_t position;
    auto operator<=>(const Place&) const = default;
  };
  struct Call {
    int64_t number;
    ProbeCapture entry;
    bool is_looping = false;
  };
  using Calls = std::multimap<Place, Call>;  // Those at one place are tail calls, in their order.

  void Enter(const Place& place, const ProbeCapture& hit, Records& records);
  void OnWaylandRequest(const ProbeCapture& hit, Records& records);
  void WatchForRedundancy(const Place& place, const ProbeCapture& hit);
  void LearnCaller(const ProbeCapture& entry);
  // `by` is the hit that ended them, or null if they were left unseen before `ts`.
  void End(Calls::iterator first, Calls::iterator last, Time ts, const CaptureHeader* by, Records& records);
  void EndBelow(const Place& place, Time ts, const CaptureHeader* by, Records& records);
  void EndIf(const std::function<bool(const Call&)>& is_over, Time ts, Records& records);
  tracedat::OwnRecord SwapOf(const ProbeCapture& entry, Time end) const;

  Calls open_;
  int64_t calls_ = 0;
  std::set<std::tuple<int32_t, uint16_t, uint64_t>> callers_;
  std::map<std::pair<int32_t, uint16_t>, int> nested_in_a_row_;
  std::set<std::pair<int32_t, uint64_t>> attached_surfaces_;
};

}  // namespace stallscope::record
