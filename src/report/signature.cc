#include "report/signature.h"

#include <fmt/format.h>

#include <cctype>

#include "analysis/causes/unexplained.h"
#include "report/activity_text.h"

namespace stallscope {
namespace {

// Shorter numbers are often part of a name, as in x264 or Sha256.
constexpr size_t kDigitsOfAnId = 5;
// In a zone's name, one digit numbers a stage, and more number what it worked on.
constexpr size_t kDigitsOfAnItem = 2;
// Shorter runs of the letters a to f and digits are often words.
constexpr size_t kDigitsOfAHash = 8;

constexpr std::string_view kDecimalDigits = "0123456789";

bool IsHexadecimal(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

bool IsAddressOrHash(std::string_view word) {
  if (word.starts_with("0x")) return IsHexadecimal(word.substr(2));
  if (word.starts_with('h')) word.remove_prefix(1);  // As Rust ends a function's name.
  return word.size() >= kDigitsOfAHash && IsHexadecimal(word);
}

// Digits before a small letter, as in cc1plus, are part of the name.
std::string MaskNumbersInWord(std::string_view word, size_t least_digits) {
  std::string masked;
  while (!word.empty()) {
    const size_t digits = std::min(word.find_first_not_of(kDecimalDigits), word.size());
    const bool ends = digits == word.size() || std::islower(static_cast<uint8_t>(word[digits])) == 0;
    const size_t length = std::max<size_t>(digits, 1);
    masked += digits >= least_digits && ends ? std::string_view("#") : word.substr(0, length);
    word.remove_prefix(length);
  }
  return masked;
}

// A '#' for each address, hash and UUID, and for each number of at least so many digits.
std::string MaskNumbers(std::string_view name, size_t least_digits) {
  std::string masked;
  while (!name.empty()) {
    const auto end = std::ranges::find_if(name, [](uint8_t c) { return std::isalnum(c) == 0; });
    const std::string_view word = name.substr(0, std::max<size_t>(end - name.begin(), 1));
    const bool continues_id = masked.ends_with("#-") && IsHexadecimal(word);
    if (continues_id) {
      masked.pop_back();
    } else {
      masked +=
          IsAddressOrHash(word) ? "#" : MaskNumbersInWord(word, masked.ends_with('#') ? 1 : least_digits);
    }
    if (masked.ends_with("##")) masked.pop_back();
    name.remove_prefix(word.size());
  }
  return masked;
}

// Code without a symbol goes by its module, since each build moves it.
std::string LastingNameOfCode(std::string_view name) {
  return MaskNumbers(name.substr(0, name.find("+0x")), kDigitsOfAnId);
}

std::string LastingNameOfProcess(const Trace& trace, ProcessId process) {
  if (process == kNone<ProcessId> || trace.processes[process].name == StringId::kEmpty) return {};
  return MaskNumbers(trace.ProcessName(process), kDigitsOfAnId);
}

// From the outside in. What strikes a program from outside goes by the culprit alone: its victim is chance.
std::vector<std::string> LastingNamesOf(const Trace& trace, const Cause& cause, Time at) {
  using enum CauseKind;
  constexpr const char* kFaults[] = {"program", "compositor", "display", "timing", "queue", "replaced", ""};
  if (cause.detail == CauseDetail::kPlatform) return {kFaults[static_cast<size_t>(cause.fault)]};
  if (cause.request.kind == Whereabouts::Kind::kAtClient) return {"the client"};
  if (cause.awaited_rank != kNone<ShareId>) return {MaskNumbers(cause.object(), kDigitsOfAnId)};
  if (cause.detail == CauseDetail::kRecording || cause.detail == CauseDetail::kSlowerCore ||
      cause.detail == CauseDetail::kStolenTime || cause.kind == kThrottled || cause.kind == kDisplay)
    return {};
  if (cause.kind == kStopped)
    return {MaskNumbers(cause.object().substr(0, cause.object().rfind(" (")), kDigitsOfAnId)};
  if (cause.kind == kGpuRival && cause.gpu_shares) return {MaskNumbers(cause.gpu_shares->rival_name, 1)};
  const ProcessId process = trace.ProcessOf(cause.thread, at);
  const std::string program = LastingNameOfProcess(trace, process);
  ActivityName activity = cause.activity;
  if (cause.stuck) activity.name = trace.ZoneName(cause.longest.zone);
  if (MaskNumbers(activity.name, 1) == MaskNumbers(program, 1)) activity.name.clear();  // Its main thread.
  // A zone's name still has its number only if the trace has few of them, as with "Pass 1" and "Pass 2".
  const bool is_zone = cause.longest.zone != kNone<ZoneId> && !cause.stuck && !activity.is_on_gpu() &&
                       activity.name == trace.ZoneName(cause.longest.zone);
  const std::string subject = MaskNumbers(SubjectOf(activity), is_zone ? kDigitsOfAnItem : 1);
  if (cause.kind == kInterrupt) return {subject};
  if (cause.kind == kContention || cause.kind == kInversion) {
    const bool has_subject = cause.taken_core == kNoCpu && (process == cause.program || program.empty());
    return {MaskNumbers(program, 1), has_subject ? subject : ""};
  }
  const code::Place& place =
      cause.place().empty() && cause.waiter ? cause.waiter->where.place : cause.place();
  // With few samples chance decides the function, and for running time also which of its calls has most.
  return {program,
          subject,
          cause.ran.is_guess ? "" : MaskNumbers(place.source, 1),
          cause.ran.is_guess ? "" : LastingNameOfCode(place.function),
          cause.ran.is_guess || !cause.ran.place.function.empty() ? "" : LastingNameOfCode(place.call),
          MaskNumbers(cause.request.peer, 1)};
}

}  // namespace

std::string SignatureOf(CauseKind kind, std::string_view program) {
  if (program.empty()) return std::string(NameOf(kind));
  return fmt::format("{} {} {}", NameOf(kind), kind == CauseKind::kContention ? "from" : "in",
                     MaskNumbers(program, kDigitsOfAnId));
}

std::string SignatureOf(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  using enum CauseKind;
  const Cause& cause = explanation.CauseOf(finding);
  const Frame& frame = explanation.frames.all[explanation.WorstOf(finding).frame];
  // Chance decides in which thread the worst of these was.
  if (IsUnexplained(cause) && !frame.is_open) return std::string(NameOf(cause.kind));
  std::string signature =
      fmt::format("{}{}{}{}", frame.is_hang() ? "hang: " : "", cause.request.ahead ? "queued: " : "",
                  cause.longest.evidence == Evidence::kPutAside ? "put aside: " : "", NameOf(cause.kind));
  if (cause.detail != CauseDetail::kNone) signature += fmt::format(" ({})", NameOf(cause.detail));
  const bool is_rival = cause.kind == kContention || cause.kind == kInversion || cause.kind == kGpuRival ||
                        cause.kind == kInterrupt || cause.kind == kStopped ||
                        cause.awaited_rank != kNone<ShareId>;
  if (!is_rival && cause.waiter && cause.waiter->is_on_lock) signature += " under a lock";
  std::vector<std::string> names = LastingNamesOf(trace, cause, frame.range.end);
  std::erase(names, "");
  names.erase(std::ranges::unique(names).begin(), names.end());
  if (names.empty()) return signature;
  return fmt::format("{} {} {}", signature, is_rival ? "from" : "in", fmt::join(names, " > "));
}

}  // namespace stallscope
