#include "timeline/details/story.h"

#include <fmt/core.h>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/command_text.h"
#include "report/words.h"
#include "timeline/details/describe.h"
#include "timeline/details/sections.h"
#include "timeline/opening.h"

namespace stallscope::details {
namespace {

constexpr size_t kMostCasesListed = 6;
constexpr double kLeastShareOfCode = 0.1;

Duration TimeInCodeOrZones(const stacks::Flame& flame, uint32_t node) {
  if (node != 0 && (flame.CallAt(node).is_code() || flame.CallAt(node).kind == stacks::Call::Kind::kZone))
    return flame.nodes[node].time;
  Duration time = 0;
  for (const uint32_t child : flame.ChildrenOf(node)) time += TimeInCodeOrZones(flame, child);
  return time;
}

void LinkThread(const Trace& trace, ThreadId thread, Time at, const Link& link, Text& text) {
  if (thread == kNone<ThreadId> || thread == ThreadId::kIdle) return;
  const std::string name = trace.ThreadName(thread, at);
  if (!text.LinkName(fmt::format("{} (thread {})", name, trace.TidOf(thread)), link))
    text.LinkName(name, link);
}

void LinkPart(const Trace& trace, const StepPart& part, Text& text) {
  const PathSegment& longest = part.longest;
  const Time at = longest.range.start;
  const std::optional<Link> link = LinkOf(trace, longest);
  if (!link) return;
  if (const auto* object = std::get_if<ObjectRef>(&*link);
      object != nullptr && object->kind == ObjectRef::Kind::kJob)
    text.LinkName(NameOfJob(trace, object->As<GpuJobId>()), *link);
  if (longest.state == PathState::kContention)
    LinkThread(trace, longest.walked, at,
               SpotOfWait(trace, longest.walked, trace.scheduling.RunsThrough(longest.walked, at)), text);
  LinkThread(trace, longest.thread, at, *link, text);
  for (const ZoneTime& zone : std::span(part.zones).first(std::min<size_t>(part.zones.size(), 3))) {
    if (zone.zone != kNone<ZoneId>) text.LinkName(trace.ZoneName(zone.zone), SpotOfZone(trace, zone.zone));
  }
}

// A step's number zooms to it, and the threads, zones and jobs that it names lead to them.
std::vector<Row> RowsOfSteps(const Trace& trace, const PathAccount& account,
                             const std::vector<std::string>& texts) {
  std::vector<Row> rows;
  for (size_t i = 0; i < texts.size(); ++i) {
    Text text(texts[i]);
    TimeRange range = account.path.target.range;
    if (account.command && i < account.command->steps.size()) {
      const CommandStep& step = account.command->steps[i];
      range = step.cores.range;
      for (const ProcessGroup& group : step.groups) {
        if (const std::optional<Link> link = LinkOf(trace, group.parts.front().longest))
          text.LinkName(LabelOf(trace, *account.command, group.processes.front().process), *link);
      }
    } else if (i < account.steps.size()) {
      const PathStep& step = account.steps[i];
      range = step.range;
      for (const StepPart& part : step.parts) LinkPart(trace, part, text);
      for (const PathLink& link : step.then.links)
        LinkThread(trace, link.to, link.ts, SpotOfMoment(trace, link.to, link.resumed), text);
    }
    rows.push_back({Text(fmt::format("{}.", i + 1), range), std::move(text)});
  }
  return rows;
}

Section SectionOfSentences(std::string heading, const std::vector<std::string>& texts) {
  Section section{std::move(heading)};
  for (const std::string& text : texts) {
    if (!text.empty()) section.Say(Text(text));
  }
  return section;
}

void OfferCaveats(const Trace& trace, const Summary& summary, Description& description) {
  const size_t count = summary.caveats.size() + trace.problems.all().size();
  if (count > 0) description.actions.push_back({Counted(count, "caveat"), Action::kShowCaveats});
}

const Summary::Card* CardOf(const Summary& summary, const PathTarget& target) {
  // The account is of the worst case.
  const auto card = std::ranges::find_if(summary.cards, [&](const Summary::Card& each) {
    return !each.occurrences.empty() && IsPathOf(each.occurrences.front(), target);
  });
  return card == summary.cards.end() ? nullptr : &*card;
}

Section ListCases(const Summary& summary, const Summary::Card& card) {
  Section section{
      card.occurrences.size() > kMostCasesListed
          ? fmt::format("The worst {} of {}", kMostCasesListed, FormatCount(card.occurrences.size()))
          : "Where it happened",
      Section::Kind::kTable};
  for (size_t number = 0; number < std::min(card.occurrences.size(), kMostCasesListed); ++number)
    section.Say(Text(card.occurrences[number].name,
                     CaseOfFinding{static_cast<size_t>(&card - summary.cards.data()), number}));
  return section;
}

Section SectionOf(const Summary::Breakdown& breakdown) {
  Section section{breakdown.title, Section::Kind::kTable};
  for (const Summary::Share& share : breakdown.shares)
    section.rows.push_back(
        {Text(FormatDuration(share.time)),
         Text(share.name).AddFaint(fmt::format("  {:.0f}%", 100 * Ratio(share.time, breakdown.whole)))});
  return section;
}

}  // namespace

bool IsPathOf(const Summary::Occurrence& occurrence, const PathTarget& target) {
  if (occurrence.frame) return occurrence.frame == target.frame;
  return occurrence.target.thread == target.thread && occurrence.target.range == target.range;
}

std::optional<stacks::Flame> FlameBeside(const Trace& trace, const PathAccount& path, const Frames* frames) {
  // Where no wake-up says who ended a wait, the code to look at is that of the thread that worked meanwhile.
  const std::optional<Meanwhile> meanwhile =
      path.causes.empty() ? std::nullopt : path.causes.front().meanwhile;
  stacks::Flame flame = meanwhile
                            ? stacks::FlameOfRange(trace, {&meanwhile->thread, 1}, path.path.target.range)
                            : stacks::FlameOfAccount(trace, path, frames);
  if (flame.empty() || Ratio(TimeInCodeOrZones(flame, 0), flame.nodes[0].time) < kLeastShareOfCode)
    return std::nullopt;
  return flame;
}

std::optional<stacks::Flame> FlameBeside(const Trace& trace, const Explanation& explanation,
                                         const Summary::Occurrence& occurrence) {
  if (occurrence.frame)
    return FlameBeside(trace, AccountFor(trace, explanation.frames, *occurrence.frame, &explanation),
                       &explanation.frames);
  if (occurrence.stall)
    return FlameBeside(trace, *timeline::BuildStallPath(trace, *explanation.stalls, *occurrence.stall),
                       nullptr);
  return FlameBeside(trace, AccountFor(trace, occurrence.target), nullptr);
}

void AddPath(PathTarget target, Description& description) {
  if (target.range.empty()) return;
  description.Add({"Critical path", Section::Kind::kSteps, {{{}, Text().AddFaint("Working it out…")}}});
  description.actions.push_back({"Draw its path", target});
  description.pending_path = std::move(target);
}

void AddPathSteps(const Trace& trace, Description& description) {
  const std::optional<PathTarget> target = std::exchange(description.pending_path, std::nullopt);
  if (!target) return;
  const PathAccount account = AccountFor(trace, *target);
  std::ranges::find(description.sections, Section::Kind::kSteps, &Section::kind)->rows =
      RowsOfSteps(trace, account, TellSteps(trace, account));
}

Description DescribePath(const Trace& trace, const timeline::PathArea& path, const Summary& summary) {
  Description description{.title = path.story.headline, .lead = path.story.lead};
  std::vector<std::string> advice = path.story.advice;
  if (path.command) {
    // The band above and the findings beside have the totals, so the steps come first.
    description = {.title = path.area.title,
                   .closing = SectionOfSentences("In all", {path.story.headline + " " + path.story.lead})};
  } else if (const Summary::Card* card = CardOf(summary, path.path.target)) {
    if (!path.frame) description.lead = card->account;
    if (std::ranges::count(advice, card->advice) == 0) advice.insert(advice.begin(), card->advice);
  }
  description.Add({"What happened", Section::Kind::kSteps, RowsOfSteps(trace, path, path.story.steps)});
  description.Add(SectionOfSentences("What to try", advice));
  description.actions.push_back({"Zoom", path.path.target.range});
  OfferCaveats(trace, summary, description);
  return description;
}

Description DescribeFinding(const Trace& trace, const Summary& summary, const Summary::Card* card) {
  // The headlines are in the band above, and in the list of findings beside this.
  const char* whole = summary.verdict.empty() ? "" : "The whole trace.";
  Description description{.title = card == nullptr ? whole : card->kind + ".",
                          .lead = card == nullptr ? summary.verdict : card->account};
  if (card == nullptr) {
    for (const Summary::Breakdown& breakdown : summary.breakdowns) description.Add(SectionOf(breakdown));
  } else {
    description.Add(SectionOfSentences("What to try", {card->advice}));
    description.Add(ListCases(summary, *card));
    description.closing = SectionOfSentences("The whole trace", {summary.verdict});
  }
  if (description.lead.empty())
    description.lead = "Click a zone, a run, a wait or a packet to see its stack, who woke it, and its path.";
  OfferCaveats(trace, summary, description);
  return description;
}

Description DescribeCaveats(const Trace& trace, const Summary& summary) {
  Description description{.title = "How far this trace can be trusted"};
  description.Add(SectionOfSentences("Caveats", summary.caveats));
  std::vector<std::string> problems;
  for (const Problem& problem : trace.problems.all()) problems.push_back(problem.Text());
  description.Add(SectionOfSentences("Problems in the file", problems));
  return description;
}

}  // namespace stallscope::details
