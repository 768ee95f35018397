// An explanation with its words, for tests that check both.
#pragma once

#include "report/cause_text.h"
#include "report/explanation_text.h"

namespace stallscope::testing {

struct ToldCause : Cause {
  ToldCause(const Trace& trace, const Cause& cause)
      : Cause(cause),
        text(TextOf(trace, cause)),
        advice(AdviceOn(trace, cause)),
        subject(SubjectOf(trace, cause)) {}

  std::string text;
  std::string advice;
  std::string subject;
};

struct Told : Explanation {
  Told() = default;
  explicit Told(const Trace& trace, const FrameOptions& options = {})
      : Told(trace, *FindFrames(trace, options)) {}
  Told(const Trace& trace, Frames found)
      : Explanation(Explain(trace, std::move(found))),
        verdict(VerdictOf(trace, *this)),
        caveats(CaveatsOf(trace, *this)) {
    for (const LateFrame& late : late_frames) first_causes.emplace_back(trace, late.causes.front());
    for (const Finding& finding : findings) texts.push_back(TextOf(trace, *this, finding));
  }

  std::string verdict;
  std::vector<std::string> caveats;
  std::vector<ToldCause> first_causes;  // As late_frames.
  std::vector<FindingText> texts;       // As findings.
};

}  // namespace stallscope::testing
