#include "analysis/spans/frame_name.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope {

bool AreFramesNumbered(const Frames& frames) {
  return frames.streams.size() == 1 && frames.streams.front().unit != Unit::kStall;
}

std::string FrameName(const Trace& trace, const Frames& frames, size_t number) {
  const Frame& frame = frames.all[number];
  if (frames.streams[frame.stream].unit == Unit::kCommand) return "the command";
  const std::string_view noun = NounOf(frames.streams[frame.stream].unit);
  if (AreFramesNumbered(frames)) return fmt::format("{} {}", noun, number);
  return fmt::format("the {} at {:.3f} s", noun,
                     static_cast<double>(frame.range.start - trace.info.origin()) / kSecond);
}

std::string PlaceInStream(const Frames& frames, size_t number) {
  constexpr const char* kEndings[] = {"th", "st", "nd", "rd"};
  const std::vector<uint32_t>& own = frames.streams[frames.all[number].stream].frames;
  const size_t place = std::ranges::lower_bound(own, number) - own.begin() + 1;
  const size_t ending = place % 10 < std::size(kEndings) && place % 100 / 10 != 1 ? place % 10 : 0;
  return fmt::format("{}{} of {}", FormatCount(place), kEndings[ending], FormatCount(own.size()));
}

}  // namespace stallscope
