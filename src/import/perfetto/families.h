// What a Perfetto trace has beside kernel events. It is imported after those, when lifetimes are known.
#pragma once

#include "formats/perfetto/capture.h"
#include "import/common/clocks.h"
#include "import/common/exported_rows.h"
#include "import/common/program_threads.h"

namespace stallscope::perfetto_import {

struct Importer {
  Time TimeOf(const perfetto::Record& record) const {
    return record.ts == kNoTime ? trace.info.range.start : Shifted(record.ts, shift);
  }
  ThreadId ThreadOf(int32_t pid, int32_t tid, Time ts) { return threads.ThreadAt(pid, tid, ts); }
  ProcessId ProcessOf(int32_t pid, Time ts) const {
    return pid <= 0 ? kNone<ProcessId> : builder.tasks.ProcessAt(pid, ts);
  }

  const perfetto::Capture& capture;
  Duration shift;
  TraceBuilder& builder;
  Trace& trace = builder.trace;
  ProgramThreads threads{trace, builder.tasks};
  // Who drew the frame with this token, by process, as their markers tell.
  std::map<std::pair<int32_t, int64_t>, ThreadId> frame_threads;
};

// On the file's clock.
Time EndOfStage(const perfetto::Record& record);

// Process trees and descriptors.
void NameTasks(Importer& importer);
// Calls NameTasks at its time, which is after an export's own rows about tasks.
void ImportTrackEvents(Importer& importer);
void ImportSamples(Importer& importer);
void ImportGpu(Importer& importer);
void ImportFrameTimeline(Importer& importer);
void NoteFrameMarker(std::string_view text, ThreadId thread, Importer& importer);

}  // namespace stallscope::perfetto_import
