// What the files behind summary.h share.
#pragma once

#include <map>

#include "report/summary.h"

namespace stallscope {

// What the first screen is about.
enum class Topic : uint8_t {
  kCommand,
  kFrames,  // Those of one stream; or its steps, requests or tasks.
  kLoop,    // On a GPU's streams, with no steps.
  kStalls,
  kNothing,
};
Topic TopicOf(const Explanation& explanation);

// The first, unless nothing of it was late and an event loop was held up.
uint32_t StreamOfTopic(const Explanation& explanation);

// A frame that its platform dropped counts as late.
struct LateCount {
  size_t late = 0;
  size_t of = 0;
  bool has_dropped = false;
};
LateCount CountLateFrames(const Explanation& explanation, uint32_t stream);

// Names are cut to this in a headline.
inline constexpr size_t kLongestNameInHeadline = 48;

// The largest few, and the rest as one. Its whole is their sum.
Summary::Breakdown MakeBreakdown(std::string title, std::vector<Summary::Share> shares);
Summary::Breakdown MakeBreakdown(std::string title, const std::map<std::string, Duration>& times);

// For all topics but a command.
void AddFiguresAndBreakdowns(const Trace& trace, const Explanation& explanation, Summary& summary);

Headline HeadlineOfCommand(const Trace& trace, const PathAccount& account);
// Its figures, breakdowns and cards.
void AddCommand(const Trace& trace, const PathAccount& account, Summary& summary);

}  // namespace stallscope
