#include "viewer/listing/timeline_link.h"

#include <algorithm>

namespace stallscope::viewer {

using timeline::View;

void TimelineLink::SetLines(Kind kind, Lines lines) {
  Lines& held = lines_[static_cast<size_t>(kind)];
  if (lines && lines->empty()) lines = nullptr;
  if (held == lines) return;
  held = std::move(lines);
  workspace_.Change([this](View& view) {
    view.event_lines.clear();
    for (const Lines& each : lines_) {
      if (each) view.event_lines.push_back(each);
    }
  });
}

void TimelineLink::SetLines(Kind kind, std::vector<timeline::EventLine> lines) {
  SetLines(kind, std::make_shared<const std::vector<timeline::EventLine>>(std::move(lines)));
}

void TimelineLink::CenterOn(Time ts) const {
  constexpr Duration kLeastReach = 50 * kMicrosecond;  // The very first event can never be in the centre.
  workspace_.ShowTimeline();
  workspace_.Change([&](View& view) {
    const TimeRange whole = view.trace().info.range;
    const Duration room = std::max(std::min(ts - whole.start, whole.end - ts), kLeastReach);
    const Duration reach = std::min(view.range().length() / 2, room);
    view.Show({ts - reach, ts + reach});
  });
}

void TimelineLink::Span(Time first, Time last) const {
  if (first == last) return CenterOn(first);
  workspace_.ShowTimeline();
  workspace_.Change([&](View& view) { view.Show({first, last}); });
}

}  // namespace stallscope::viewer
