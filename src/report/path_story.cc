#include "report/path_story.h"

#include <fmt/format.h>

#include <array>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/cause_text.h"
#include "report/command_text.h"
#include "report/path_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// Of the path. A headline leaves out less.
constexpr double kWorthAHeadline = 0.01;

// "4.924 ms of its own work, 25.54 ms stalled". A frame is the work of all its threads, and of the GPU.
std::string TellShares(const PathAccount& account) {
  enum Share : uint8_t { kWork, kGpu, kStalled, kLimiter, kDisplay, kUnknown, kShares };
  const bool is_frame = account.frame.has_value();
  std::array<Duration, kShares> times{};
  const auto share_of = [&](const PathTotal& total) {
    const PathState state = total.longest.state;
    if (state == PathState::kUnknown) return kUnknown;
    if (total.is_pacing) return kLimiter;
    if (state == PathState::kRunning && (is_frame || total.longest.thread == account.path.target.thread))
      return kWork;
    if (is_frame && (state == PathState::kGpu || total.longest.evidence == Evidence::kOwnJobAhead))
      return kGpu;
    return is_frame && state == PathState::kVsync ? kDisplay : kStalled;
  };
  for (const PathTotal& total : account.totals) times[share_of(total)] += total.time;
  const std::array<const char*, kShares> names{is_frame ? "of CPU work" : "of its own work",
                                               "on the GPU",
                                               "stalled",
                                               "in a frame limiter",
                                               "waiting for the display",
                                               "unexplained"};
  std::vector<std::string> parts;
  for (size_t share = 0; share < kShares; ++share) {
    if (times[share] > Scaled(account.path.target.range.length(), kWorthAHeadline))
      parts.push_back(fmt::format("{} {}", FormatDuration(times[share]), names[share]));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

PathStory TellOfStretch(const Trace& trace, const PathAccount& account) {
  const PathTarget& target = account.path.target;
  const std::string name = DescribeTarget(trace, target);
  const std::string length = FormatDuration(target.range.length());
  std::string text = fmt::format("Over {} of {}", length, name);
  if (target.zone != kNone<ZoneId>) {
    const Zone& zone = trace.zones.all[target.zone];
    text = zone.begin_missing || zone.end_missing
               ? fmt::format("{} is cut off, and the trace has {} of it", name, length)
               : fmt::format("{} took {}", name, length);
  }
  const std::string shares = TellShares(account);
  return {shares.empty() ? text + "." : fmt::format("{}: {}.", text, shares),
          account.causes.empty() ? "" : TextOf(trace, account.causes.front()) + "."};
}

std::string HeadlineOfFrame(const Trace& trace, const PathAccount& account, const Frame& frame) {
  const PathTarget& target = account.path.target;
  std::string name = Capitalised(account.frame_name);
  if (target.thread != kNone<ThreadId>) name += " of " + trace.ThreadName(target.thread, target.range.end);
  const std::string length = FormatDuration(frame.range.length());
  if (frame.status == Frame::Status::kDropped) return name + " was presented, but never shown.";
  if (frame.status == Frame::Status::kPartial)
    return fmt::format("{} is not judged, since the trace lacks part of its {}.", name, length);
  if (!frame.is_judged())
    return fmt::format("{} took {} during {}, and is not judged.", name, length, NameOf(frame.status));
  if (!frame.is_late() && !account.budget && frame.reason != StringId::kEmpty)
    return fmt::format("{} took {}, and does not count as late. The trace's own verdict is \"{}\".", name,
                       length, trace.strings[frame.reason]);
  if (!frame.is_late()) return fmt::format("{} took {}, and was on time.", name, length);
  const std::string reason = account.causes.empty() ? "" : ReasonOf(trace, account.causes.front());
  return reason.empty() ? name + " was late."
                        : fmt::format("{} was late because {}.", Capitalised(account.frame_name), reason);
}

PathStory TellOfFrame(const Trace& trace, const PathAccount& account, const Frame& frame) {
  std::vector<std::string> lead;
  if (!account.causes.empty()) lead.push_back(TextOf(trace, account.causes.front()) + ".");
  if (frame.is_late())
    lead.push_back(fmt::format("The {} {} {}, where {} is {}.",
                               NounOf(account.causes.empty() ? Unit::kFrame : account.causes.front().unit),
                               frame.is_open ? "had not ended after" : "took",
                               FormatDuration(frame.range.length()),
                               FormatDuration(account.budget.value_or(frame.typical)),
                               account.budget ? "the budget" : "typical around it"));
  const TimeRange range = account.path.target.range;
  if (const Duration earlier = frame.range.start - range.start;
      earlier > Scaled(range.length(), kWorthAHeadline))
    lead.push_back(
        fmt::format("Its path starts {} before it does, where it leaves the path of the frame before.",
                    FormatDuration(earlier)));
  if (const std::string shares = TellShares(account); account.causes.empty() && !shares.empty())
    lead.push_back(fmt::format("On the path: {}.", shares));
  return {HeadlineOfFrame(trace, account, frame), fmt::to_string(fmt::join(lead, " "))};
}

}  // namespace

PathStory TellStory(const Trace& trace, const PathAccount& account) {
  PathStory story;
  if (account.command) {
    story = TellOfCommand(trace, account);
  } else {
    story = account.frame ? TellOfFrame(trace, account, *account.frame) : TellOfStretch(trace, account);
    story.steps = TellSteps(trace, account);
  }
  story.advice = AdviseOnPath(trace, account);
  return story;
}

}  // namespace stallscope
