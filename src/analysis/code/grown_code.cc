#include "analysis/code/grown_code.h"

#include <array>
#include <cmath>
#include <set>
#include <unordered_map>

#include "analysis/basics/statistics.h"
#include "analysis/code/function_names.h"

namespace stallscope::code {
namespace {

// Of the growth. It is well over half, so that two functions that grew alike give their caller, not either.
constexpr double kMostOfIt = 0.62;
constexpr double kPartOfIt = 0.2;
// Under half, since the loop that yields or touches fresh pages has samples of its own.
constexpr double kShareOfUse = 0.45;
// A library's share, outside a function that it calls back, from which the loop is the library's.
constexpr double kLoopOfLibrary = 0.05;
// In samples more than usual, and in deviations of the usual count.
constexpr double kFewestToName = 3;
constexpr double kDeviationsToName = 2;
constexpr double kFewestToBeSure = 8;
constexpr double kDeviationsToBeSure = 3;

// Equal stacks together, in the order in which they first came.
class Counts {
 public:
  struct Stack {
    const CallChain* chain;
    int count;
  };

  explicit Counts(const std::vector<const CallChain*>& samples) {
    std::unordered_map<const CallChain*, size_t> places;
    for (const CallChain* chain : samples) {
      const auto [entry, is_new] = places.try_emplace(chain, stacks_.size());
      if (is_new) stacks_.push_back({chain, 0});
      ++stacks_[entry->second].count;
    }
    for (const Stack& stack : stacks_) {
      for (const Routine* routine : stack.chain->calls) {
        Tally& tally = tallies_[routine];
        if (std::exchange(tally.last, &stack) != &stack) tally.within += stack.count;
      }
      if (!stack.chain->calls.empty()) tallies_[stack.chain->calls.back()].itself += stack.count;
    }
  }

  const std::vector<Stack>& stacks() const { return stacks_; }
  int Within(const Routine* routine) const { return Of(routine).within; }
  int Itself(const Routine* routine) const { return Of(routine).itself; }

 private:
  struct Tally {
    int within = 0;
    int itself = 0;
    const Stack* last = nullptr;  // A recursive function counts once in a stack.
  };

  Tally Of(const Routine* routine) const {
    const auto found = tallies_.find(routine);
    return found == tallies_.end() ? Tally{} : found->second;
  }

  std::vector<Stack> stacks_;
  std::unordered_map<const Routine*, Tally> tallies_;
};

class GrowthFinder {
 public:
  GrowthFinder(const SampledTime& late, const SampledTime& usual)
      : late_(late.samples),
        usual_(usual.samples),
        late_weight_(Ratio(late.time, std::ssize(late.samples))),
        usual_weight_(Ratio(usual.time, std::ssize(usual.samples))),
        growth_(static_cast<double>(late.time - (usual.samples.empty() ? 0 : usual.time))) {}

  GrownCode Find(const SampledTime& late) {
    if (growth_ <= 0) return {};
    GrownCode grown = FindPlace();
    grown.use = FindUse();
    // Which of a compiler's passes had the most samples is of no use to its caller.
    if (grown.use == Use::kShader) grown.place.inner.clear();
    const auto is_of_it = [&](const CallChain* chain) {
      return measured_ == nullptr ? UseOf(*chain) == grown.use
                                  : std::ranges::count(chain->calls, measured_) > 0;
    };
    const std::vector<const CallChain*>& samples = late.samples;
    if (const auto first = std::ranges::find_if(samples, is_of_it); first != samples.end()) {
      grown.first = first - samples.begin();
      grown.last = samples.rend() - std::find_if(samples.rbegin(), samples.rend(), is_of_it) - 1;
    }
    return grown;
  }

 private:
  Use FindUse() const {
    std::array<double, kUses> growth{};
    const auto add = [&](const Counts& counts, double weight) {
      for (const Counts::Stack& stack : counts.stacks())
        growth[static_cast<size_t>(UseOf(*stack.chain))] += weight * stack.count;
      const auto* const most = std::max_element(growth.begin() + 1, growth.end());
      const bool tells = *most >= kShareOfUse * growth_ && *most >= kFewestToName * late_weight_;
      return tells ? static_cast<Use>(most - growth.begin()) : Use::kWork;
    };
    // The usual stacks are many more, and can only take away.
    return add(late_, late_weight_) == Use::kWork ? Use::kWork : add(usual_, -usual_weight_);
  }

  GrownCode FindPlace() {
    FindGrownCalls();
    if (calls_.empty()) return {};
    const size_t own = ChooseOwnFunction();
    GrownCode grown{PlaceOf(calls_, own)};
    if (grown.place.empty()) return {};
    // Reading the clock is only how the function passes its time.
    const bool is_of_call = !grown.place.call.empty() && !TellsTheTime(grown.place.call);
    const Routine* measured = own == SIZE_MAX || is_of_call ? OuterCall() : calls_[own];
    grown.time = std::llround(late_weight_ * late_.Within(measured));
    grown.usual = std::llround(usual_weight_ * usual_.Within(measured));
    grown.samples = late_.Within(measured);
    grown.is_guess = CertaintyAbout(measured) != Certainty::kSure;
    measured_ = measured;
    if (!grown.is_guess && grown.place.call.empty() && grown.place.helper.empty())
      grown.parts = FindParts(calls_.back());
    return grown;
  }

