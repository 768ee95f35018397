#include "analysis/diff/diff.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <set>

namespace stallscope {
namespace {

using Runs = std::vector<RunProfile>;
using Verdict = Change::Verdict;

// With one run a side there is nothing to tell run-to-run noise by, so this share of each figure stands for
// it.
constexpr double kAssumedNoise = 0.01;

// Student's t that 0.5% of draws exceed.
double CriticalValue(size_t freedom) {
  constexpr double kTable[] = {63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169};
  return freedom <= std::size(kTable) ? kTable[freedom - 1] : 2.576 + 5.93 / static_cast<double>(freedom);
}

struct Side {
  double mean = 0;
  double squares = 0;  // Of the runs' distances from it.
  double within = 0;   // The variance of the mean that the runs' own errors give.
};

Side SideOf(const Runs& runs, const std::function<Measure(const RunProfile&)>& figure) {
  const auto count = static_cast<double>(runs.size());
  Side side;
  for (const RunProfile& run : runs) side.mean += figure(run).value / count;
  for (const RunProfile& run : runs) {
    side.squares += std::pow(figure(run).value - side.mean, 2);
    side.within += std::pow(figure(run).error / count, 2);
  }
  return side;
}

std::string Magnitude(double nanoseconds) { return FormatDuration(std::llround(std::abs(nanoseconds))); }

class RunComparer {
 public:
  RunComparer(const Runs& before, const Runs& after) : before_(before), after_(after) {}

  Comparison Compare() {
    const double typical = SideOf(before_, &RunProfile::p50).mean;
    least_ = std::min(typical / 50, 0.5 * kMillisecond);
    result_.p50 = ChangeOf("p50", &RunProfile::p50, least_);
    result_.p99 = ChangeOf("p99", &RunProfile::p99, SideOf(before_, &RunProfile::p99).mean / 10);
    result_.late_share = ChangeOf("late frames", &RunProfile::late_share, 0.002);
    result_.busy = ChangeOf("path without the cap", &RunProfile::busy, least_);
    CompareCauses();
    result_.is_regression = Any(Verdict::kWorse);
    result_.verdict = Headline() + Harmless();
    AddCaveats();
    return std::move(result_);
  }

 private:
  size_t Freedom() const { return before_.size() + after_.size() - 2; }
  bool KnowsNoise() const { return Freedom() >= 2; }

  // It has changed if the interval leaves out zero, and the change is at least `least`.
  Change ChangeOf(std::string name, const std::function<Measure(const RunProfile&)>& figure,
                  double least) const {
    const Side before = SideOf(before_, figure);
    const Side after = SideOf(after_, figure);
    const double sizes = 1.0 / static_cast<double>(before_.size()) + 1.0 / static_cast<double>(after_.size());
    const double between =
        Freedom() == 0 ? 0 : (before.squares + after.squares) / static_cast<double>(Freedom()) * sizes;
    const double within = before.within + after.within;
    constexpr size_t kFreedomOfBlocks = 8;
    const double margin =
        KnowsNoise()
            ? std::max(CriticalValue(Freedom()) * std::sqrt(between),
                       CriticalValue(kFreedomOfBlocks * 2) * std::sqrt(within))
            : CriticalValue(kFreedomOfBlocks) *
                  std::sqrt(within + std::max(between, std::pow(kAssumedNoise * before.mean, 2) * sizes));
    Change change{std::move(name),
                  "",
                  before.mean,
                  after.mean,
                  after.mean - before.mean - margin,
                  after.mean - before.mean + margin};
    if (change.low > 0 && change.size() >= least) change.verdict = Verdict::kWorse;
    if (change.high < 0 && -change.size() >= least) change.verdict = Verdict::kBetter;
    return change;
  }

  bool Any(Verdict verdict) const {
    return result_.p50.verdict == verdict || result_.p99.verdict == verdict ||
           result_.late_share.verdict == verdict || result_.busy.verdict == verdict ||
           (verdict == Verdict::kWorse && has_grown_work_);
  }

  Change ChangeOfActivity(const std::string& name, const std::string& kind,
                          std::map<std::string, Measure> RunProfile::* figures) const {
    Change change = ChangeOf(
        name,
        [&](const RunProfile& run) {
          return (run.*figures).contains(name) ? (run.*figures).at(name) : Measure{};
        },
        least_);
    change.kind = kind;
    return change;
  }

  void CompareCauses() {
    std::map<std::string, std::string> kinds;
    for (const Runs* runs : {&before_, &after_}) {
      for (const RunProfile& run : *runs) kinds.insert(run.kinds.begin(), run.kinds.end());
    }
    for (const auto& [name, kind] : kinds) {
      const Change on_path = ChangeOfActivity(name, kind, &RunProfile::on_path);
      const Change work = ChangeOfActivity(name, kind, &RunProfile::work);
      if (std::max(on_path.before, on_path.after) >= least_ / 2) result_.on_path.push_back(on_path);
      // Others' noise on the path must not hide work that surely grew there.
      has_grown_work_ =
          has_grown_work_ || (on_path.verdict == Verdict::kWorse && work.verdict == Verdict::kWorse &&
                              result_.busy.size() > on_path.size() / 2);
      if (work.verdict != Verdict::kSame && std::abs(on_path.size()) < std::abs(work.size()) / 5)
        result_.off_path.push_back(work);
    }
    for (std::vector<Change>* changes : {&result_.on_path, &result_.off_path})
      std::ranges::stable_sort(*changes, std::greater(),
                               [](const Change& change) { return std::abs(change.size()); });
  }

