#include "report/path_story.h"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "analysis/waits/waits.h"
#include "model/handovers.h"
#include "report/path_text.h"

namespace stallscope {
namespace {

constexpr size_t kMostSteps = 12;
// Less than this share of the path gets no sentence, and less than the next no advice.
constexpr double kWorthTelling = 0.02;
constexpr double kWorthAdvice = 0.05;

using GroupKey = std::tuple<PathState, ThreadId, ThreadId, CpuIndex>;
GroupKey KeyOf(const PathSegment& segment) {
  return {segment.state, segment.thread, segment.walked,
          segment.state == PathState::kContention ? segment.cpu : kNoCpu};
}

class Teller {
 public:
  Teller(const Trace& trace, const CriticalPath& path)
      : trace_(trace), path_(path), totals_(AddUp(trace, path.segments)) {}

  PathStory Tell() {
    TellHeadline();
    if (!TellInOrder()) TellLargest();
    for (const PathTotal& total : totals_) {
      if (Share(total.time) >= kWorthAdvice && story_.advice.size() < 3) Advise(total);
    }
    TellDoubts();
    return std::move(story_);
  }

 private:
  double Share(Duration time) const {
    return static_cast<double>(time) /
           static_cast<double>(std::max<Duration>(1, path_.target.range.length()));
  }
  std::string Name(ThreadId thread, const PathSegment& segment) const {
    return trace_.ThreadName(thread, segment.range.start);
  }

  template <typename Test>
  Duration TimeWhere(Test test) const {
    Duration time = 0;
    for (const PathSegment& segment : path_.segments) time += test(segment) ? segment.range.length() : 0;
    return time;
  }

  void TellHeadline() {
    const PathTarget& target = path_.target;
    const std::string length = FormatDuration(target.range.length());
    const Duration own = TimeWhere(
        [&](const PathSegment& s) { return s.state == PathState::kRunning && s.thread == target.thread; });
    const Duration unknown = TimeWhere([](const PathSegment& s) { return s.state == PathState::kUnknown; });
    const Duration stalled = target.range.length() - own - unknown;
    story_.headline = target.zone == kNone<ZoneId> && !target.frame
                          ? fmt::format("Over {} of {}", length, DescribeTarget(trace_, target))
                          : fmt::format("{} took {}", DescribeTarget(trace_, target), length);
    if (target.zone != kNone<ZoneId> && !target.frame) {
      const Zone& zone = trace_.zones.all[target.zone];
      if (zone.begin_missing || zone.end_missing)
        story_.headline =
            fmt::format("{} is cut off, and the trace has {} of it", DescribeTarget(trace_, target), length);
    }
    const char* separator = ": ";
    for (const auto& [time, what] :
         {std::pair(own, "of its own work"), {stalled, "stalled"}, {unknown, "unexplained"}}) {
      if (time > 0)
        story_.headline += fmt::format("{}{} {}", std::exchange(separator, ", "), FormatDuration(time), what);
    }
    story_.headline += ".";
  }

  std::string Sentence(const PathTotal& total) const {
    const PathSegment& segment = *total.longest;
    const std::string time = FormatDuration(total.time);
    // The particulars are those of one segment, and must not pass for those of all.
    const std::string several =
        total.stretches > 1 ? fmt::format(" over {} waits; in the longest", total.stretches) : "";
    if (segment.state == PathState::kContention)
      return fmt::format("For {}{}, {}", time, several, DescribeSegment(trace_, segment));
    std::string zone;
    if (total.main_zone != kNone<ZoneId>) {
      const double share = static_cast<double>(total.main_zone_time) / static_cast<double>(total.time);
      zone = share > 0.9
                 ? fmt::format("{} in {}", share > 0.99 ? "" : ", mostly", trace_.ZoneName(total.main_zone))
                 : fmt::format(" ({} of it in {})", FormatDuration(total.main_zone_time),
                               trace_.ZoneName(total.main_zone));
    }
    const std::string thread = Name(segment.walked, segment);
    if (segment.state == PathState::kRunning) return fmt::format("{} ran for {}{}", thread, time, zone);
    if (const auto id = static_cast<GpuJobId>(segment.detail);
        (segment.evidence == Evidence::kGpuJob || segment.evidence == Evidence::kOwnJobAhead) &&
        trace_.handovers.IsOnStream(id)) {
      const GpuJob& job = trace_.gpu.jobs[id];
      return fmt::format(
          "For {} the GPU ran work that {} launched, and that {} waited for{}; the longest is {} on {}", time,
          Name(job.thread, segment), thread, zone, ShortKernelName(trace_.strings[job.label]),
          trace_.gpu.queues[job.queue].name);
    }
    const char* verb = segment.state == PathState::kUnknown ? "is unexplained for" : "lost";
    return fmt::format("{} {} {}{}{}: {}", thread, verb, time, zone, several,
                       DescribeSegment(trace_, segment));
  }

