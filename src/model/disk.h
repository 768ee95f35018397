#pragma once

#include "base/time.h"
#include "model/ids.h"

namespace stallscope {

struct DiskRequest {
  enum class Kind : uint8_t { kRead, kWrite, kFlush, kOther };

  Time issued = kNoTime;
  Time completed = kNoTime;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  ThreadId thread = kNone<ThreadId>;
  StringId disk{};
  StringId file{};
  Kind kind = Kind::kOther;
};

constexpr const char* NameOf(DiskRequest::Kind kind) {
  constexpr const char* kNames[] = {"read", "write", "flush", "request"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace stallscope
