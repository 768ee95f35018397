// One open file of kernel events, whatever its container: for the import, and afterwards for listing.
// A container that holds no ring-buffer pages derives from FedSource (fed_source.h).
#pragma once

#include "base/mapped_file.h"
#include "formats/tracedat/decode.h"
#include "import/common/clocks.h"
#include "import/common/trace_builder.h"

namespace stallscope::linux_import {

struct Importer;
class RecordReader;

class Source : public EventSource {
 public:
  Source(InputFile opened, tracedat::File described);

  // Called once, before the scan. Afterwards `file.streams` lists what ScanStream can read.
  virtual void Prepare() = 0;
  // What the scans will report as progress in all.
  virtual uint64_t StoredBytes() const = 0;
  // Gives the reader one stream's records. Streams of different CPUs are scanned at the same time.
  virtual void ScanStream(size_t stream, RecordReader& reader, TraceBuilder& builder) = 0;
  // From the first event to just after the last, without a scan. Only a source that loads in parts knows.
  virtual TimeRange Edges() const { return kNoRange; }
  // The file's row in `info`, from what the scans counted. The range ends just after the last event.
  virtual SourceFile Summary(SourceFile scanned) const { return scanned; }

  // Imports what the file has beside kernel events. Its Start comes after the scan. Its Finish comes after
  // the replay, when the threads' lifetimes are known, and before the other families'.
  virtual std::unique_ptr<Family> MakeFamily(Importer& /*importer*/) { return std::make_unique<Family>(); }

  // One of the file's own times, on the trace's clock.
  Time OnTraceClock(Time ts) const { return Shifted(ts, shift); }

  const InputFile input;
  tracedat::File file;  // Other containers fill what they know: uname, long_size, cpu_count, problems.
  const tracedat::Decoder decoder{file};
  std::vector<const tracedat::EventFormat*> formats;
  tracedat::FieldFormat tid_field;
  FileClock clock;
  Duration shift = 0;                    // Set once all files are open.
  const SystemAdvice* advice = nullptr;  // How to record what is missing; null for trace-cmd's.
  bool rings_may_wrap = false;           // Old events may have made room for new ones, with no mark.
};

using OpenedSource = Result<std::unique_ptr<Source>>;

}  // namespace stallscope::linux_import
