// The notes that a recording still needs. A ring forgets events, but a name or a mapping from before its
// oldest event must stay for as long as it held.
#pragma once

#include <map>

#include "formats/tracedat/notes.h"
#include "record/linux/kernel_numbers.h"

namespace stallscope::record {

class NoteBook {
 public:
  using Handle = uint64_t;  // 0 is no note's.

  template <typename Note>
  Handle Add(Note note, Time until = kMaxTime) {
    numbers.Translate(note);
    entries_[++last_] = {tracedat::EncodeNote(std::move(note)), until};
    return last_;
  }
  void End(Handle note, Time ts) {
    if (const auto entry = entries_.find(note); entry != entries_.end()) entry->second.until = ts;
  }
  template <typename Note>
  void Replace(Handle& handle, Note note) {
    End(handle, note.since);
    handle = Add(std::move(note));
  }

  void ForgetThoseEndedBefore(Time ts) {
    std::erase_if(entries_, [ts](const auto& entry) { return entry.second.until < ts; });
  }
  void Clear() { entries_.clear(); }

  std::string All() const {
    std::string bytes;
    for (const auto& [handle, entry] : entries_) bytes += entry.bytes;
    return bytes;
  }

  KernelNumbers numbers;

 private:
  struct Entry {
    std::string bytes;
    Time until;
  };

  std::map<Handle, Entry> entries_;
  Handle last_ = 0;
};

}  // namespace stallscope::record
