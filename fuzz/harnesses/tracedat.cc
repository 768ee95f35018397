// A trace.dat or a recording's journal: its descriptions, pages, records and notes.
#include "formats/tracedat/decode.h"
#include "formats/tracedat/notes.h"
#include "formats/tracedat/pages.h"

namespace {

using namespace stallscope;
using namespace stallscope::tracedat;

struct Lister {
  void OnRecord(Time /*ts*/, Payload payload) const { decoder.Decode(payload); }
  static void OnLoss(uint64_t /*count*/) {}
  static void OnDamage() {}

  Decoder decoder;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const Result<File> file = IsTraceDat({data, size}) ? Open({data, size}) : Error{};
  if (!file) return 0;
  Lister lister{Decoder(*file)};
  std::vector<uint8_t> scratch;
  for (const Stream& stream : file->streams) {
    for (const Stored& block : stream.blocks)
      WalkPages(*file, stream.page_size, Expand(block, scratch), lister);
  }
  lister.decoder.SymbolAt(UINT64_MAX);
  DecodeNotes<MappingNote>(file->notes);
  return 0;
}