  // One leg for each thread that the walk stood on. False if that makes too long a story.
  bool TellInOrder() {
    const std::span<const PathSegment> segments = path_.segments;
    auto first = segments.begin();
    for (size_t next = 0; next <= path_.links.size(); ++next) {
      const PathLink* link = next < path_.links.size() ? &path_.links[next] : nullptr;
      if (link != nullptr && link->kind == PathLink::Kind::kTookCore) continue;
      const auto last =
          link == nullptr ? segments.end() : std::find_if(first, segments.end(), [&](const PathSegment& s) {
            return s.range.start >= link->ts;
          });
      std::vector<PathTotal> leg = AddUp(trace_, {std::exchange(first, last), last});
      std::erase_if(leg, [&](const PathTotal& total) { return Share(total.time) < kWorthTelling; });
      std::ranges::sort(leg, {}, &PathTotal::longest);
      for (const PathTotal& total : leg) story_.steps.push_back(Sentence(total) + ".");
      if (link != nullptr) {
        const std::string handover = DescribeLink(trace_, *link) + ".";
        if (leg.empty()) story_.steps.push_back(handover);
        if (!leg.empty()) story_.steps.back() += " Then " + handover;
      }
      if (story_.steps.size() > kMostSteps) return false;
    }
    return !story_.steps.empty() || segments.empty();
  }

  void TellLargest() {
    const auto handovers = std::ranges::count_if(
        path_.links, [](const PathLink& link) { return link.kind != PathLink::Kind::kTookCore; });
    story_.steps = {fmt::format("The path passes between threads {} times. Its largest parts, each added up:",
                                handovers)};
    for (const PathTotal& total : totals_) {
      if (story_.steps.size() == kMostSteps || (story_.steps.size() > 3 && Share(total.time) < kWorthTelling))
        break;
      story_.steps.push_back(Sentence(total) + ".");
    }
  }

  std::string AdviseOnContention(const PathTotal& total) const {
    const PathSegment& segment = *total.longest;
    const std::string holder = Name(segment.thread, segment);
    const std::string delayed = Name(segment.walked, segment);
    std::string text = fmt::format("{} ({}) and {} ({}) shared CPU {}, so they ran one after the other. ",
                                   holder, DescribePriority(trace_, segment.priority), delayed,
                                   DescribePriority(trace_, segment.walked_priority), segment.cpu);
    if (segment.inverted_waiter != kNone<ThreadId>) {
      text += fmt::format("That is a priority inversion: raise {} while {} waits for it. ", delayed,
                          Name(segment.inverted_waiter, segment));
    }
    text +=
        fmt::format("Running them on separate cores would help, by at most {}", FormatDuration(total.time));
    const std::optional<CpuIndex> idle_cpu = FindIdleCpu(trace_, segment.range, segment.cpu);
    if (!idle_cpu) return text + ", but the trace shows no idle core for it.";
    Duration idle = 0;
    for (const PathSegment& other : path_.segments) {
      if (KeyOf(other) == KeyOf(segment))
        idle += IdleTimeWithin(trace_.scheduling.cpus[*idle_cpu], other.range);
    }
    return text + fmt::format("; CPU {} was idle {}.", *idle_cpu,
                              idle == total.time ? "meanwhile" : "for " + FormatDuration(idle) + " of that");
  }

  void Advise(const PathTotal& total) {
    const PathSegment& segment = *total.longest;
    const std::string thread = Name(segment.walked, segment);
    const std::string time = FormatDuration(total.time);
    if (segment.state == PathState::kContention) {
      story_.advice.push_back(AdviseOnContention(total));
    } else if (segment.state == PathState::kSleep && segment.evidence != Evidence::kStopped) {
      story_.advice.push_back(
          fmt::format("{} slept for {} on this path. Unless that paces the program, shorten the sleep or "
                      "wake it on an event.",
                      thread, time));
    } else if (segment.state == PathState::kIo) {
      story_.advice.push_back(fmt::format(
          "{} waited {} for I/O. Start the request earlier, or do not wait for it here.", thread, time));
    }
  }

