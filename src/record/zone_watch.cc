#include "record/zone_watch.h"

#include <fmt/core.h>

namespace stallscope::record {

using tracedat::OwnEvent;

const ZoneLimit* ZoneWatch::LimitOf(std::string_view zone) const {
  const auto found = std::ranges::find(limits_, zone, &ZoneLimit::zone);
  return found == limits_.end() ? nullptr : &*found;
}

void ZoneWatch::Judge(const ZoneLimit& limit, Duration length, int32_t pid) {
  if (length > limit.limit && !overrun_)
    overrun_ = fmt::format("{} took {} in process {}", limit.zone, FormatDuration(length), pid);
}

void ZoneWatch::Add(const tracedat::OwnRecord& record) {
  if (record.event == OwnEvent::kLost && record.texts == "markers") return ForgetAll();
  const ZoneLimit* limit = LimitOf(record.texts);
  if (record.event == OwnEvent::kFrame && limit != nullptr) {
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
  std::erase_if(last_frames_, [&](const auto& entry) {
    const auto& [pid, tid, limit] = entry.first;
    return hangs(pid, tid, *limit, entry.second);
  });
}

}  // namespace stallscope::record
