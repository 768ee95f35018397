#include "timeline/details/describe.h"

#include <fmt/core.h>

#include <ranges>

#include "analysis/concurrency/state.h"
#include "analysis/stacks/named_stacks.h"
#include "analysis/waits/wait_place.h"
#include "base/text.h"
#include "model/objects.h"
#include "report/words.h"
#include "timeline/details/sections.h"
#include "timeline/tooltip.h"

namespace stallscope::details {
namespace {

using timeline::Item;

// With more, adding up a thread's waits and walking its path would keep the reader waiting.
constexpr size_t kMostRunsRead = 100'000;

// A tooltip's rows of which the sections tell more, with links.
bool IsToldInSections(std::optional<Item> item, std::string_view label) {
  return (item == Item::kWait && label == "Why") || label.empty() || label == "In" ||
         label == "Called from" || label == "Woken by" || label == "Submitted by" ||
         label == "Requested by" || label == "Waited for the core" || label == "Was preempted for";
}

// A stretch of several segments goes by the first.
const PathSegment& SegmentAt(const CriticalPath& path, size_t first, Time ts) {
  const auto after = std::ranges::upper_bound(path.segments, ts, {},
                                              [](const PathSegment& each) { return each.range.start; });
  return path.segments[std::max<size_t>(after - path.segments.begin(), first + 1) - 1];
}

class Describer {
 public:
  Describer(const timeline::View& view, const timeline::Hit& hit, Time sample_near, bool is_folded)
      : view_(view), trace_(view.trace()), hit_(hit), sample_near_(sample_near), is_folded_(is_folded) {}

  Description Describe() {
    const timeline::Tooltip tooltip = TooltipOf(view_, hit_);
    out_.title = tooltip.title;
    for (const auto& [label, value] : tooltip.rows) {
      if (!IsToldInSections(hit_.item, label)) out_.AddFact(label, Text(value));
    }
    if (hit_.place.lane->kind == timeline::LaneKind::kThread && hit_.item != Item::kThread) {
      const auto thread = static_cast<ThreadId>(hit_.place.lane->id);
      for (Row& fact : out_.facts)
        fact.text.LinkName(ThreadLabel(trace_, thread), SpotOfThread(thread, view_.range()));
    }
    if (hit_.item) AddItem(*hit_.item, hit_.place.lane->id, hit_.id, hit_.ts);
    return std::move(out_);
  }

 private:
  // clang-format off
  void AddItem(Item item, uint32_t lane, uint32_t id, Time at) {
    const auto thread = static_cast<ThreadId>(lane);
    switch (item) {
      case Item::kRun: return AddRun(thread, id);
      case Item::kWait: return AddWait(thread, id);
      case Item::kThread: return AddThread(thread);
      case Item::kZone: return AddZone(static_cast<ZoneId>(id));
      case Item::kCall: return AddCall(ObjectsOf(trace_).calls[id]);
      case Item::kAsyncZone: return AddAsyncZone(trace_.async_zones[id]);
      case Item::kSample: return AddSample(trace_.samples[id]);
      case Item::kStackWalk: return AddStackWalk(trace_.stack_walks[id]);
      case Item::kMark: return AddMoment(trace_.marks[id].thread, trace_.marks[id].ts);
      case Item::kIdle: return AddCpuRun(trace_.scheduling.cpus[lane], id);
      case Item::kHardwareInterrupt: case Item::kDeferredInterrupt:
        return AddInterrupt(trace_.scheduling.cpus[id >> 16], id & UINT16_MAX, at);
      case Item::kJob: case Item::kQuantum: return AddQueued(RefOf(static_cast<GpuJobId>(id)));
      case Item::kPacket: return AddQueued(RefOf(static_cast<GpuPacketId>(id)));
      case Item::kFlip: return AddQueued(RefOf(static_cast<FlipId>(id)));
      case Item::kVsync: return AddVsync(lane, id);
      case Item::kSegment: return AddSegment(hit_.place.path->path.segments[id]);
      case Item::kSegmentThread: case Item::kCulprit: return AddSegment(SegmentAt(hit_.place.path->path, id, at));
      case Item::kLink: return AddHandOver(hit_.place.path->path.links[id]);
      case Item::kStackBar: return AddStackBar();
      case Item::kStackToggle: return;
      case Item::kFrame: return out_.actions.push_back({"Draw its path", FrameNumber{id}});
    }
  }
  // clang-format on

  void OfferZoom(TimeRange range) {
    if (!range.empty()) out_.actions.push_back({"Zoom", range});
  }

