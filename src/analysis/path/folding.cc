// Neighbours are joined, those first whose joining loses the least information about what happened when.
#include "analysis/path/folding.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/path/thresholds.h"

namespace stallscope {
namespace {

// Times are shares of the whole.
struct Mix {
  size_t end = 0;
  double time = 0;
  std::vector<double> by_kind;
  double loss = 0;  // Of joining the next.

  size_t MainKind() const { return std::ranges::max_element(by_kind) - by_kind.begin(); }
};

// The entropy of the two together, less that of each, all weighted by time. It is 0 for equal mixes.
double LossOfJoining(const Mix& a, const Mix& b) {
  const auto blur = [](double x, double y) {
    return x <= 0 || y <= 0 ? 0 : (x + y) * std::log(x + y) - x * std::log(x) - y * std::log(y);
  };
  double loss = blur(a.time, b.time);
  for (size_t kind = 0; kind < a.by_kind.size(); ++kind) loss -= blur(a.by_kind[kind], b.by_kind[kind]);
  return loss;
}

class Folder {
 public:
  explicit Folder(std::span<const FoldItem> items) {
    double whole = 0;
    size_t kinds = 0;
    for (const FoldItem& item : items) {
      whole += static_cast<double>(item.length);
      kinds = std::max(kinds, item.kind + 1);
    }
    for (size_t i = 0; i < items.size(); ++i) {
      const double share = static_cast<double>(items[i].length) / whole;
      if (mixes_.empty() || mixes_.back().time + share > fold::kFinestFold)
        mixes_.push_back({.by_kind = std::vector<double>(kinds)});
      mixes_.back().end = i + 1;
      mixes_.back().time += share;
      mixes_.back().by_kind[items[i].kind] += share;
    }
    for (size_t i = 0; i < mixes_.size(); ++i) Weigh(i);
  }

  std::vector<size_t> Fold() {
    while (const std::optional<size_t> at = ChoosePair()) Join(*at);
    JoinInterruptions();
    JoinRepeats(2);
    JoinRepeats(3);
    std::vector<size_t> ends(mixes_.size());
    std::ranges::transform(mixes_, ends.begin(), &Mix::end);
    return ends;
  }

 private:
  void Weigh(size_t at) {
    if (at + 1 < mixes_.size()) mixes_[at].loss = LossOfJoining(mixes_[at], mixes_[at + 1]);
  }

  std::optional<size_t> ChoosePair() const {
    std::optional<size_t> best;
    for (size_t at = 0; at + 1 < mixes_.size(); ++at) {
      const double shorter = std::min(mixes_[at].time, mixes_[at + 1].time);
      const bool may_join = mixes_.size() > fold::kMostSteps || shorter < fold::kShortestStep ||
                            mixes_[at].loss < std::min(fold::kAlikeMixes * shorter, fold::kMostLoss);
      if (may_join && (!best || mixes_[at].loss < mixes_[*best].loss)) best = at;
    }
    return best;
  }

  void Join(size_t at) {
    Mix& mix = mixes_[at];
    const Mix& next = mixes_[at + 1];
    mix.end = next.end;
    mix.time += next.time;
    std::ranges::transform(mix.by_kind, next.by_kind, mix.by_kind.begin(), std::plus());
    mixes_.erase(mixes_.begin() + static_cast<std::ptrdiff_t>(at) + 1);
    Weigh(at);
    if (at > 0) Weigh(at - 1);
  }

  void JoinInterruptions() {
    for (size_t at = 0; at + 2 < mixes_.size();) {
      const bool interrupts =
          mixes_[at].MainKind() == mixes_[at + 2].MainKind() &&
          mixes_[at + 1].time < fold::kInterruption * (mixes_[at].time + mixes_[at + 2].time);
      if (!interrupts) ++at;
      for (int joins = interrupts ? 2 : 0; joins > 0; --joins) Join(at);
    }
  }

  // An exchange with few and long turns.
  void JoinRepeats(size_t period) {
    for (size_t first = 0; first + period < mixes_.size(); ++first) {
      size_t end = first + period;
      while (end < mixes_.size() && mixes_[end].MainKind() == mixes_[end - period].MainKind()) ++end;
      if (end - first < fold::kRoundsOfExchange * period) continue;
      while (--end > first) Join(first);
    }
  }

  std::vector<Mix> mixes_;
};

}  // namespace

std::vector<size_t> Fold(std::span<const FoldItem> items) { return Folder(items).Fold(); }

}  // namespace stallscope
