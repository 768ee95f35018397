// The first screen: the answer in one sentence, a few figures, and findings ranked by cost. The window and
// the HTML report both show it. All text is plain, and names from the trace are in it as they are.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/causes/explain.h"

namespace stallscope {

struct Summary {
  enum class Mood : uint8_t { kPlain, kHealthy, kLate };

  struct Figure {
    std::string label;  // "Late frames".
    std::string value;  // "3 of 217".
  };

  struct Share {
    std::string name;
    Duration time = 0;
    bool is_rest = false;  // All that is too small to be named.
  };

  struct Breakdown {
    std::string title;  // "GPU time by process".
    Duration whole = 0;
    std::vector<Share> shares;  // The largest first, and then all others as one.
  };

  struct Occurrence {
    std::optional<size_t> frame;  // Into Explanation::frames.all. A stall or a part of a command has none.
    PathTarget target;
    std::string name;             // "Frame 12", "Stall at 3.200 s".
    std::optional<size_t> stall;  // Into the frames of Stalls::explained.
  };

  struct Card {
    std::string kind;  // "A lock".
    std::string headline;
    std::string account;
    std::string advice;  // May be empty.
    Duration cost = 0;
    std::string cost_text;                // "25.00 ms lost".
    std::vector<Occurrence> occurrences;  // The worst first. May be empty.
  };

  Mood mood = Mood::kPlain;
  std::string headline;
  std::vector<Figure> figures;
  std::vector<Breakdown> breakdowns;
  std::vector<Card> cards;    // The target's first, and then by cost.
  size_t cards_left_out = 0;  // Smaller ones, where there are too many to list.
  std::string verdict;
  std::vector<std::string> caveats;
};

struct Headline {
  std::string text;  // One sentence, which is never surer than the finding behind it.
  Summary::Mood mood = Summary::Mood::kPlain;
};
Headline HeadlineOf(const Trace& trace, const Explanation& explanation);

// It may go through all of the trace's switches once, so keep it off the UI thread.
Summary Summarise(const Trace& trace, const Explanation& explanation);

}  // namespace stallscope
