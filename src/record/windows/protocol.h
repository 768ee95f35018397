// Between the recorder and its helper, which are of one release. The helper answers each request once, and
// takes the closing of the pipe as an order to stop.
#pragma once

#include <vector>

#include "base/bytes.h"
#include "formats/etl/guid.h"

namespace stallscope::record {

inline constexpr size_t kLongestEtwName = 1024;  // Of a session or its file, with the zero.

enum class Request : uint8_t {
  kStart,  // Followed by Settings, and the folder for ETW's files.
  kQuery,
  kSave,
  kStop,
};

// The helper names them. Each is empty unless the request may have made it, even one that then failed.
struct RawFiles {
  std::string events;
  std::string names;  // Of a saved ring's processes, threads, images and files.
};

struct Settings {
  struct Extra {
    etl::Guid guid;
    uint64_t keywords = 0;
    uint64_t level = 0;
  };

  uint64_t ring_bytes = 0;
  uint64_t buffer_bytes = 0;  // For each CPU; 0 for the default.
  uint32_t samples_per_second = 0;
  uint32_t switch_stacks = 0;
  uint32_t watches_markers = 0;
  uint32_t extra_count = 0;
  std::array<Extra, 64> extras{};
};

struct Reply {
  struct Counts {
    uint64_t bytes = 0;
    uint64_t lost = 0;
    uint64_t lost_markers = 0;  // Of those that are watched.
    uint64_t has_ended = 0;     // Not at our request.
  };
  // Followed by the name and a zero.
  struct Marker {
    int64_t ticks;
    int32_t pid;
    int32_t tid;
    uint64_t event;
  };

  std::string Encode() const {
    std::string bytes;
    Append(bytes, counts);
    for (const std::string& text : {error, warnings, stop_command, files.events, files.names})
      AppendText(bytes, text);
    return bytes + markers;
  }
  static Reply Decode(std::string_view bytes) {
    ByteReader reader(AsBytes(bytes));
    return {reader.Read<Counts>(),
            std::string(reader.Text()),
            std::string(reader.Text()),
            std::string(reader.Text()),
            {std::string(reader.Text()), std::string(reader.Text())},
            std::string(AsText(reader.rest()))};
  }

  Counts counts;
  std::string error;
  std::string warnings;      // One a line.
  std::string stop_command;  // For a person, should the helper be killed.
  RawFiles files;
  std::string markers;
};

}  // namespace stallscope::record
