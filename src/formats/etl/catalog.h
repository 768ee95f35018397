// Names and decodes the records of one capture. A record's own TraceLogging schema comes first, then
// a schema embedded in any file of the capture, then the built-in layouts.
#pragma once

#include <mutex>
#include <tuple>

#include "base/field.h"
#include "formats/etl/layout.h"
#include "formats/etl/record.h"

namespace stallscope::etl {

class Catalog {
 public:
  static bool CarriesSchema(const Record& record) {
    return record.kind == Record::Kind::kEvent ? record.id == kManifestId : record.provider == kSchemaClass;
  }
  // Any thread may call this, in any order, until FinishLearning.
  void Learn(const Record& record);
  void FinishLearning();

  struct Names {
    std::string provider;
    std::string event;
  };
  Names NamesOf(const Record& record) const;
  // For PlainFields. Null if the record has no layout, or one of its own.
  const Layout* PlainLayoutOf(const Record& record) const {
    return record.is_plain_text() || !record.Item(Record::kSchema).empty() ? nullptr : SharedLayoutOf(record);
  }

  // The payload's fields.
  Fields Decode(const Record& record) const;
  // With the bytes that are left over, and what the header and extended items add.
  Fields DecodeAll(const Record& record) const;

 private:
  static constexpr uint16_t kManifestId = 65534;

  const Layout* SharedLayoutOf(const Record& record) const;
  Bytes DecodeInto(const Record& record, Fields& fields) const;

  std::mutex mutex_;
  std::map<std::tuple<Guid, int32_t, uint16_t>, std::string>
      manifest_chunks_;  // By provider, process and index.
  Schemas schemas_;
};

}  // namespace stallscope::etl
