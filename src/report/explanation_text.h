// A whole explanation in words: its verdict, findings and caveats.
#pragma once

#include "analysis/causes/explain.h"

namespace stallscope {

// Of the first stream: "frame", "request".
inline std::string_view MainNounOf(const Explanation& explanation) {
  const std::vector<FrameStream>& streams = explanation.frames.streams;
  // A command is told by itself, and the tables are then of other programs' frames.
  return NounOf(streams.empty() ? Unit::kFrame
                                : streams[explanation.command && streams.size() > 1 ? 1 : 0].unit);
}

// A frame that never ended, of the first stream or of any of the target's; or null.
const Finding* FindHang(const Explanation& explanation);

// Of the first stream, and how many frames were late.
std::string VerdictOf(const Trace& trace, const Explanation& explanation);
// What limits one stream.
std::string VerdictOf(const Trace& trace, const Explanation& explanation, size_t stream);
std::string VerdictOf(const Trace& trace, const std::string& name, const LoopSummary& loop);
// The same in one sentence, without its full stop.
std::string BriefOnLoop(const Trace& trace, const std::string& name, const LoopSummary& loop);

// Each is whole sentences.
struct FindingText {
  std::string headline;  // "3 frames were late because game waited for a lock."
  std::string account;   // Of the worst of them.
  std::string advice;    // May be empty.
  // For a list that has no room for the account: the headline with the place, if that is any more.
  std::string pointed_headline;

  std::string Whole() const { return headline + " " + account; }
};
FindingText TextOf(const Trace& trace, const Explanation& explanation, const Finding& finding);

// What the trace cannot tell, and what to record next time.
std::vector<std::string> CaveatsOf(const Trace& trace, const Explanation& explanation);

}  // namespace stallscope