  // Of the causes that moved the same way as the frames, those that did so beyond doubt; or else the largest.
  std::string Reasons(Verdict verdict) const {
    std::vector<std::string> sure;
    std::string likely;
    for (const Change& change : result_.on_path) {
      if (change.kind == "cap" || (change.size() > 0) != (verdict == Verdict::kWorse)) continue;
      const std::string text = fmt::format("{} {} by {}", change.name, change.size() > 0 ? "grew" : "shrank",
                                           Magnitude(change.size()));
      if (change.verdict == verdict && sure.size() < 3) sure.push_back(text);
      if (likely.empty()) likely = text;
    }
    if (!sure.empty()) return fmt::format(" On the path, {}.", fmt::join(sure, ", and "));
    return likely.empty() ? ""
                          : fmt::format(" No one cause stands out from the noise; the most, {}.", likely);
  }

  std::string NewLateCause() const {
    std::map<std::string, double> gained;
    for (const auto& [runs, sign] : {std::pair(&before_, -1.0), {&after_, 1.0}}) {
      for (const RunProfile& run : *runs) {
        for (const auto& [cause, count] : run.late_by_cause)
          gained[cause] += sign * static_cast<double>(count) / static_cast<double>(run.frames * runs->size());
      }
    }
    const auto most = std::ranges::max_element(gained, {}, [](const auto& entry) { return entry.second; });
    return most == gained.end() || most->second <= 0
               ? ""
               : fmt::format(" More frames are late for {}.", most->first);
  }

  std::string Headline() const {
    const Verdict verdict = result_.is_regression ? Verdict::kWorse : Verdict::kBetter;
    if (!Any(verdict))
      return fmt::format(
          "No regression: a typical frame took {} and now takes {}, and any change is less than {}.",
          Magnitude(result_.p50.before), Magnitude(result_.p50.after),
          Magnitude(std::max(-result_.p50.low, result_.p50.high)));
    const auto from_to = [](const Change& change) {
      return fmt::format("from {} to {}", Magnitude(change.before), Magnitude(change.after));
    };
    std::vector<std::string> parts;
    if (result_.p50.verdict == verdict) {
      parts.push_back("a typical frame went " + from_to(result_.p50));
    } else if (result_.busy.verdict == verdict) {
      parts.push_back("frames keep to their cap, but the path before it went " + from_to(result_.busy));
    } else if (result_.is_regression && has_grown_work_) {
      parts.emplace_back("the frames vary too much to show it, but their work grew");
    }
    const bool is_every_frame = !parts.empty();
    if (result_.p99.verdict == verdict) parts.push_back("the 99th percentile went " + from_to(result_.p99));
    if (result_.late_share.verdict == verdict)
      parts.push_back(fmt::format("late frames went from {:.1f}% to {:.1f}%", 100 * result_.late_share.before,
                                  100 * result_.late_share.after));
    const bool has_more_late =
        result_.is_regression && (!is_every_frame || result_.late_share.verdict == verdict);
    return fmt::format("{}: {}.{}{}", result_.is_regression ? "Regression" : "Improvement",
                       fmt::join(parts, "; "), is_every_frame ? Reasons(verdict) : "",
                       has_more_late ? NewLateCause() : "");
  }

  std::string Harmless() const {
    const auto grown = std::ranges::find(result_.off_path, Verdict::kWorse, &Change::verdict);
    if (grown == result_.off_path.end()) return {};
    return fmt::format(" Off the path, {} grew by {} a frame{}.", grown->name, Magnitude(grown->size()),
                       result_.is_regression ? "" : ", which is harmless");
  }

  void AddCaveats() {
    if (!KnowsNoise())
      result_.caveats.push_back(
          fmt::format("So few runs cannot show the noise from run to run, which is taken to be {:.0f}%. Give "
                      "three or more on each side.",
                      100 * kAssumedNoise));
    std::set<std::string> streams;
    for (const Runs* runs : {&before_, &after_}) {
      for (const RunProfile& run : *runs) streams.insert(run.stream);
    }
    if (streams.size() > 1)
      result_.caveats.push_back(
          fmt::format("The runs' frames do not all have one name: {}.", fmt::join(streams, "; ")));
  }

  const Runs& before_;
  const Runs& after_;
  double least_ = 0;  // A smaller change is not worth failing a build for.
  bool has_grown_work_ = false;
  Comparison result_;
};

}  // namespace

std::string_view NameOf(Change::Verdict verdict) {
  constexpr std::string_view kNames[] = {"same", "worse", "better"};
  return kNames[static_cast<size_t>(verdict)];
}

Comparison CompareRuns(const std::vector<RunProfile>& before, const std::vector<RunProfile>& after) {
  return RunComparer(before, after).Compare();
}

}  // namespace stallscope
