#include "base/printf.h"

#include <fmt/printf.h>

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace stallscope {
namespace {

// A width comes from the trace, so it must not be able to ask for gigabytes.
constexpr int kMaxWidth = 256;

std::string_view TakeAny(std::string_view& format, std::string_view letters) {
  const std::string_view taken = format.substr(0, format.find_first_not_of(letters));
  format.remove_prefix(taken.size());
  return taken;
}

bool TakePrefix(std::string_view& format, std::string_view prefix) {
  if (!format.starts_with(prefix)) return false;
  format.remove_prefix(prefix.size());
  return true;
}

int TakeWidth(std::string_view& format, PrintfArguments& arguments) {
  const int width = TakePrefix(format, "*") ? static_cast<int>(arguments.NextNumber(4))
                                            : ParseNumber<int>(TakeAny(format, "0123456789")).value_or(0);
  return std::clamp(width, 0, kMaxWidth);
}

size_t TakeSize(std::string_view& format, size_t long_size, size_t pointer_size) {
  if (TakePrefix(format, "I64")) return 8;
  if (TakePrefix(format, "I32")) return 4;
  const std::string_view length = TakeAny(format, "hlLjztIw");
  if (length.empty()) return 4;
  if (length == "hh") return 1;
  if (length == "h") return 2;
  if (length == "l") return long_size;
  return length == "z" || length == "t" || length == "I" ? pointer_size : 8;
}

}  // namespace

std::string FormatPrintf(std::string_view format, size_t long_size, size_t pointer_size,
                         PrintfArguments& arguments) {
  std::string text;
  while (!format.empty()) {
    const auto [literal, rest] = SplitOnce(format, '%');
    text += literal;
    if (rest.empty()) return text += format.substr(literal.size());
    const std::string_view from_percent = format.substr(literal.size());
    format = rest;
    std::string spec = "%" + std::string(TakeAny(format, "-+ #0"));
    if (const int width = TakeWidth(format, arguments); width > 0) spec += std::to_string(width);
    if (TakePrefix(format, ".")) spec += "." + std::to_string(TakeWidth(format, arguments));
    const size_t size = TakeSize(format, long_size, pointer_size);
    const char conversion = format.empty() ? '\0' : format.front();
    format.remove_prefix(format.empty() ? 0 : 1);
    const auto is = [&](std::string_view letters) {
      return letters.find(conversion) != std::string_view::npos;
    };
    const auto unused_bits = static_cast<int>(64 - 8 * size);
    if (is("di")) {
      text += fmt::sprintf(spec + "d",
                           static_cast<int64_t>(arguments.NextNumber(size) << unused_bits) >> unused_bits);
    } else if (is("uxXo")) {
      text += fmt::sprintf(spec + conversion, arguments.NextNumber(size) << unused_bits >> unused_bits);
    } else if (is("fFeEgGaA")) {
      text += fmt::sprintf(spec + conversion, std::bit_cast<double>(arguments.NextNumber(8)));
    } else if (is("sS")) {
      text += fmt::sprintf(spec + "s", ValidUtf8(arguments.NextText()));
    } else if (is("cC")) {
      text += static_cast<char>(arguments.NextNumber(1));
    } else if (is("p")) {
      text += arguments.NextPointer(format);
    } else {
      text +=
          from_percent.starts_with("%%") ? "%" : from_percent.substr(0, from_percent.size() - format.size());
    }
  }
  return text;
}

}  // namespace stallscope
