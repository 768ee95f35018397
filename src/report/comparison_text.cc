#include "report/comparison_text.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/causes/cause.h"
#include "report/activity_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

std::string Magnitude(double nanoseconds) { return FormatDuration(std::llround(std::abs(nanoseconds))); }
std::string Signed(double nanoseconds) { return (nanoseconds < 0 ? "-" : "+") + Magnitude(nanoseconds); }
std::string FromTo(const Change& change) {
  return fmt::format("from {} to {}", Magnitude(change.before), Magnitude(change.after));
}

std::string_view WordFor(Change::Verdict verdict) {
  constexpr std::string_view kWords[] = {"same", "worse", "better"};
  return kWords[static_cast<size_t>(verdict)];
}
std::string_view WordFor(Change::Excuse excuse) {
  constexpr std::string_view kWords[] = {"", "slack", "made up for", "the machine's", "off the path"};
  return kWords[static_cast<size_t>(excuse)];
}

bool IsCap(const Change& change) { return Activity{change.activity.kind}.is_rounding(); }

// Of the activities that moved the same way as the frames, those that did so beyond doubt; or else the
// largest.
std::string ReasonsFor(const Comparison& comparison, Change::Verdict verdict) {
  constexpr size_t kMostReasons = 3;
  std::vector<std::string> sure;
  std::string likely;
  for (const Change& change : comparison.on_path) {
    if ((IsCap(change) && change.verdict != verdict) ||
        (change.size() > 0) != (verdict == Change::Verdict::kWorse))
      continue;
    const std::string text = fmt::format("{} {} by {}", Describe(change.activity),
                                         change.size() > 0 ? "grew" : "shrank", Magnitude(change.size()));
    if (change.verdict == verdict && sure.size() < kMostReasons) sure.push_back(text);
    if (likely.empty() && std::abs(change.size()) >= kMicrosecond) likely = text;
  }
  if (!sure.empty()) return fmt::format(" On the path, {}.", fmt::join(sure, ", and "));
  return likely.empty() ? "" : fmt::format(" No one cause stands out from the noise; the most, {}.", likely);
}

std::string WhatEveryFrameDid(const Comparison& comparison, Change::Verdict verdict) {
  if (comparison.p50.verdict == verdict) return "a typical frame went " + FromTo(comparison.p50);
  const bool is_capped = std::ranges::any_of(comparison.on_path, IsCap);
  if (comparison.busy.verdict == verdict)
    return (is_capped ? "frames keep to their cap, but the path before it went "
                      : "a typical frame's path went ") +
           FromTo(comparison.busy);
  if (std::ranges::count(comparison.on_path, verdict, &Change::verdict) == 0) return {};
  return fmt::format("the frames' lengths do not show it, but a part of each {}",
                     verdict == Change::Verdict::kWorse ? "grew" : "shrank");
}

std::string HeadlineOf(const Comparison& comparison) {
  const bool is_worse = comparison.is_regression();
  const Change::Verdict verdict = is_worse ? Change::Verdict::kWorse : Change::Verdict::kBetter;
  if (!comparison.Has(verdict))
    return fmt::format(
        "No regression: a typical frame took {} and now takes {}, and any change in that is less than {}.",
        Magnitude(comparison.p50.before), Magnitude(comparison.p50.after),
        Magnitude(std::max(-comparison.p50.low, comparison.p50.high)));
  std::vector<std::string> parts;
  const bool has_hang = comparison.hang.verdict == verdict;
  if (has_hang)
    parts.push_back(is_worse ? "the program hung, for at least " + Magnitude(comparison.hang.after)
                             : "the program no longer hangs");
  const std::string every_frame = WhatEveryFrameDid(comparison, verdict);
  if (!every_frame.empty()) parts.push_back(every_frame);
  if (comparison.stall.verdict == verdict && !has_hang)
    parts.push_back("the time lost in the longest stall went " + FromTo(comparison.stall));
  if (comparison.p99.verdict == verdict)
    parts.push_back("the 99th percentile went " + FromTo(comparison.p99));
  const Change& late = comparison.late_share;
  if (late.verdict == verdict)
    parts.push_back(
        fmt::format("late frames went from {:.1f}% to {:.1f}%", 100 * late.before, 100 * late.after));
  std::string text = fmt::format("{}: {}.", is_worse ? "Regression" : "Improvement", fmt::join(parts, "; "));
  if (!every_frame.empty()) text += ReasonsFor(comparison, verdict);
  if (is_worse && !has_hang && comparison.new_late_cause && (every_frame.empty() || late.verdict == verdict))
    text += fmt::format(" More frames are late for {}.", Describe(*comparison.new_late_cause));
  return text;
}

const Change* FindExcusedGrowth(const std::vector<Change>& changes, Change::Excuse excuse) {
  const auto found = std::ranges::find_if(
      changes, [&](const Change& change) { return change.excuse == excuse && change.size() > 0; });
  return found == changes.end() ? nullptr : &*found;
}

std::string RemarkOn(const Change& change) {
  if (change.verdict != Change::Verdict::kSame) return std::string(WordFor(change.verdict));
  return change.excuse == Change::Excuse::kOffPath ? "" : std::string(WordFor(change.excuse));
}