  double GrowthOf(const Routine* routine) const {
    return late_weight_ * late_.Within(routine) - usual_weight_ * usual_.Within(routine);
  }

  Certainty CertaintyAbout(const Routine* routine) const {
    return CertaintyOf(late_.Within(routine), usual_weight_ * usual_.Within(routine) / late_weight_);
  }

  bool HasMostOfIt(const Routine* routine) const {
    return GrowthOf(routine) >= kMostOfIt * growth_ && CertaintyAbout(routine) != Certainty::kChance;
  }

  // The run of calls that each have most of the growth, from the stack that has most of them. A function that
  // many others call, such as memcpy, does not continue it.
  void FindGrownCalls() {
    const auto has_most = [this](const Routine* routine) { return HasMostOfIt(routine); };
    std::pair<size_t, int> best;
    for (const Counts::Stack& stack : late_.stacks()) {
      const std::vector<const Routine*>& calls = stack.chain->calls;
      const auto first = std::ranges::find_if(calls, has_most);
      const auto last = std::find_if_not(first, calls.end(), has_most);
      const std::pair rank(std::set(first, last).size(), stack.count);
      if (rank <= best) continue;
      best = rank;
      calls_.assign(first, last);
    }
    DropCallback();
  }

  // The comparison that qsort calls is the program's, but the work was ordered by the caller of qsort.
  void DropCallback() {
    const size_t own = FindOwnFunction(calls_, calls_.size());
    const size_t outer = own == SIZE_MAX ? SIZE_MAX : FindOwnFunction(calls_, own);
    if (outer == SIZE_MAX || calls_[outer + 1]->owner != Owner::kRuntime) return;
    if (GrowthOf(calls_[outer + 1]) - GrowthOf(calls_[own]) >= kLoopOfLibrary * growth_ &&
        usual_.Within(calls_[own]) * usual_weight_ < growth_)
      calls_.resize(own);
  }

  size_t ChooseOwnFunction() const {
    size_t own = FindOwnFunction(calls_, calls_.size());
    while (own != SIZE_MAX) {
      const size_t outer = FindOwnFunction(calls_, own);
      if (outer == SIZE_MAX || !IsOnlyAHelper(own, outer)) break;
      own = outer;
    }
    return own;
  }

  // It tells the time for a loop in its caller; or usual frames run it too, and what is new is this caller.
  bool IsOnlyAHelper(size_t own, size_t outer) const {
    if (TellsTheTime(calls_[own]->name)) return true;
    const bool reads_clock = own + 1 < calls_.size() && TellsTheTime(calls_[own + 1]->name);
    if (usual_.Within(calls_[outer]) > 0) return false;
    return usual_.Within(calls_[own]) >= kFewestToName || (reads_clock && late_.Itself(calls_[outer]) > 1);
  }

  // The library's call that the place names, or else the innermost that grew.
  const Routine* OuterCall() const {
    const std::string name = PlaceOf(calls_).call;
    const auto found = std::ranges::find(calls_, name, &Routine::name);
    return found == calls_.end() ? calls_.back() : *found;
  }

  std::vector<GrownCode::Part> FindParts(const Routine* whole) const {
    constexpr size_t kMostParts = 3;
    // Each sample counts for one callee, so the parts do not overlap even where they call one another.
    std::map<std::string, std::pair<const Routine*, double>> callees;
    for (const auto& [counts, weight] :
         {std::pair(&late_, late_weight_), std::pair(&usual_, -usual_weight_)}) {
      for (const Counts::Stack& stack : counts->stacks()) {
        const std::vector<const Routine*>& calls = stack.chain->calls;
        const auto after = std::find(calls.rbegin(), calls.rend(), whole).base();
        if (after == calls.begin() || after == calls.end() || (*after)->owner == Owner::kKernel) continue;
        callees.try_emplace((*after)->name, *after, 0).first->second.second += weight * stack.count;
      }
    }
    std::vector<GrownCode::Part> parts;
    for (const auto& [name, callee] : callees) {
      const auto& [routine, growth] = callee;
      if (growth >= kPartOfIt * growth_ && CertaintyAbout(routine) == Certainty::kSure)
        parts.push_back({name, std::llround(growth)});
    }
    std::ranges::stable_sort(parts, std::greater(), &GrownCode::Part::growth);
    parts.resize(std::min(parts.size(), kMostParts));
    return parts;
  }

  Counts late_;
  Counts usual_;
  double late_weight_;  // The time that one sample stands for.
  double usual_weight_;
  double growth_;
  std::vector<const Routine*> calls_;  // Outermost first.
  const Routine* measured_ = nullptr;
};

}  // namespace

Certainty CertaintyOf(double samples, double expected) {
  const auto stands_out = [&](double fewest, double deviations) {
    return samples - expected >= std::max(fewest, deviations * std::sqrt(expected));
  };
  if (stands_out(kFewestToBeSure, kDeviationsToBeSure)) return Certainty::kSure;
  return stands_out(kFewestToName, kDeviationsToName) ? Certainty::kGuess : Certainty::kChance;
}

GrownCode FindGrownCode(const SampledTime& late, const SampledTime& usual) {
  return GrowthFinder(late, usual).Find(late);
}

}  // namespace stallscope::code
