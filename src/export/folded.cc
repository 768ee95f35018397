#include <fmt/core.h>

#include "analysis/stacks/profile.h"
#include "export/export.h"
#include "report/profile_text.h"

namespace stallscope::exporting {
namespace {

using namespace stacks;

// A profile whose frames are a process, a thread and its zones.
class ZoneProfile {
 public:
  explicit ZoneProfile(const Request& request) : request_(request), trace_(*request.trace) {
    profile_.names = names_;
    profile_.nodes.emplace_back();
  }

  const Profile& OfZones() {
    std::vector<uint32_t> nodes;
    nodes.reserve(trace_.zones.all.size());
    for (const Zone& zone : trace_.zones.all) {
      const Zone* outer = Outer(zone);
      const uint32_t parent = outer == nullptr ? NodeOf(zone.thread, zone.range.start)
                                               : nodes[Index(trace_.zones.all.IdOf(*outer))];
      nodes.push_back(Child(parent, std::string(trace_.ZoneName(trace_.zones.all.IdOf(zone)))));
      profile_.nodes[nodes.back()].self += {LengthOf(zone.range)};
      if (outer == nullptr) continue;
      Duration& outer_time = profile_.nodes[parent].self.time;
      outer_time -= std::min(outer_time, LengthOf(zone.range.ClippedTo(outer->range)));
    }
    return profile_;
  }

  const Profile& OfPath(const CriticalPath& path) {
    std::vector<std::string_view> zones;
    for (const PathSegment& segment : path.segments) {
      const Zone* zone = segment.zone == kNone<ZoneId> ? nullptr : &trace_.zones.all[segment.zone];
      uint32_t node = NodeOf(zone == nullptr ? segment.thread : zone->thread, segment.range.start);
      for (; zone != nullptr; zone = Outer(*zone))
        zones.push_back(trace_.ZoneName(trace_.zones.all.IdOf(*zone)));
      for (; !zones.empty(); zones.pop_back()) node = Child(node, std::string(zones.back()));
      if (segment.state != PathState::kRunning)
        node = Child(node, fmt::format("[{}]", NameOf(segment.state)));
      profile_.nodes[node].self += {LengthOf(segment.range)};
    }
    return profile_;
  }

 private:
  Duration LengthOf(TimeRange range) const { return request_.Clamp(range).length(); }

  const Zone* Outer(const Zone& zone) const {
    if (zone.depth == 0) return nullptr;
    const std::span<const Zone> level = trace_.zones.LevelsOf(zone.thread)[zone.depth - 1];
    const auto after = std::ranges::upper_bound(level, zone.range.start, {},
                                                [](const Zone& other) { return other.range.start; });
    return after == level.begin() ? nullptr : &*std::prev(after);
  }

  uint32_t Child(uint32_t parent, const std::string& label) {
    const auto [entry, is_new] = children_.try_emplace({parent, label}, profile_.nodes.size());
    if (is_new) profile_.nodes.push_back({names_->functions.Add({label}), parent});
    return entry->second;
  }

  uint32_t NodeOf(ThreadId thread, Time ts) {
    const ProcessId process = trace_.ProcessOf(thread, ts);
    const std::string label =
        process == kNone<ProcessId>
            ? "[unknown process]"
            : fmt::format("{} ({})", trace_.ProcessName(process), trace_.PidOf(process));
    return Child(Child(0, label), trace_.ThreadName(thread, ts));
  }

  const Request& request_;
  const Trace& trace_;
  std::shared_ptr<NamedStacks> names_ = std::make_shared<NamedStacks>();
  Profile profile_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> children_;
};

}  // namespace

Result<std::vector<std::string>> FoldStacks(const Request& request) {
  const Trace& trace = *request.trace;
  std::vector<std::string> lines;
  const auto add = [&](const std::string& line) { lines.push_back(line); };
  if (trace.samples.empty() && (!trace.zones.all.empty() || !request.paths.empty())) {
    ZoneProfile zones(request);
    WriteFolded(request.paths.empty() ? zones.OfZones() : zones.OfPath(request.paths.front()), add);
    if (lines.empty()) return Error{"it has no CPU samples, and no zone lies in this range"};
    return lines;
  }
  StackQuery query{.ranges = {request.range}};
  if (!request.paths.empty()) {
    query.measure = Measure::kPath;
    query.path = std::make_shared<CriticalPath>(request.paths.front());
  }
  const auto profile = MakeProfile(NameStacks(IndexStacks(request.trace), Detail::kFunction), query);
  if (profile->total().empty()) return Error{WhyEmpty(*profile)};
  WriteFolded(*profile, add);
  return lines;
}

}  // namespace stallscope::exporting
