// What Stallscope's recorder knows beside the events: who and what existed, and which sources it lacked.
// README.md in this folder gives the layout. Fields may be added at a note's end, and kinds at the list's.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

namespace stallscope::tracedat {

inline constexpr uint32_t kRecordingVersion = 1;

// `since` is when the note began to hold.
struct ThreadNote {
  static constexpr uint8_t kKind = 1;
  Time since = 0;
  int32_t tid = 0;
  int32_t pid = 0;
  bool in_kernel = false;
  std::string name;
  auto Fields() { return std::tie(since, tid, pid, in_kernel, name); }
};

struct ProcessNote {
  static constexpr uint8_t kKind = 2;
  Time since = 0;
  int32_t pid = 0;
  int32_t parent_pid = 0;
  std::string command_line;
  auto Fields() { return std::tie(since, pid, parent_pid, command_line); }
};

// From stallscope_name_thread.
struct GivenNameNote {
  static constexpr uint8_t kKind = 3;
  Time since = 0;
  int32_t tid = 0;
  std::string name;
  auto Fields() { return std::tie(since, tid, name); }
};

// Code that a stack pointed into, first at `seen`. `since` is 0 if it was mapped before the recording.
struct MappingNote {
  static constexpr uint8_t kKind = 4;
  Time since = 0;
  Time seen = 0;
  int32_t pid = 0;
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t file_offset = 0;
  uint32_t module = 0;  // 0 if the file could not be read.
  std::string path;
  auto Fields() { return std::tie(since, seen, pid, start, size, file_offset, module, path); }
};

struct ModuleNote {
  static constexpr uint8_t kKind = 5;
  uint32_t module = 0;
  std::string build_id;
  auto Fields() { return std::tie(module, build_id); }
};

struct SymbolNote {
  static constexpr uint8_t kKind = 6;
  uint32_t module = 0;
  uint64_t file_offset = 0;
  uint64_t size = 0;
  std::string name;
  auto Fields() { return std::tie(module, file_offset, size, name); }
};

struct MissingNote {
  static constexpr uint8_t kKind = 7;
  std::string what;
  std::string why;
  std::string fix;
  auto Fields() { return std::tie(what, why, fix); }
};

struct FocusNote {
  static constexpr uint8_t kKind = 8;
  Time since = 0;
  int32_t pid = 0;
  auto Fields() { return std::tie(since, pid); }
};

// The process that was launched or attached to.
struct TargetNote {
  static constexpr uint8_t kKind = 9;
  int32_t pid = 0;
  auto Fields() { return std::tie(pid); }
};

// What another clock read at `since`, so that other programs' traces can be merged with the recording.
struct ClockNote {
  static constexpr uint8_t kKind = 10;
  Time since = 0;
  Time reading = 0;
  Duration error = 0;
  std::string clock;
  auto Fields() { return std::tie(since, reading, error, clock); }
};

// The recorder, or its helper.
struct RecorderNote {
  static constexpr uint8_t kKind = 11;
  int32_t pid = 0;
  auto Fields() { return std::tie(pid); }
};

// The calls on the target's sockets are recorded, even if it makes none.
struct SocketsNote {
  static constexpr uint8_t kKind = 12;
  Time since = 0;
  auto Fields() { return std::tie(since); }
};

// The command that was launched ended by itself.
struct ExitNote {
  static constexpr uint8_t kKind = 13;
  int32_t status = 0;  // As a shell gives it.
  auto Fields() { return std::tie(status); }
};

template <typename Note>
std::string EncodeNote(Note note) {
  std::string fields;
  const auto append = [&]<typename T>(const T& field) {
    if constexpr (std::is_same_v<T, std::string>) {
      AppendText(fields, field);
    } else {
      Append(fields, static_cast<int64_t>(field));
    }
  };
  std::apply([&](const auto&... each) { (append(each), ...); }, note.Fields());
  std::string bytes(1, static_cast<char>(Note::kKind));
  Append(bytes, static_cast<uint32_t>(fields.size()));
  return bytes + fields;
}

// Those of one kind, in order. One that is cut short is left out.
template <typename Note>
std::vector<Note> DecodeNotes(const std::vector<Bytes>& lists) {
  std::vector<Note> notes;
  for (const Bytes list : lists) {
    for (ByteReader reader(list); reader.remaining() > 0;) {
      const uint8_t kind = reader.U8();
      ByteReader fields(reader.Take(reader.U32()));
      if (kind != Note::kKind) continue;
      const auto read = [&]<typename T>(T& field) {
        if constexpr (std::is_same_v<T, std::string>) {
          field = fields.Text();
        } else {
          field = static_cast<T>(fields.I64());
        }
      };
      Note note;
      std::apply([&](auto&... each) { (read(each), ...); }, note.Fields());
      if (fields.ok()) notes.push_back(std::move(note));
    }
  }
  return notes;
}

}  // namespace stallscope::tracedat
