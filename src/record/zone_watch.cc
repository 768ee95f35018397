#include "record/zone_watch.h"

#include <fmt/core.h>

namespace stallscope::record {

using tracedat::OwnEvent;

constexpr std::string_view kFrameName = "Frame";

const ZoneLimit* ZoneWatch::LimitOf(std::string_view zone) const {
  const auto found = std::ranges::find(limits_, zone, &ZoneLimit::zone);
  return found == limits_.end() ? nullptr : &*found;
}

void ZoneWatch::Judge(const ZoneLimit& limit, Duration length, int32_t pid) {
  if (length > limit.limit && !overrun_)
    overrun_ = fmt::format("{} took {} in process {}", limit.zone, FormatDuration(length), pid);
}

// The swaps of a program's highest layer are its frames once it has started up, unless it marks them itself.
bool ZoneWatch::IsFrame(const tracedat::OwnRecord& record) {
  constexpr int kSwapsOfStartUp = 10;
  constexpr int64_t kOwnMarks = -1;
  const bool is_swap = record.event == OwnEvent::kSwap;
  if (!is_swap && record.texts != kFrameName) return record.event == OwnEvent::kFrame;
  const int64_t layer = is_swap ? record.numbers[2] : kOwnMarks;
  Source& source = sources_[record.pid];
  if (layer < source.layer) {
    source = {layer};
    std::erase_if(last_frames_, [&](const auto& entry) {
      return std::get<0>(entry.first) == record.pid && std::get<2>(entry.first)->zone == kFrameName;
    });
  }
  if (!is_swap) return record.event == OwnEvent::kFrame;
  if (layer != source.layer) return false;
  source.swaps = std::min(source.swaps + 1, kSwapsOfStartUp);
  return source.swaps == kSwapsOfStartUp;
}

void ZoneWatch::AddCall(const tracedat::OwnRecord& record) {
  if (const ZoneLimit* limit = LimitOf(record.texts)) {
    calls_[record.numbers[0]] = {{limit, record.ts, 0}, record.pid, record.tid};
  } else if (const auto call = calls_.extract(record.numbers[0]); call && record.numbers[1] != 0) {
    Judge(*call.mapped().open.limit, record.ts - call.mapped().open.since, record.pid);
  }
}

void ZoneWatch::Add(const tracedat::OwnRecord& record) {
  if (record.event == OwnEvent::kLost && (record.texts == "markers" || record.texts == "probes"))
    return ForgetAll();
  if (record.event == OwnEvent::kCallBegin || record.event == OwnEvent::kCallEnd) return AddCall(record);
  const ZoneLimit* limit =
      LimitOf(record.event == OwnEvent::kSwap ? kFrameName : std::string_view(record.texts));
  if (limit != nullptr && IsFrame(record)) {
    Time& last = last_frames_.try_emplace({record.pid, record.tid, limit}, record.ts).first->second;
    return Judge(*limit, record.ts - std::exchange(last, record.ts), record.pid);
  }
  if (record.event == OwnEvent::kZoneBegin && limit != nullptr) {
    Thread& thread = threads_[record.tid];
    thread.pid = record.pid;
    thread.watched.push_back({limit, record.ts, thread.depth});
  }
  const auto found = threads_.find(record.tid);
  if (found == threads_.end()) return;
  Thread& thread = found->second;
  if (record.event == OwnEvent::kZoneBegin) ++thread.depth;
  if (record.event != OwnEvent::kZoneEnd || --thread.depth != thread.watched.back().depth) return;
  Judge(*thread.watched.back().limit, record.ts - thread.watched.back().since, record.pid);
  thread.watched.pop_back();
  if (thread.watched.empty()) threads_.erase(found);
}

void ZoneWatch::ForgetAll() {
  threads_.clear();
  last_frames_.clear();
  calls_.clear();
}

void ZoneWatch::LookForHangs(Time now, const std::function<bool(int32_t, int32_t)>& is_alive) {
  const auto hangs = [&](int32_t pid, int32_t tid, const ZoneLimit& limit, Time since) {
    if (now - since <= limit.limit + kPatience) return false;
    if (!overrun_ && is_alive(pid, tid))
      overrun_ = fmt::format("{} has not ended after {} in process {}", limit.zone,
                             FormatDuration(now - since), pid);
    return true;
  };
  std::erase_if(threads_, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.watched, [&](const Open& open) {
      return hangs(entry.second.pid, entry.first, *open.limit, open.since);
    });
  });
  std::erase_if(calls_, [&](const auto& entry) {
    const Call& call = entry.second;
    return hangs(call.pid, call.tid, *call.open.limit, call.open.since);
  });
  std::erase_if(last_frames_, [&](const auto& entry) {
    const auto& [pid, tid, limit] = entry.first;
    return hangs(pid, tid, *limit, entry.second);
  });
}

}  // namespace stallscope::record
