#include "record/linux/probes/probed_calls.h"

namespace stallscope::record {
namespace {

uint64_t ArgumentOf(const ProbeCapture& entry, uint8_t number) {
  constexpr uint8_t kInRegisters = 6;
  if (number == 0) return 0;
  return number <= kInRegisters ? entry.arguments[number - 1] : entry.words[number - kInRegisters];
}

uint64_t ReturnAddressOf(const ProbeCapture& entry) { return entry.words[0]; }

}  // namespace

using tracedat::OwnEvent;
using tracedat::OwnRecord;

OwnRecord ProbedCalls::SwapOf(const ProbeCapture& entry, Time end) const {
  const ProbedFunction& function = functions[entry.site.function];
  const bool is_wayland = function.entry == kWaylandRequestSite;
  uint64_t surface = ArgumentOf(entry, function.surface_argument);
  if (function.name.starts_with("xcb_")) surface = static_cast<uint32_t>(surface);
  const uint64_t x = ArgumentOf(entry, function.x_argument) & 0xffff;
  const uint64_t y = function.x_argument == 0 ? 0 : ArgumentOf(entry, function.x_argument + 1) & 0xffff;
  return {end,
          OwnEvent::kSwap,
          entry.header.cpu,
          entry.header.pid,
          entry.header.tid,
          {entry.header.ts, static_cast<int64_t>(surface), static_cast<int64_t>(*function.layer),
           static_cast<int64_t>(y << 16 | x)},
          is_wayland ? "wl_surface_commit" : function.name};
}

void ProbedCalls::End(Calls::iterator first, Calls::iterator last, Time ts, const CaptureHeader* by,
                      Records& records) {
  // Inner calls first: those lower on the stack, and the later of two tail calls.
  while (first != last) {
    const auto next = open_.upper_bound(first->first);
    for (auto call = std::make_reverse_iterator(next); call.base() != first; ++call) {
      const ProbeCapture& entry = call->second.entry;
      const CaptureHeader& thread = by != nullptr ? *by : entry.header;
      if (functions[entry.site.function].layer) {
        records.push_back(SwapOf(entry, by != nullptr ? ts : entry.header.ts));
      } else {
        records.push_back({std::max<Time>(ts, entry.header.ts),
                           OwnEvent::kCallEnd,
                           thread.cpu,
                           thread.pid,
                           thread.tid,
                           {call->second.number, by != nullptr ? 1 : 0}});
      }
      if (by == nullptr) LearnCaller(entry);
    }
    first = open_.erase(first, next);
  }
}

// Of an unknown stack, what lies lower may be another stack.
void ProbedCalls::EndBelow(const Place& place, Time ts, const CaptureHeader* by, Records& records) {
  if (place.stack != 0)
    End(open_.lower_bound({place.pid, place.stack, 0}), open_.lower_bound(place), ts, by, records);
}

void ProbedCalls::EndIf(const std::function<bool(const Call&)>& is_over, Time ts, Records& records) {
  for (auto first = open_.begin(); first != open_.end();) {
    const auto next = open_.upper_bound(first->first);
    if (std::any_of(first, next, [&](const auto& call) { return is_over(call.second); }))
      End(first, next, ts, nullptr, records);
    first = next;
  }
}

void ProbedCalls::LearnCaller(const ProbeCapture& entry) {
  if ((entry.site.flags & kInGo) != 0 ||
      !callers_.emplace(entry.header.pid, entry.site.function, ReturnAddressOf(entry)).second)
    return;
  lessons.push_back({Lesson::Kind::kNewCaller, entry.header.ts, entry.header.pid, entry.site.function,
                     ReturnAddressOf(entry)});
}

void ProbedCalls::WatchForRedundancy(const Place& place, const ProbeCapture& hit) {
  constexpr int kConvincing = 16;
  const auto is_high = [this](const ProbeCapture& entry) {
    return functions[entry.site.function].layer.value_or(SwapLayer::kImage) <= SwapLayer::kToolkit;
  };
  if (!functions[hit.site.function].layer || is_high(hit) || place.stack == 0) return;
  const bool is_nested =
      std::any_of(open_.lower_bound(place), open_.lower_bound({place.pid, place.stack + 1, 0}),
                  [&](const auto& call) { return is_high(call.second.entry); });
  int& in_a_row = nested_in_a_row_[{place.pid, hit.site.function}];
  in_a_row = is_nested ? in_a_row + 1 : 0;
  if (in_a_row == kConvincing)
    lessons.push_back({Lesson::Kind::kRedundant, hit.header.ts, place.pid, hit.site.function});
}

void ProbedCalls::Enter(const Place& place, const ProbeCapture& hit, Records& records) {
  const auto [first, last] = open_.equal_range(place);
  bool is_tail_call = true;
  for (auto open = first; open != last; ++open) {
    Call& call = open->second;
    const bool is_same = call.entry.ip == hit.ip && call.entry.site.function == hit.site.function;
    if (is_same && std::exchange(call.is_looping, false)) return;
    is_tail_call = is_tail_call && !is_same && ReturnAddressOf(call.entry) == ReturnAddressOf(hit);
  }
  if (!is_tail_call) End(first, last, hit.header.ts, nullptr, records);
  WatchForRedundancy(place, hit);
  const ProbedFunction& function = functions[hit.site.function];
  open_.emplace(place, Call{function.layer ? 0 : ++calls_, hit});
  if (!function.layer) {
    records.push_back({hit.header.ts,
                       OwnEvent::kCallBegin,
                       hit.header.cpu,
                       hit.header.pid,
                       hit.header.tid,
                       {calls_},
                       function.name});
  }
}

void ProbedCalls::Preview(const ProbeCapture& hit) {
  if (hit.site.kind == kEntrySite && (hit.site.flags & kHasOtherExits) != 0) LearnCaller(hit);
}

// A commit shows a picture only if a buffer was attached since the last.
void ProbedCalls::OnWaylandRequest(const ProbeCapture& hit, Records& records) {
  const std::pair surface(hit.header.pid, hit.arguments[0]);
  if (static_cast<uint32_t>(hit.arguments[1]) == kWaylandAttach)
    return attached_surfaces_.insert(surface), void();
  if (attached_surfaces_.erase(surface) == 0) return;
  WatchForRedundancy({hit.header.pid, hit.stack, hit.position}, hit);
  records.push_back(SwapOf(hit, hit.header.ts));
}

void ProbedCalls::OnHit(const ProbeCapture& hit, Records& records) {
  const uint16_t function = hit.site.function;
  if (function == kTimingFunction || function >= functions.size()) return;
  const Time ts = hit.header.ts;
  if (hit.is_too_often != 0) {
    EndIf([&](const Call& call) { return call.entry.site.function == function; }, ts, records);
    return lessons.push_back({Lesson::Kind::kTooOften, ts, hit.header.pid, function});
  }
  Place place{hit.header.pid, hit.stack, hit.position};
  if (hit.site.kind == kCatchSite) {
    ++place.position;  // Called by the frame that catches, it lies where the call that threw did.
    return EndBelow(place, ts, &hit.header, records);
  }
  if (hit.site.kind == kAfterCallSite) place.position -= sizeof(uint64_t);
  EndBelow(place, ts, nullptr, records);
  if (hit.site.kind == kEntrySite) return Enter(place, hit, records);
  if (hit.site.kind == kWaylandRequestSite) return OnWaylandRequest(hit, records);
  if (hit.site.kind == kCloseSite)
    return records.push_back(
        {ts, OwnEvent::kClose, hit.header.cpu, hit.header.pid, hit.header.tid, {}, functions[function].name});
  const auto [first, last] = open_.equal_range(place);
  if (first == last) return;
  if (hit.site.kind == kLoopSite) {
    for (auto call = first; call != last; ++call)
      call->second.is_looping |= call->second.entry.site.function == function;
    return;
  }
  const uint64_t returns_to = hit.site.kind == kAfterCallSite ? hit.ip : hit.words[0];
  End(first, last, ts, returns_to == ReturnAddressOf(first->second.entry) ? &hit.header : nullptr, records);
}

void ProbedCalls::OnStack(const StackCapture& capture, Bytes copy, Records& records) {
  constexpr size_t kStackPointer = 7;
  constexpr size_t kInstructionPointer = 16;
  if (open_.empty()) return;
  const Time ts = capture.header.kind == kWaitCapture ? capture.wait.since : capture.header.ts;
  const Place top{capture.header.pid,
                  static_cast<uint64_t>(capture.is_on_own_stack != 0 ? capture.header.tid : 0),
                  capture.registers[kStackPointer]};
  // A sample can come between a return and the report of the probe there. The thread is then at that probe's
  // one byte, or just past it.
  const auto [left, after_left] = open_.equal_range({top.pid, top.stack, top.position - sizeof(uint64_t)});
  if (left != after_left && capture.registers[kInstructionPointer] - ReturnAddressOf(left->second.entry) <= 1)
    End(left, after_left, ts, &capture.header, records);
  EndBelow(top, ts, nullptr, records);
  for (auto first = open_.lower_bound(top);
       first != open_.end() && first->first < Place{top.pid, top.stack, capture.copied_from + copy.size()};) {
    const auto next = open_.upper_bound(first->first);
    const uint64_t word = ByteReader(Slice(copy, first->first.position - capture.copied_from)).U64();
    if (word != 0 && word != ReturnAddressOf(first->second.entry)) End(first, next, ts, nullptr, records);
    first = next;
  }
}

void ProbedCalls::OnLoss(Time since, Records& records) {
  const size_t known = lessons.size();
  EndIf([](const Call&) { return true; }, since, records);
  lessons.resize(known);
}

// A call that never ended gets no end, but its swap still counts.
void ProbedCalls::Forget(const std::function<bool(int32_t)>& is_gone, Records& records) {
  std::erase_if(open_, [&](const auto& call) {
    if (!is_gone(call.first.pid)) return false;
    const ProbeCapture& entry = call.second.entry;
    if (functions[entry.site.function].layer) records.push_back(SwapOf(entry, entry.header.ts));
    return true;
  });
  std::erase_if(callers_, [&](const auto& caller) { return is_gone(std::get<0>(caller)); });
  std::erase_if(nested_in_a_row_, [&](const auto& count) { return is_gone(count.first.first); });
  std::erase_if(attached_surfaces_, [&](const auto& surface) { return is_gone(surface.first); });
}

}  // namespace stallscope::record
