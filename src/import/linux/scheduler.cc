#include "import/linux/scheduler.h"

#include "base/text.h"

namespace stallscope::linux_import {
namespace {

struct StateLetter {
  char letter;
  const char* name;
};

// The index is the model's wait reason.
constexpr StateLetter kStates[] = {
    {'?', "blocked"},    {'S', "sleeping (S)"}, {'D', "uninterruptible (D)"}, {'T', "stopped (T)"},
    {'t', "traced (t)"}, {'P', "parked (P)"},   {'I', "idle worker (I)"}};

}  // namespace

std::vector<WaitReason> WaitReasons() {
  std::vector<WaitReason> reasons;
  for (const StateLetter& state : kStates)
    reasons.push_back({.name = state.name, .is_in_mid_work = state.letter == 'D'});
  return reasons;
}

SwitchReader::SwitchReader(const tracedat::EventFormat& format, bool big_endian)
    : words_(format, {"prev_pid", "next_pid", "prev_prio", "next_prio", "prev_state"}, big_endian) {
  const tracedat::FieldFormat& prev_name = format.Find("prev_comm");
  const tracedat::FieldFormat& next_name = format.Find("next_comm");
  if (prev_name.size >= sizeof(Sighting::Name) && next_name.size >= sizeof(Sighting::Name)) {
    prev_name_ = prev_name.offset;
    next_name_ = next_name.offset;
    names_end_ = size_t{std::max(prev_name_, next_name_)} + sizeof(Sighting::Name);
  }
  // The print format lists the states as { 0x0001, "S" }.
  for (std::string_view rest = SplitOnce(format.print_format, '{').second; !rest.empty();
       rest = SplitOnce(rest, '{').second) {
    const auto [number, after] = SplitOnce(rest.substr(0, 64), ',');
    const std::string_view letter = SplitOnce(after, '"').second;
    if (const auto bit = ParseNumber<uint64_t>(Trim(number)); bit && !letter.empty())
      AddLetter(*bit, letter.front());
  }
  if (lettered_bits_ != 0) return;
  constexpr std::string_view kLettersSinceLinux414 = "SDTtXZPI";
  for (size_t i = 0; i < kLettersSinceLinux414.size(); ++i)
    AddLetter(uint64_t{1} << i, kLettersSinceLinux414[i]);
}

void SwitchReader::AddLetter(uint64_t bit, char letter) {
  if (bit == 0) return;
  lettered_bits_ |= bit;
  if (letter == 'X' || letter == 'Z' || letter == 'x') exit_bits_ |= bit;
  // Older kernels write an idle worker's state as D together with N, for "no load".
  if (letter == 'N') {
    idle_bits_ = bit;
    letter = 'I';
  }
  const auto* state = std::ranges::find(kStates, letter, &StateLetter::letter);
  reason_of_bit_[std::countr_zero(bit)] = state == std::end(kStates) ? 0 : state - kStates;
}

WakeReader::WakeReader(const tracedat::EventFormat& format, WakeKind kind, bool big_endian)
    : words_(format, {"common_pid", "pid", kind == WakeKind::kMigrated ? "dest_cpu" : "target_cpu"},
             big_endian),
      from_cpu_(format.Find("orig_cpu")),
      success_(format.Find("success")),
      kind_(kind) {}

std::optional<WakeKind> WakeKindOf(std::string_view event) {
  if (event == "sched_waking") return WakeKind::kWoken;
  if (event == "sched_wakeup") return WakeKind::kQueued;
  if (event == "sched_wakeup_new") return WakeKind::kCreated;
  if (event == "sched_migrate_task") return WakeKind::kMigrated;
  return std::nullopt;
}

}  // namespace stallscope::linux_import
