#include "import/linux/interrupts.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope::linux_import {
namespace {

using Kind = InterruptEvent::Kind;
using Origin = InterruptSource::Origin;

// The kernel's softirq numbers, unchanged since 2.6.
constexpr std::pair<const char*, Origin> kSoftirqs[] = {
    {"HI", Origin::kDevice},      {"TIMER", Origin::kTimer},  {"NET_TX", Origin::kDevice},
    {"NET_RX", Origin::kDevice},  {"BLOCK", Origin::kDevice}, {"IRQ_POLL", Origin::kDevice},
    {"TASKLET", Origin::kDevice}, {"SCHED", Origin::kOther},  {"HRTIMER", Origin::kTimer},
    {"RCU", Origin::kOther}};

}  // namespace

std::optional<InterruptEvent> InterruptEventOf(const tracedat::EventFormat& format) {
  const bool is_entry = format.name.ends_with("_entry");
  if (!is_entry && !format.name.ends_with("_exit")) return std::nullopt;
  const std::string_view stem = format.name.substr(0, format.name.rfind('_'));
  const auto event = [&](Kind kind, std::string_view number) {
    return InterruptEvent{kind, is_entry, format.Find(number), format.Find("name"), stem};
  };
  if (stem == "irq_handler") return event(Kind::kIrq, "irq");
  if (stem == "softirq") return event(Kind::kSoftirq, "vec");
  if (stem == "hrtimer_expire") return event(Kind::kHrtimer, "function");
  if (stem == "timer_expire") return event(Kind::kWheelTimer, "function");
  if (format.system == "irq_vectors") return event(Kind::kVector, "vector");
  return std::nullopt;
}

InterruptSource InterruptTracker::Describe(const InterruptEvent& event, const tracedat::Payload& payload,
                                           Level level) const {
  const auto number = static_cast<uint64_t>(payload.Int(event.number));
  if (event.kind == Kind::kSoftirq) {
    if (number >= std::size(kSoftirqs))
      return {Level::kDeferred, Origin::kOther, 0, fmt::format("softirq {}", number)};
    return {Level::kDeferred, kSoftirqs[number].second, 0,
            fmt::format("the {} softirq", kSoftirqs[number].first)};
  }
  if (event.kind == Kind::kHrtimer || event.kind == Kind::kWheelTimer) {
    // Text gives the function's name in place of its address.
    const bool is_named = event.number.shape != tracedat::FieldFormat::Shape::kScalar;
    const std::string_view function = is_named ? payload.Text(event.number) : decoder_.SymbolAt(number);
    return {level, Origin::kTimer, is_named ? 0 : number,
            function.empty() ? "a timer" : fmt::format("a timer ({})", ValidUtf8(function))};
  }
  // On Arm the timer and the interrupts between cores are ordinary lines.
  const std::string name = ValidUtf8(event.kind == Kind::kIrq ? payload.Text(event.name) : event.event);
  Origin origin = event.kind == Kind::kIrq && name != "IPI" ? Origin::kDevice : Origin::kOther;
  if (name.find("timer") != std::string::npos) origin = Origin::kTimer;
  return {Level::kHardware, origin, 0,
          event.kind == Kind::kIrq ? fmt::format("IRQ {} ({})", number, name)
                                   : fmt::format("the {} interrupt", name)};
}

Level InterruptTracker::PresumedLevel(const InterruptEvent& event) const {
  if (event.kind == Kind::kSoftirq || event.kind == Kind::kWheelTimer) return Level::kDeferred;
  if (event.kind != Kind::kHrtimer || open_.empty()) return Level::kHardware;
  const Open& inner = open_.back();
  const InterruptSource& source = scan_.cpu.interrupt_sources[scan_.cpu.interrupts.rows[inner.row].source];
  return inner.kind == Kind::kSoftirq && source.origin == Origin::kTimer ? Level::kDeferred
                                                                         : Level::kHardware;
}

void InterruptTracker::ExtendOpen(Time ts) {
  for (const Open& open : open_) {
    Time& end = scan_.cpu.interrupts.rows[open.row].end;
    end = std::max(end, ts);
  }
}

void InterruptTracker::PassWhileOpen(Time ts, Level level) {
  while (!open_.empty() && open_.back().level > level) open_.pop_back();
  ExtendOpen(ts);
}

void InterruptTracker::Read(const InterruptEvent& event, Time ts, const tracedat::Payload& payload,
                            Level level) {
  auto same = open_.end();
  for (auto open = open_.begin(); open != open_.end(); ++open) same = open->kind == event.kind ? open : same;
  if (!event.is_entry) {
    if (same == open_.end()) return;
    open_.erase(same + 1, open_.end());
    ExtendOpen(ts);
    open_.pop_back();
    return;
  }
  // A hard timer may interrupt a soft one. Otherwise no kind nests in itself, and an exit is missing.
  if (same != open_.end() && !(event.kind == Kind::kHrtimer && same->level < level))
    open_.erase(same, open_.end());
  PassWhileOpen(ts, level);
  // Shared lines have one number and several names.
  auto key = static_cast<uint64_t>(payload.Int(event.number));
  if (event.kind == Kind::kIrq) key ^= std::hash<std::string_view>()(payload.Text(event.name)) << 16;
  if (event.number.shape != tracedat::FieldFormat::Shape::kScalar) [[unlikely]] {
    key = std::hash<std::string_view>()(payload.Text(event.number));
  }
  const auto kind = static_cast<uint8_t>(static_cast<int>(event.kind) * 4 + static_cast<int>(level));
  const uint32_t source = scan_.InterruptSourceOf(kind, key, [&] { return Describe(event, payload, level); });
  open_.push_back({event.kind, level, scan_.cpu.interrupts.size()});
  scan_.cpu.interrupts.Add(ts, {ts, source, Interrupt::kOutermost});
}

}  // namespace stallscope::linux_import
