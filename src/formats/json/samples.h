// The members "samples" and "stackFrames" of a trace in the object form. Either may be cut short.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "formats/json/events.h"

namespace stallscope::json {

struct Frame {
  std::string name;
  std::string category;
  std::string parent;  // Its id; empty for the outermost.
  bool in_kernel = false;
};

struct Sample {
  Time ts = kNoTime;
  int64_t pid = kAbsent;
  int64_t tid = kAbsent;
  int64_t cpu = kAbsent;
  std::string event;
  std::string frame;
};

// By their ids.
std::map<std::string, Frame> ReadFrames(std::string_view object);
void ForEachSample(std::string_view array, const std::function<void(const Sample&)>& visit);

}  // namespace stallscope::json