  void AddQueued(ObjectRef ref) { DescribeQueued(trace_, ref, is_folded_, out_); }

  void AddRun(ThreadId thread, size_t number) {
    const TimeRange range = trace_.scheduling.RunOf(thread, number).range;
    const Spot before = SpotOfWait(trace_, thread, number);
    const Spot after = SpotOfWait(trace_, thread, number + 1);
    if (number > 0) out_.AddFact("Wait before", Text(FormatDuration(before.range.length()), before));
    if (!after.range.empty()) out_.AddFact("Wait after", Text(FormatDuration(after.range.length()), after));
    OfferZoom(range);
    AddWhatEndedWait(trace_, thread, number, out_);
    AddSampledStack(trace_, thread, range, sample_near_, is_folded_, out_);
    AddWhatItStarted(trace_, thread, range, out_);
    AddPath({thread, {number > 0 ? before.range.start : range.start, range.end}}, out_);
  }

  void AddWait(ThreadId thread, size_t number) {
    const TimeRange range = SpotOfWait(trace_, thread, number).range;
    const Blocking blocking = BlockingReader(trace_).Before(thread, number);
    const code::WaitPlace where = code::PlaceOfWait(trace_, code::StackReader(trace_), blocking.wait);
    out_.AddFact("Category", Text(concurrency::TitleOf(concurrency::StateOf(blocking.kind))));
    if (blocking.wait.runnable > range.start && blocking.wait.runnable < range.end)
      out_.AddFact("Blocked for", Text(FormatDuration(blocking.wait.runnable - range.start)));
    if (const std::optional<uint8_t> reason = blocking.wait.reason)
      out_.AddFact("Wait reason", Text(trace_.scheduling.wait_reasons[*reason].name));
    out_.AddFact("Blocking call", Text(where.place.call));
    out_.AddFact("Waiting on", Text(where.object));
    if (const ZoneId zone = trace_.zones.InnermostBefore(thread, range.start + 1).zone; zone != kNone<ZoneId>)
      out_.AddFact("Inside", Text(std::string(trace_.ZoneName(zone)), SpotOfZone(trace_, zone)));
    OfferZoom(range);
    AddWhatEndedWait(trace_, thread, number, out_);
    if (!blocking.wait.preempted && blocking.cause.waker == kNone<ThreadId> &&
        blocking.cause.state == PathState::kUnknown)
      AddMeanwhile(view_, thread, range, out_);
    AddStackOfWait(trace_, blocking, false, is_folded_, out_);
    AddPath({thread, range}, out_);
    AddStackOfWait(trace_, blocking, true, is_folded_, out_);
  }

  // False if it has too many runs to go through.
  bool AddStretch(const PathTarget& target, bool shows_samples = true) {
    const auto& [thread, range] = std::tie(target.thread, target.range);
    const size_t runs =
        trace_.scheduling.RunsThrough(thread, range.end) - trace_.scheduling.RunsThrough(thread, range.start);
    const bool is_read = runs <= kMostRunsRead;
    const Missing* switches = trace_.FindMissing(Data::kSwitches);
    if (!is_read) {
      out_.actions.push_back({"Draw its path", target});
      out_.Note(fmt::format("It ran {} here. Select a shorter range to see its waits and whom it woke.",
                            Counted(runs, "time")));
    } else if (switches != nullptr && trace_.handovers.StallsOf(thread) == nullptr) {
      out_.Note(fmt::format("Its waits and its path are not known, because {}. To see them, {}.",
                            switches->why, switches->fix));
    } else {
      AddPath(target, out_);
    }
    if (shows_samples) AddSampledStack(trace_, thread, range, kNoTime, is_folded_, out_);
    if (is_read) AddLongestWaits(trace_, thread, range, out_);
    return is_read;
  }

  void AddZone(ZoneId id) {
    const PathTarget target = TargetOf(trace_, id);
    OfferZoom(target.range);
    const bool is_read = AddStretch(target);
    AddZoneContext(trace_, id, out_);
    AddWhoStarted(trace_, target.thread, target.range.start, out_);
    if (is_read) AddWhatItStarted(trace_, target.thread, target.range, out_);
  }

