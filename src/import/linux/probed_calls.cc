// The calls of the functions that the recorder probed, as zones.
#include "import/linux/families.h"

namespace stallscope::linux_import {
namespace {

using tracedat::OwnEvent;

class ProbedCalls : public Family {
 public:
  explicit ProbedCalls(Importer& importer) : importer_(importer), zones_(importer.builder.zones) {
    importer.On(OwnEvent::kCallBegin, [this](const Record& record) { OnBegin(record); });
    importer.On(OwnEvent::kCallEnd, [this](const Record& record) { OnEnd(record); });
    importer.On(OwnEvent::kLost, [this](const Record& record) {
      if (record.Text("what") != "probes") return;
      for (auto& [key, call] : open_) call.ended_by = std::min(call.ended_by, record.ts);
    });
  }

  void Finish() override {
    for (const auto& [key, call] : open_) AddWithoutEnd(call, call.ended_by);
    EndWithWhatHoldsThem();
    EndBeforeWhatOutlastsThem();
    for (const Zone& zone : unended_) zones_.Add(zone);
  }

 private:
  using Key = std::pair<int32_t, uint64_t>;

  // Either edge may be logged first, since they can come from different cores.
  struct Call {
    Zone zone{.range = {kNoTime, kNoTime}};
    ThreadId left_on = kNone<ThreadId>;
    bool is_exact = false;
    Time ended_by = kMaxTime;  // If its end never comes: that of the first loss that may have held it.
  };

  auto CallOf(const Record& record) {
    return open_.try_emplace({record.Id("pid"), record.Number("call")}).first;
  }

  void OnBegin(const Record& record) {
    const auto entry = CallOf(record);
    Zone& zone = entry->second.zone;
    zone.range.start = record.ts;
    zone.thread = importer_.AuthorOf(record);
    zone.name = importer_.builder.trace.strings.Intern(record.Text("name"));
    if (zone.range.end != kNoTime) Close(entry);
  }

  void OnEnd(const Record& record) {
    const auto entry = CallOf(record);
    Call& call = entry->second;
    call.zone.range.end = record.ts;
    call.left_on = importer_.AuthorOf(record);
    call.is_exact = record.Number("exact") != 0;
    if (call.zone.range.start != kNoTime) Close(entry);
  }

  void Close(std::map<Key, Call>::iterator entry) {
    Call& call = entry->second;
    call.zone.range.end = std::max(call.zone.range.start, call.zone.range.end);
    if (!call.is_exact) {
      AddWithoutEnd(call, call.zone.range.end);
    } else if (call.left_on == call.zone.thread) {
      zones_.Add(call.zone);
    } else {
      zones_.AddAsync(call.zone);
    }
    open_.erase(entry);
  }

  // An end without a begin has no name, and makes no zone.
  void AddWithoutEnd(const Call& call, Time ended_by) {
    if (call.zone.range.start == kNoTime) return;
    Zone& zone = unended_.emplace_back(call.zone);
    zone.range.end = std::max(zone.range.start, ended_by);
    zone.end_missing = true;
  }

  // A call that an exception or a jump left cannot have outlasted the zone that it was made in.
  void EndWithWhatHoldsThem() {
    if (unended_.empty()) return;
    const auto place = [](const Zone& zone) { return std::pair(zone.thread, zone.range.start); };
    std::ranges::sort(unended_, {}, place);
    for (const Zone& holder : zones_.rows()) {
      if (holder.end_missing) continue;
      for (auto call = std::ranges::lower_bound(unended_, place(holder), {}, place);
           call != unended_.end() && place(*call) < std::pair(holder.thread, holder.range.end); ++call)
        call->range.end = std::min(call->range.end, holder.range.end);
    }
  }

  // A zone that was still open when a call is known to have been left began after it.
  void EndBeforeWhatOutlastsThem() {
    if (unended_.empty()) return;
    const auto place = [](const Zone& zone) { return std::pair(zone.thread, zone.range.end); };
    std::ranges::sort(unended_, {}, place);
    const std::vector<Zone> calls = unended_;
    for (const Zone& later : zones_.rows()) {
      if (later.partial()) continue;
      for (auto call = std::ranges::upper_bound(calls, std::pair(later.thread, later.range.start), {}, place);
           call != calls.end() && place(*call) < place(later); ++call) {
        Time& end = unended_[call - calls.begin()].range.end;
        if (call->range.start < later.range.start) end = std::min(end, later.range.start);
      }
    }
  }

  Importer& importer_;
  ZoneBuilder& zones_;
  std::map<Key, Call> open_;
  std::vector<Zone> unended_;
};

}  // namespace

std::unique_ptr<Family> MakeProbedCalls(Importer& importer) {
  return std::make_unique<ProbedCalls>(importer);
}

}  // namespace stallscope::linux_import
