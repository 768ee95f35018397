#include "base/text.h"

#include <fmt/format.h>
#include <utf8.h>

#include <iterator>

namespace stallscope {
namespace {

char LowerLetter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::string ValidUtf8(std::string_view text) {
  if (utf8::is_valid(text.begin(), text.end())) return std::string(text);
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  return valid;
}

std::string Utf16ToUtf8(Bytes little_endian_units) {
  std::u16string units(little_endian_units.size() / 2, u'\0');
  for (size_t i = 0; i < units.size(); ++i) units[i] = Load<char16_t>(&little_endian_units[i * 2]);
  // Windows allows half a surrogate pair, which the library refuses.
  const auto is_half = [&](size_t i, unsigned half) {
    return i < units.size() && (units[i] & 0xFC00U) == half;
  };
  for (size_t i = 0; i < units.size(); ++i) {
    if (is_half(i, 0xD800) && is_half(i + 1, 0xDC00)) {
      ++i;
    } else if (is_half(i, 0xD800) || is_half(i, 0xDC00)) {
      units[i] = u'\uFFFD';
    }
  }
  return utf8::utf16to8(units);
}

std::string Printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }))
    return std::string(text);
  const std::string valid = ValidUtf8(text);
  std::string printable;
  for (auto at = valid.begin(); at != valid.end();) {
    const uint32_t code = utf8::unchecked::next(at);
    const bool reorders_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (code == '\n') {
      printable += "\\n";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      printable += fmt::format("\\x{:02x}", code);
    } else if (reorders_text || code == 0xFFFE || code == 0xFFFF) {  // XML forbids the last two.
      printable += fmt::format("\\u{:04x}", code);
    } else {
      utf8::unchecked::append(code, std::back_inserter(printable));
    }
  }
  return printable;
}

std::string Hex(Bytes bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::string FormatCount(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1 << 20) return fmt::format("{} KiB", (bytes + 1023) >> 10);
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 1024 ? fmt::format("{:.1f} MiB", mebibytes)
                          : fmt::format("{:.2f} GiB", mebibytes / 1024);
}

std::optional<uint64_t> ParseBytes(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = LowerCase(Trim(text.substr(digits)));
  const std::optional<double> number = ParseNumber<double>(text.substr(0, digits));
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g"}) {
    if (number && *number * scale < 1e18 && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib"))
      return static_cast<uint64_t>(*number * scale);
    scale *= 1024;
  }
  return std::nullopt;
}

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), LowerLetter);
  return lower;
}

bool EqualIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, LowerLetter, LowerLetter);
}

bool ContainsIgnoringCase(std::string_view text, std::string_view part) {
  return part.empty() || !std::ranges::search(text, part, {}, LowerLetter, LowerLetter).empty();
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::pair<std::string_view, std::string_view> SplitOnce(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::string_view BaseName(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

}  // namespace stallscope