  void AddStackBar() {
    const std::optional<timeline::StackBar> bar = view_.stacks.BarAt(hit_);
    if (!bar) return;
    Section stack{"Stack", Section::Kind::kStack};
    for (const std::string& label : std::views::reverse(bar->stack)) {
      const auto [module, function] = SplitOnce(label, '!');
      stack.Say(function.empty() ? Text(label)
                                 : Text(stacks::Shortened(function)).AddFaint(fmt::format("  {}", module)));
    }
    out_.Add(std::move(stack));
    OfferZoom(bar->range);
    if (AddStretch({bar->thread, bar->range}, bar->samples > 0))
      AddWhatItStarted(trace_, bar->thread, bar->range, out_);
  }

  void AddCall(const ProfiledCall& call) {
    if (call.thread == ThreadId::kIdle || call.thread == kNone<ThreadId>) return;
    if (call.partial || call.range.empty()) return AddMoment(call.thread, call.range.start);
    OfferZoom(call.range);
    if (AddStretch({call.thread, call.range})) AddWhatItStarted(trace_, call.thread, call.range, out_);
  }

  void AddThread(ThreadId id) {
    const Thread& thread = trace_.threads[id];
    const TimeRange life{thread.start, thread.end == kNoTime ? kMaxTime : thread.end};
    const TimeRange range = view_.selected_range.value_or(view_.range()).ClippedTo(life);
    const char* where = view_.selected_range ? "the selection" : "view";
    if (thread.creator != kNone<ThreadId> && thread.start != kNoTime)
      out_.AddFact("Created by", NameAt(trace_, thread.creator, thread.start, id));
    if (range.empty()) return out_.Note(fmt::format("The thread does not exist at any time in {}.", where));
    if (trace_.scheduling.RunCount(id) > 0)
      out_.AddFact(
          fmt::format("Running in {}", where),
          Text(fmt::format("{} of {}", FormatDuration(hit_.place.lane->TrackOf(Item::kRun).BusyWithin(range)),
                           FormatDuration(range.length()))));
    if (AddStretch({id, range})) AddWhatItStarted(trace_, id, range, out_);
    // A thread's code and waits say more of it than one path does.
    std::ranges::stable_sort(out_.sections, {}, [](const Section& section) {
      return std::pair(section.kind == Section::Kind::kNotes, section.kind == Section::Kind::kSteps);
    });
  }

  void AddAsyncZone(const Zone& zone) {
    OfferZoom(zone.range);
    if (zone.thread != kNone<ThreadId> && !zone.begin_missing)
      AddWhere("Where it began", zone.thread, zone.range.start);
    out_.Note(
        "An async zone has no stack, waker or path: the trace does not say which threads did its work.");
  }

  void AddMoment(ThreadId thread, Time ts) {
    AddWhere("Where it was", thread, ts);
    if (thread != kNone<ThreadId> && thread != ThreadId::kIdle) AddWhoStarted(trace_, thread, ts, out_);
  }

  void AddWhere(const char* heading, ThreadId thread, Time ts) {
    if (thread == kNone<ThreadId> || thread == ThreadId::kIdle) return;
    Section section{heading};
    section.Say(
        Text("On ").Append(NameAt(trace_, thread, ts)).Append(InZoneAt(trace_, thread, ts + 1)).Add("."));
    out_.Add(std::move(section));
  }

  void AddSample(const Sample& sample) {
    out_.Add(StackSection(trace_, "Stack", sample, is_folded_));
    AddMoment(sample.thread, sample.ts);
  }

  void AddStackWalk(const StackWalk& walk) {
    out_.Add(StackSection(trace_, "Stack", walk, is_folded_));
    AddMoment(walk.thread, walk.ts);
  }

  void AddCpuRun(const Cpu& cpu, size_t number) {
    const Run run = cpu.RunAt(number);
    OfferZoom(run.range);
    Section section{fmt::format("On CPU {}", cpu.index), Section::Kind::kTable};
    const auto add = [&](const char* label, const Run& each) {
      if (each.broken || each.thread == kNone<ThreadId> || each.thread == ThreadId::kIdle) return;
      section.rows.push_back(
          {Text().AddFaint(label), NameAt(trace_, each.thread, each.range.start)
                                       .Add(", for " + FormatDuration(each.range.length()))});
    };
    if (number > 0) add("Before", cpu.RunAt(number - 1));
    add("At this time", run);
    if (number + 1 < cpu.RunCount()) add("After", cpu.RunAt(number + 1));
    out_.Add(std::move(section));
  }