std::vector<std::string> RowOf(const std::string& name, const Change& change, bool has_interval = true) {
  return {"  " + name,
          Magnitude(std::max(change.before, 0.0)),
          Magnitude(std::max(change.after, 0.0)),
          Signed(change.size()),
          has_interval ? fmt::format("{} to {}", Signed(change.low), Signed(change.high)) : "",
          RemarkOn(change)};
}

Json TimesToJson(const Change& change, bool has_interval = true) {
  Json json{{"before_ns", std::llround(change.before)},
            {"after_ns", std::llround(change.after)},
            {"change_ns", std::llround(change.size())}};
  if (has_interval)
    json.update(Json{{"low_ns", std::llround(change.low)}, {"high_ns", std::llround(change.high)}});
  json["verdict"] = WordFor(change.verdict);
  return json;
}

Json ActivitiesToJson(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) {
    list.push_back({{"what", Describe(change.activity)},
                    {"kind", IsCap(change) ? "cap" : NameOf(CauseKindOf({change.activity.kind}))}});
    list.back().update(TimesToJson(change));
    list.back()["note"] = TextOrNull(WordFor(change.excuse));
  }
  return list;
}

}  // namespace

std::string VerdictOf(const Comparison& comparison) {
  std::string text = HeadlineOf(comparison);
  const Change* moved = FindExcusedGrowth(comparison.on_path, Change::Excuse::kMadeUpFor);
  if (moved != nullptr && !comparison.is_regression())
    text += fmt::format(" On the path, {} grew by {}, but other parts shrank to make up for it.",
                        Describe(moved->activity), Magnitude(moved->size()));
  if (const Change* grown = FindExcusedGrowth(comparison.off_path, Change::Excuse::kOffPath))
    text += fmt::format(" Off the path, {} grew by {} a frame{}.", Describe(grown->activity),
                        Magnitude(grown->size()), comparison.is_regression() ? "" : ", which is harmless");
  return text;
}

std::vector<std::string> CaveatsOf(const Comparison& comparison) {
  std::vector<std::string> caveats;
  if (comparison.assumed_noise > 0)
    caveats.push_back(
        fmt::format("So few runs cannot show the noise from run to run, which is taken to be {:.0f}%. Give "
                    "three or more on each side.",
                    100 * comparison.assumed_noise));
  if (comparison.disturbance != 0)
    caveats.push_back(
        fmt::format("Other programs took {} {} of a typical frame than before, which counts as noise too.",
                    Magnitude(comparison.disturbance), comparison.disturbance > 0 ? "more" : "less"));
  if (comparison.streams.size() > 1)
    caveats.push_back(
        fmt::format("The runs' frames do not all have one name: {}.", fmt::join(comparison.streams, "; ")));
  return caveats;
}

std::vector<std::vector<std::string>> TableOf(const Comparison& comparison) {
  constexpr size_t kActivitiesShown = 8;
  const Change& late = comparison.late_share;
  std::vector<std::vector<std::string>> rows{
      {comparison.streams.front(), fmt::format("Before ({})", comparison.runs_before),
       fmt::format("After ({})", comparison.runs_after), "Change", "99% interval"},
      RowOf("p50", comparison.p50),
      RowOf("p99", comparison.p99),
      RowOf("path without the cap", comparison.busy),
      {"  late frames", fmt::format("{:.1f}%", 100 * late.before), fmt::format("{:.1f}%", 100 * late.after),
       fmt::format("{:+.1f}%", 100 * late.size()),
       fmt::format("{:+.1f}% to {:+.1f}%", 100 * late.low, 100 * late.high), RemarkOn(late)}};
  for (const auto& [name, change] :
       {std::pair("longest stall", &comparison.stall), {"hang", &comparison.hang}}) {
    if (change->before > 0 || change->after > 0) rows.push_back(RowOf(name, *change, false));
  }
  for (const auto& [heading, changes] :
       {std::pair("On a frame's path", &comparison.on_path), {"Off the path", &comparison.off_path}}) {
    if (changes->empty()) continue;
    rows.emplace_back();
    rows.emplace_back(1, heading);
    for (size_t i = 0; i < changes->size(); ++i) {
      const Change& change = (*changes)[i];
      if (i < kActivitiesShown || change.verdict == Change::Verdict::kWorse)
        rows.push_back(RowOf(Describe(change.activity), change));
    }
  }
  return rows;
}

Json ToJson(const Comparison& comparison) {
  const Change& late = comparison.late_share;
  return {{"verdict", VerdictOf(comparison)},
          {"regression", comparison.is_regression()},
          {"p50", TimesToJson(comparison.p50)},
          {"p99", TimesToJson(comparison.p99)},
          {"path", TimesToJson(comparison.busy)},
          {"late_share",
           {{"before", late.before},
            {"after", late.after},
            {"change", late.size()},
            {"low", late.low},
            {"high", late.high},
            {"verdict", WordFor(late.verdict)}}},
          {"stall", TimesToJson(comparison.stall, false)},
          {"hang", TimesToJson(comparison.hang, false)},
          {"on_path", ActivitiesToJson(comparison.on_path)},
          {"off_path", ActivitiesToJson(comparison.off_path)},
          {"caveats", CaveatsOf(comparison)}};
}

}  // namespace stallscope
