#include "formats/ftrace/line.h"

#include "base/text.h"

namespace stallscope::ftrace {
namespace {

constexpr size_t kLongestLineHead = 256;

bool IsDecimalDigit(char c) { return c >= '0' && c <= '9'; }

// A thread's name may hold anything, so the head of a line is read from its right end.
class Backward {
 public:
  explicit Backward(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool Take(char c) {
    if (!rest_.ends_with(c)) return false;
    rest_.remove_suffix(1);
    return true;
  }
  template <typename Predicate>
  std::string_view TakeWhile(Predicate is_wanted) {
    size_t start = rest_.size();
    while (start > 0 && is_wanted(rest_[start - 1])) --start;
    const std::string_view taken(rest_.data() + start, rest_.size() - start);
    rest_.remove_suffix(taken.size());
    return taken;
  }
  bool TakeBlanks() {
    return !TakeWhile([](char c) { return c == ' ' || c == '\t'; }).empty();
  }
  std::string_view TakeDigits() {
    return TakeWhile([](char c) { return IsDecimalDigit(c); });
  }

 private:
  std::string_view rest_;
};

// Negative if there are none, or more than `most`.
int64_t ValueOfDigits(std::string_view digits, size_t most) {
  if (digits.empty() || digits.size() > most) return -1;
  int64_t value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

bool TakeTime(Backward& head, Line& line) {
  constexpr Duration kUnitOfFraction[] = {0,      100'000'000, 10'000'000, 1'000'000, 100'000,
                                          10'000, 1000,        100,        10,        1};
  const std::string_view last = head.TakeDigits();
  line.in_ticks = !head.Take('.');
  if (line.in_ticks) {
    line.ts = ValueOfDigits(last, 18);
    return line.ts >= 0;
  }
  const int64_t seconds = ValueOfDigits(head.TakeDigits(), 10);
  const int64_t fraction = ValueOfDigits(last, 9);
  if (seconds < 0 || seconds >= kMaxTime / kSecond || fraction < 0) return false;
  line.ts = seconds * kSecond + fraction * kUnitOfFraction[last.size()];
  return true;
}

// The third column tells the context, or the fourth on real-time kernels. No other has these letters.
uint8_t InterruptBitsOf(std::string_view flags) {
  for (const char flag : flags.substr(2, 2)) {
    if (flag == 'h' || flag == 'H') return 0x08;
    if (flag == 's') return 0x10;
    if (flag == 'z' || flag == 'Z') return 0x40;
  }
  return 0;
}

bool TakeCpuAndFlags(Backward& head, Line& line) {
  std::string_view flags = head.TakeWhile([](char c) { return c != ' ' && c != ']'; });
  head.TakeBlanks();
  std::string_view cpu;
  if (head.Take(']')) {
    cpu = head.TakeDigits();
    if (!head.Take('[')) return false;
  } else {
    cpu = flags.substr(0, flags.find_first_not_of("0123456789"));
    flags.remove_prefix(cpu.size());
    if (flags.empty()) return false;
  }
  if (!flags.empty() && (flags.size() < 3 || flags.size() > 8)) return false;
  line.flags = flags.empty() ? std::nullopt : std::optional(InterruptBitsOf(flags));
  const int64_t number = ValueOfDigits(cpu, 9);
  line.cpu = static_cast<uint32_t>(number);
  return number >= 0;
}

bool TakeThread(Backward& head, Line& line) {
  constexpr size_t kNameColumn = 16;
  head.TakeBlanks();
  line.pid = 0;
  if (head.Take(')')) {
    line.pid = static_cast<int32_t>(std::max<int64_t>(ValueOfDigits(head.TakeDigits(), 9), 0));
    head.TakeWhile([](char c) { return c == ' ' || c == '-'; });
    if (!head.Take('(')) return false;
    head.TakeBlanks();
  }
  line.tid = static_cast<int32_t>(ValueOfDigits(head.TakeDigits(), 9));
  if (line.tid < 0 || !head.Take('-')) return false;
  std::string_view name = head.rest();
  const auto skip_padding = [&] {
    while (name.starts_with(' ') || name.starts_with('\t')) name.remove_prefix(1);
  };
  skip_padding();
  if (const size_t instance = name.size() > kNameColumn ? name.find(": ") : name.npos;
      instance != name.npos) {
    name.remove_prefix(instance + 1);
    skip_padding();
  }
  // "<...>", "<idle>" or "<1234>".
  line.thread_name = name.starts_with('<') && name.ends_with('>') ? std::string_view() : name;
  return true;
}

void SplitEvent(std::string_view text, Line& line) {
  const auto skip_blanks = [&] {
    while (text.starts_with(' ')) text.remove_prefix(1);
  };
  skip_blanks();
  if (text.starts_with("(+")) {  // trace-cmd's --ts-diff.
    text = SplitOnce(text, ')').second;
    skip_blanks();
  }
  size_t end = 0;
  while (end < text.size() && text[end] != ':' && text[end] != ' ') ++end;
  if (end > 0 && end < text.size() && text[end] == ':') {
    line.event = text.substr(0, end);
    text.remove_prefix(end + 1);
    skip_blanks();
  } else if (text.starts_with('<')) {
    line.event = text.starts_with("<user") ? "user_stack" : "kernel_stack";
  } else {
    // The function tracer prints "callee <-caller", and a system call is "sys_read(fd: 3)" or "sys_read ->
    // 0".
    line.event = text.starts_with("sys_") ? "syscall" : "function";
  }
  line.body = text;
}

}  // namespace

bool ParseLine(std::string_view text, Line& line) {
  if (text.size() > kLongestLine) return false;
  const std::string_view start = text.substr(0, kLongestLineHead);
  for (size_t colon = start.find(':'); colon != start.npos; colon = start.find(':', colon + 1)) {
    Backward head(start.substr(0, colon));
    if (!TakeTime(head, line) || !head.TakeBlanks() || !TakeCpuAndFlags(head, line) ||
        !TakeThread(head, line))
      continue;
    SplitEvent(text.substr(colon + 1), line);
    return true;
  }
  return false;
}

std::optional<Loss> ParseLoss(std::string_view text) {
  const size_t label = text.find("CPU:");
  if (label == text.npos || text.find("EVENTS") == text.npos) return std::nullopt;
  auto [cpu, what] = SplitOnce(text.substr(label + 4), '[');
  const std::optional<uint32_t> number = ParseNumber<uint32_t>(Trim(cpu));
  if (!number) return std::nullopt;
  if (what.starts_with("LOST ")) what.remove_prefix(5);
  return Loss{*number, ParseNumber<uint64_t>(SplitOnce(what, ' ').first).value_or(0)};
}

bool IsRemark(std::string_view text) {
  text = Trim(text);
  constexpr std::string_view kStarts[] = {"#", "=>", "cpus=", "version =", "TRACE:", "capturing trace"};
  return text.empty() || (text.starts_with("CPU ") && text.ends_with(" is empty")) ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return text.starts_with(start); });
}

bool IsSurelyWhole(const Line& line) {
  Backward end(line.body);
  const size_t digits = end.TakeDigits().size();
  if (line.event == "sched_switch") {
    return (digits == 3 && end.rest().ends_with(" next_prio=")) ||
           (line.body.ends_with(']') && line.body.find(" ==> ") != line.body.npos);
  }
  if (line.event.starts_with("sched_wak"))
    return digits == 3 && (end.rest().ends_with(" target_cpu=") || end.rest().ends_with(" CPU:"));
  return line.event == "tracing_mark_write" && line.body.starts_with("E|");
}

}  // namespace stallscope::ftrace