  void AddInterrupt(const Cpu& cpu, uint32_t source, Time at) {
    const TimedRows<Interrupt>& all = cpu.interrupts;
    const auto range_of = [&](size_t row) { return TimeRange{all.ts[row], all.rows[row].end}; };
    const auto distance = [&](size_t row) { return std::max(all.ts[row] - at, at - all.rows[row].end); };
    std::optional<size_t> nearest;
    TimeRange longest;
    size_t count = 0;
    for (size_t row = cpu.InterruptAt(view_.range().start).value_or(all.CountBefore(view_.range().start));
         row < all.size() && all.ts[row] < view_.range().end; ++row) {
      if (all.rows[row].source != source) continue;
      if (count++ == 0 || range_of(row).length() > longest.length()) longest = range_of(row);
      if (at != kNoTime && (!nearest || distance(row) < distance(*nearest))) nearest = row;
    }
    if (!nearest) return;
    const TimeRange range = range_of(*nearest);
    out_.AddFact("Start", Text(TimeOf(trace_, range.start)));
    out_.AddFact("Length", Text(FormatDuration(range.length())));
    out_.AddFact(fmt::format("Longest of {} in view", FormatCount(count)),
                 Text(FormatDuration(longest.length()), longest));
    OfferZoom(range);
    const Run run = cpu.RunAt(cpu.RunNumberAt(range.start));
    if (!cpu.switches.empty() && !run.broken) AddWhere("What it interrupted", run.thread, range.start);
    AddWoken(
        trace_, range, [&](const Wait& wait, const WakeCause&) { return wait.wake->cpu == cpu.index; }, out_);
  }

  void AddVsync(uint32_t display, size_t number) {
    constexpr Duration kNear = kMillisecond;
    const Time ts = trace_.gpu.displays[static_cast<DisplayId>(display)].vsyncs[number];
    Section shown{"It showed"};
    for (const Flip& flip : trace_.gpu.flips) {
      const ObjectRef ref = RefOf(trace_.gpu.flips.IdOf(flip));
      if (Index(flip.display) == display && flip.shown == ts) shown.Say(Text(NameOf(trace_, ref), ref));
    }
    out_.Add(std::move(shown));
    AddWoken(
        trace_, {ts - kNear, ts + kNear},
        [&](const Wait&, const WakeCause& cause) {
          return cause.evidence == Evidence::kDisplay && cause.detail == display;
        },
        out_);
  }

  // With the sections of what it is a part of.
  void AddPartOf(const char* label, const Link& whole) {
    const auto* spot = std::get_if<Spot>(&whole);
    if (spot == nullptr) {
      const ObjectRef ref = std::get<ObjectRef>(whole);
      out_.AddFact(label, Text(NameOf(trace_, ref), ref));
      return AddQueued(ref);
    }
    if (spot->item == Item::kThread) return;
    const char* noun = spot->item == Item::kRun ? "run" : (spot->item == Item::kWait ? "wait" : "zone");
    out_.AddFact(label, Text(fmt::format("a {} of {}", noun, FormatDuration(spot->range.length())), whole));
    const std::vector<Row> facts = out_.facts;
    AddItem(spot->item, spot->lane.second, spot->id, spot->at);
    out_.facts = facts;
  }

  void AddSegment(const PathSegment& segment) {
    if (const std::optional<Link> whole = LinkOf(trace_, segment)) AddPartOf("Part of", *whole);
  }

  void AddHandOver(const PathLink& link) {
    out_.AddFact("From", NameAt(trace_, link.from, link.ts, link.to));
    out_.AddFact("To", NameAt(trace_, link.to, link.resumed, link.from));
    if (trace_.scheduling.RunCount(link.to) > 0)
      AddPartOf("It ends",
                SpotOfWait(trace_, link.to, trace_.scheduling.RunsThrough(link.to, link.resumed - 1)));
  }

  const timeline::View& view_;
  const Trace& trace_;
  const timeline::Hit& hit_;
  Time sample_near_;
  bool is_folded_;
  Description out_;
};

}  // namespace

Description Describe(const timeline::View& view, const Subject& subject, bool folds_stacks) {
  Description description;
  if (const auto* hit = std::get_if<timeline::Hit>(&subject.what)) {
    description = Describer(view, *hit, subject.sample_near, folds_stacks).Describe();
  } else if (const auto* range = std::get_if<TimeRange>(&subject.what)) {
    DescribeRange(view, *range, folds_stacks, description);
  } else {
    DescribeDiskRequest(view.trace(), std::get<DiskRequestId>(subject.what), description);
  }
  if (!folds_stacks && std::ranges::count(description.sections, Section::Kind::kStack, &Section::kind) > 0)
    description.actions.push_back({"Shorten stacks", Action::kFoldStacks});
  return description;
}

}  // namespace stallscope::details