  void TellDoubts() {
    const auto has = [&](Evidence evidence) {
      return std::ranges::find(path_.segments, evidence, &PathSegment::evidence) != path_.segments.end();
    };
    for (const auto& [evidence, data] : {std::pair(Evidence::kNotCovered, Data::kSwitches),
                                         {Evidence::kNoWaker, Data::kWakeUps},
                                         {Evidence::kUnnamedInterrupt, Data::kInterrupts}}) {
      const Missing* missing = trace_.FindMissing(data);
      if (missing != nullptr && has(evidence))
        story_.advice.push_back(fmt::format("Part of the path is unknown because {}. Next time, {}.",
                                            missing->why, missing->fix));
    }
    const Duration presumed =
        TimeWhere([](const PathSegment& s) { return s.state == PathState::kRunning && s.cpu == kNoCpu; });
    if (Share(presumed) >= kWorthAdvice) {
      story_.advice.push_back(fmt::format(
          "No context switches cover {} of the CPU's part, so a thread may also have slept or lost its core "
          "there. "
          "To tell, run the program under \"stallscope record\" as well, and give that file with --with.",
          FormatDuration(presumed)));
    }
    if (has(Evidence::kLostEvents) || has(Evidence::kBrokenSwitches)) {
      story_.advice.emplace_back(
          "The path crosses lost events, so what it shows before them may not have been critical. Record "
          "with larger buffers.");
    }
    const Time all_from = trace_.scheduling.all_cpus_from;
    const Duration doubtful = TimeWhere([&](const PathSegment& s) {
      return s.range.start < all_from && s.state != PathState::kRunning && s.state != PathState::kUnknown;
    });
    if (Share(doubtful) >= kWorthAdvice) {
      story_.advice.push_back(
          fmt::format("One CPU's events begin only {} into the trace. If it was not idle until then, threads "
                      "that seem to wait may have run there.",
                      FormatDuration(all_from - trace_.info.origin())));
    }
    if (path_.target.zone == kNone<ZoneId>) return;
    const Zone& zone = trace_.zones.all[path_.target.zone];
    if (zone.begin_missing || zone.end_missing) {
      story_.advice.push_back(
          fmt::format("The zone's {} is not in the trace, so its true length is not known.",
                      zone.begin_missing ? "begin" : "end"));
    } else if (zone.spans_loss) {
      story_.advice.emplace_back(
          "Events were lost inside the zone, so its begin and end may belong to different zones.");
    }
  }

  const Trace& trace_;
  const CriticalPath& path_;
  std::vector<PathTotal> totals_;
  PathStory story_;
};

}  // namespace

std::vector<PathTotal> AddUp(const Trace& trace, std::span<const PathSegment> segments) {
  struct Group {
    PathTotal total;
    std::map<StringId, Duration> by_zone;
  };
  std::map<GroupKey, Group> groups;
  for (const PathSegment& segment : segments) {
    auto& [total, by_zone] = groups[KeyOf(segment)];
    total.time += segment.range.length();
    total.stretches += &segment == segments.data() || KeyOf(*(&segment - 1)) != KeyOf(segment) ? 1 : 0;
    if (total.longest == nullptr || segment.range.length() > total.longest->range.length())
      total.longest = &segment;
    if (segment.zone == kNone<ZoneId>) continue;
    const Duration in_zone = by_zone[trace.zones.all[segment.zone].name] += segment.range.length();
    if (in_zone > total.main_zone_time)
      std::tie(total.main_zone, total.main_zone_time) = std::pair(segment.zone, in_zone);
  }
  std::vector<PathTotal> totals;
  totals.reserve(groups.size());
  for (const auto& [key, group] : groups) totals.push_back(group.total);
  std::ranges::stable_sort(totals, std::greater(), &PathTotal::time);
  return totals;
}

PathStory TellStory(const Trace& trace, const CriticalPath& path) { return Teller(trace, path).Tell(); }

}  // namespace stallscope
