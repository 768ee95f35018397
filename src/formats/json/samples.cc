#include "formats/json/samples.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/json/scan.h"

namespace stallscope::json {
namespace {

// Whole members only. Anything but an object has none.
void ForEachToken(std::string_view object,
                  const std::function<void(std::string_view key, std::string_view token)>& visit) {
  if (!object.starts_with('{')) return;
  ForEachMember(object, 1, [&](std::string_view key, size_t at) {
    const size_t end = EndOfValue(object, at);
    if (end != kCut) visit(key, Trim(object.substr(at, end - at)));
    return end;
  });
}

}  // namespace

std::map<std::string, Frame> ReadFrames(std::string_view object) {
  std::map<std::string, Frame> frames;
  ForEachToken(object, [&](std::string_view id, std::string_view members) {
    Frame& frame = frames[Unquoted(fmt::format("\"{}\"", id))];
    ForEachToken(members, [&](std::string_view key, std::string_view token) {
      if (key == "name") frame.name = Unquoted(token);
      if (key == "category") frame.category = Unquoted(token);
      if (key == "parent" && token != "null") frame.parent = Unquoted(token);
      if (key == "kernel") frame.in_kernel = token == "true";
    });
  });
  return frames;
}

void ForEachSample(std::string_view array, const std::function<void(const Sample&)>& visit) {
  if (!array.starts_with('[')) return;
  for (size_t at = 0; (at = array.find('{', at)) != kCut;) {
    const size_t end = EndOfValue(array, at);
    if (end == kCut) return;
    Sample sample;
    ForEachToken(array.substr(at, end - at), [&](std::string_view key, std::string_view token) {
      const auto number = [&] { return ParseNumber<int64_t>(Unquoted(token)).value_or(kAbsent); };
      if (key == "ts") sample.ts = ParseMicroseconds(token).value_or(kNoTime);
      if (key == "pid") sample.pid = number();
      if (key == "tid") sample.tid = number();
      if (key == "cpu") sample.cpu = number();
      if (key == "name") sample.event = Unquoted(token);
      if (key == "sf") sample.frame = Unquoted(token);
    });
    visit(sample);
    at = end;
  }
}

}  // namespace stallscope::json
