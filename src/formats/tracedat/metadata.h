// The parts that versions 6 and 7 lay out alike. Each reads its part into the file, and leaves the
// reader failed if the part is cut short.
#pragma once

#include "formats/tracedat/file.h"

namespace stallscope::tracedat {

// Options and, in version 7, sections share these numbers.
enum OptionId : uint16_t {
  kOptionDone = 0,
  kOptionDate = 1,
  kOptionCpuStat = 2,
  kOptionBuffer = 3,
  kOptionClock = 4,
  kOptionUname = 5,
  kOptionOffset = 7,
  kOptionCpuCount = 8,
  kOptionTscToNanoseconds = 14,
  kOptionStrings = 15,
  kOptionHeaders = 16,
  kOptionFtraceFormats = 17,
  kOptionEventFormats = 18,
  kOptionKernelSymbols = 19,
  kOptionPrintkFormats = 20,
  kOptionThreadNames = 21,
  kOptionLatencyText = 22,
  kOptionNotes = 0x5353,  // Stallscope's own.
};

// `part` is one of kOptionHeaders to kOptionThreadNames.
void ReadPart(uint16_t part, ByteReader& reader, File& file);
const char* NameOfPart(uint16_t part);

// Options that it does not know change nothing.
void ApplyOption(uint16_t id, Bytes data, File& file);

// "local [mono] boot" gives "mono".
std::string SelectedClock(std::string_view list);

// Adds a stream whose pages lie uncompressed at `offset`.
void AddPlainStream(Stream stream, uint64_t offset, uint64_t size, File& file);

// The plain bytes, kept by the file. Nothing once its descriptions have expanded past their limit.
Bytes ExpandInto(File& file, const Stored& stored);

Status CheckPageSize(uint32_t size);
Error TooManyCpus();
Error LatencyTextRefusal();
std::string NewerRecordingMessage(uint32_t version);

Status ReadVersion6(ByteReader& reader, File& file);
Status ReadVersion7(ByteReader& reader, File& file);

}  // namespace stallscope::tracedat
