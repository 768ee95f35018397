// Recordings made with the recorder's own writers, but with no kernel.
#pragma once

#include "formats/tracedat/journal.h"
#include "formats/tracedat/notes.h"
#include "formats/tracedat/own_events.h"

namespace stallscope::testing {

class MadeRecording {
 public:
  MadeRecording();

  void Add(const tracedat::OwnRecord& record) { pages_.Add(record); }
  template <typename Note>
  void AddNote(Note note) {
    notes_ += tracedat::EncodeNote(std::move(note));
  }
  // Appends what was added since the last call, as the recorder does twice a second. Gives the journal.
  const std::string& Flush();

  std::string kernel_symbols;

 private:
  tracedat::OwnPages pages_;
  std::string notes_;
  std::string journal_;
};

std::string AsTraceDat(std::string_view journal);

// A journal with each kind of note and of own event. import/linux/recording_test.cc says what it means.
std::string JournalOfEverything();

// The content of a file in tests/frozen. Those never change, and every later release must open them.
std::string FrozenRecording(std::string_view name);

}  // namespace stallscope::testing
