// An ETL's buffers and records, the schemas in it, and the blocks of PIX.
#include "formats/etl/catalog.h"
#include "formats/etl/file.h"
#include "formats/etl/pix_block.h"
#include "formats/etl/plain_fields.h"
#include "formats/etl/providers.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  using namespace stallscope::etl;
  const Result<File> file = IsEtl({data, size}) ? Open({data, size}) : Error{};
  if (!file) return 0;
  const auto for_each_record = [&](auto visit) {
    std::vector<uint8_t> scratch;
    for (const Buffer& buffer : file->buffers)
      WalkRecords(file->Content(buffer, scratch), [&](const Record& record) { return visit(record), true; });
  };
  Catalog catalog;
  for_each_record([&](const Record& record) {
    if (record.kind != Record::Kind::kMessage && Catalog::CarriesSchema(record)) catalog.Learn(record);
  });
  catalog.FinishLearning();
  for_each_record([&](const Record& record) {
    catalog.NamesOf(record);
    catalog.DecodeAll(record);
    PlainFields(record, catalog.PlainLayoutOf(record)).Find("Flags");
    if (record.provider == kPix) ParsePixBlock(Slice(record.payload, 8), record.pointer_size);
  });
  return 0;
}
