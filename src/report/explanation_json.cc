#include "report/explanation_json.h"

#include <nlohmann/json.hpp>

#include "report/cause_text.h"
#include "report/command_causes.h"
#include "report/command_text.h"
#include "report/explanation_text.h"
#include "report/rank_text.h"
#include "report/signature.h"
#include "report/summary.h"
#include "report/words.h"

namespace stallscope {
namespace {

Json StreamToJson(const Trace& trace, const FrameStream& stream, const StreamSummary& summary) {
  Json json{{"name", stream.name},           {"pid", SystemIdToJson(trace.PidOf(stream.process))},
            {"frames", summary.whole()},     {"late", summary.late},
            {"dropped", summary.dropped},    {"partial", summary.partial},
            {"p50_ns", summary.p50},         {"p99_ns", summary.p99},
            {"longest_ns", summary.longest}, {"bound", NameOf(summary.bound)}};
  json["unit"] = NounOf(stream.unit);
  json["period_ns"] = stream.period > 0 ? Json(stream.period) : Json();
  json["idle"] = summary.idle;
  json["start_up"] = summary.start_up;
  json["shutdown"] = summary.shutdown;
  json["swap_ns"] = stream.source == FrameStream::Source::kSwaps ? Json(summary.in_swap) : Json();
  for (size_t i = 0; i < summary.path.size(); ++i)
    json["path_ns"][std::string(NameOf(static_cast<Bound>(i)))] = summary.path[i];
  return json;
}

Json SlowdownToJson(const Slowdown& slowdown) {
  return {{"start_ns", slowdown.range.start}, {"end_ns", slowdown.range.end}, {"frames", slowdown.frames},
          {"before_ns", slowdown.before},     {"during_ns", slowdown.during}, {"lasts", slowdown.lasts}};
}

Json StepToJson(const Trace& trace, const Step& step) {
  const TimeRange range = step.target.range;
  Json json{{"frame", step.frame ? Json(*step.frame) : Json()},
            {"name", step.target.zone == kNone<ZoneId> ? Json() : Json(trace.ZoneName(step.target.zone))},
            {"pid", SystemIdToJson(trace.PidOf(step.process))},
            {"start_ns", range.start},
            {"end_ns", range.end},
            {"bound", NameOf(step.bound)}};
  for (size_t i = 0; i < step.device.size(); ++i) {
    json["device_ns"][std::string(NameOf(static_cast<DeviceState>(i)))] = step.device[i];
    json["path_ns"][std::string(NameOf(static_cast<PathPart>(i)))] = step.path[i];
  }
  return json;
}

// What a finding has of its worst cause too.
Json CauseToJson(const Trace& trace, const Cause& cause, Time at) {
  Json json{{"kind", NameOf(cause.kind)}, {"detail", TextOrNull(NameOf(cause.detail))}};
  AddThread(trace, cause.thread, at, json);
  json["function"] = TextOrNull(cause.function());
  json["call"] = TextOrNull(cause.call());
  json["object"] = TextOrNull(cause.object());
  json["confidence"] = NameOf(cause.confidence);
  if (cause.meanwhile) AddThread(trace, cause.meanwhile->thread, at, json["ran_meanwhile"]);
  json["chain"] = Json::array();
  for (const ThreadId thread : cause.Chain()) AddThread(trace, thread, at, json["chain"].emplace_back());
  return json;
}

Json FindingsToJson(const Trace& trace, const Explanation& explanation) {
  Json findings = Json::array();
  for (const Finding& finding : explanation.findings) {
    Json json =
        CauseToJson(trace, explanation.CauseOf(finding), explanation.WorstOf(finding).target.range.end);
    json["signature"] = SignatureOf(trace, explanation, finding);
    json["excess_ns"] = finding.excess;
    for (const size_t late : finding.late) json["frames"].push_back(explanation.late_frames[late].frame);
    json["open"] = explanation.frames.all[explanation.WorstOf(finding).frame].is_open;
    json["slowdowns"] = Json::array();
    for (const Slowdown& slowdown : finding.slowdowns) json["slowdowns"].push_back(SlowdownToJson(slowdown));
    const FindingText text = TextOf(trace, explanation, finding);
    json["text"] = text.Whole();
    json["advice"] = text.advice;
    findings.push_back(std::move(json));
  }
  return findings;
}

}  // namespace

Json ToJson(const Trace& trace, const Explanation& explanation) {
  Json report{{"headline", HeadlineOf(trace, explanation).text},
              {"verdict", VerdictOf(trace, explanation)},
              {"bound", NameOf(explanation.bound())},
              {"streams", Json::array()},
              {"findings", Json::array()},
              {"caveats", CaveatsOf(trace, explanation)}};
  for (size_t i = 0; i < explanation.streams.size(); ++i) {
    report["streams"].push_back(StreamToJson(trace, explanation.frames.streams[i], explanation.streams[i]));
    report["streams"].back()["verdict"] = VerdictOf(trace, explanation, i);
  }
  for (const Step& step : explanation.steps) report["steps"].push_back(StepToJson(trace, step));
  if (Json ranks = RanksToJson(trace); !ranks.is_null()) report["ranks"] = std::move(ranks);
  report["findings"] = FindingsToJson(trace, explanation);
  if (explanation.command) {
    const PathStory story = TellStory(trace, *explanation.command);
    report["command"] = ToJson(trace, *explanation.command->command);
    report["command"]["status"] = trace.info.target_status ? Json(*trace.info.target_status) : Json();
    report["command"]["steps"] = story.steps;
    report["command"]["advice"] = story.advice;
    report["command"]["frame"] = explanation.frames.streams.front().frames.front();
    report["command"]["causes"] = Json::array();
    for (const CommandCause& part : CausesOf(trace, *explanation.command->command))
      report["command"]["causes"].push_back(ToJson(trace, part));
  }
  if (explanation.stalls) {
    const Explanation& stalls = explanation.stalls->explained;
    report["stall_findings"] = FindingsToJson(trace, stalls);
    report["stalls"] = Json::array();
    for (const LateFrame& stall : stalls.late_frames) {
      Json& json = report["stalls"].emplace_back(ToJson(trace, stalls.frames, stall));
      AddThread(trace, stall.target.thread, stall.target.range.end, json);
    }
  }
  if (!explanation.frames.likeliest.empty()) report["likeliest_frames"] = explanation.frames.likeliest;
  return report;
}

Json ToJson(const Trace& trace, const Frames& frames, const LateFrame& late) {
  const Frame& frame = frames.all[late.frame];
  Json json{{"frame", late.frame},       {"start_ns", frame.range.start},
            {"end_ns", frame.range.end}, {"excess_ns", late.excess},
            {"stream", frame.stream},    {"path_start_ns", late.target.range.start}};
  json["open"] = frame.is_open;
  json["dropped"] = frame.is_dropped();
  json["deadline_ns"] = frame.deadline == kNoTime ? Json() : Json(frame.deadline);
  json["platform_verdict"] = TextOrNull(trace.strings[frame.reason]);
  for (const Cause& cause : late.causes) {
    Json entry = CauseToJson(trace, cause, frame.range.end);
    entry["ns"] = cause.excess;
    entry["subject"] = SubjectOf(trace, cause);
    entry["text"] = TextOf(trace, cause) + ".";
    json["causes"].push_back(std::move(entry));
  }
  return json;
}

}  // namespace stallscope
