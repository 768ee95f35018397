#include "formats/perf/jit_map.h"

#include <charconv>

#include "base/text.h"

namespace stallscope::perf {
namespace {

std::optional<uint64_t> TakeHexNumber(std::string_view& line) {
  auto [word, rest] = SplitOnce(line, ' ');
  line = rest;
  if (word.starts_with("0x")) word.remove_prefix(2);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number, 16);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::vector<uint64_t> JitMap::Read(std::string_view lines) {
  std::vector<uint64_t> replaced;
  ForEachLine(lines, [&](std::string_view line) { Add(line, replaced); });
  return replaced;
}

void JitMap::Add(std::string_view line, std::vector<uint64_t>& replaced) {
  constexpr size_t kLongestName = 4096;
  const uint64_t start = TakeHexNumber(line).value_or(0);
  const uint64_t end = start + TakeHexNumber(line).value_or(0);
  const std::string name = ValidUtf8(Trim(line.substr(0, kLongestName)));
  if (start == 0 || end <= start || name.empty()) return;
  const Function* first = At(start);
  for (auto old = functions_.lower_bound(first != nullptr ? first->file_offset : start);
       old != functions_.end() && old->first < end; old = functions_.erase(old)) {
    if (old->first != start || old->second.size != end - start || old->second.name != name)
      replaced.push_back(old->first);
  }
  functions_[start] = {start, end - start, name};
}

const JitMap::Function* JitMap::At(uint64_t address) const {
  const auto after = functions_.upper_bound(address);
  if (after == functions_.begin()) return nullptr;
  const Function& function = std::prev(after)->second;
  return address - function.file_offset < function.size ? &function : nullptr;
}

}  // namespace stallscope::perf
