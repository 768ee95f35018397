#include "symbols/pdb/ids.h"

#include "symbols/pdb/records.h"

namespace stallscope::symbols {
namespace {

constexpr size_t kTypeStream = 2;
constexpr size_t kIdStream = 4;

constexpr uint16_t kClass = 0x1504;
constexpr uint16_t kStructure = 0x1505;
constexpr uint16_t kUnion = 0x1506;
constexpr uint16_t kInterface = 0x1519;
constexpr uint16_t kFunctionId = 0x1601;
constexpr uint16_t kMethodId = 0x1602;
constexpr uint16_t kStringId = 0x1605;

// A number below 0x8000 stands for itself, and any other says how wide the one after it is.
void SkipNumber(ByteReader& reader) {
  const uint16_t lead = reader.U16();
  if (lead == 0x8000) reader.Skip(1);
  if (lead == 0x8001 || lead == 0x8002) reader.Skip(2);
  if (lead == 0x8003 || lead == 0x8004) reader.Skip(4);
  if (lead == 0x8009 || lead == 0x800A) reader.Skip(8);
}

}  // namespace

FunctionIds::Stream::Stream(std::string bytes) : bytes_(std::move(bytes)) {
  ByteReader header(Slice(AsBytes(bytes_), 4));
  const uint32_t header_size = header.U32();
  first_ = header.U32();
  ForEachRecord(Slice(AsBytes(bytes_), header_size),
                [this](uint16_t kind, ByteReader body) { records_.push_back({kind, body}); });
}

FunctionIds::Record FunctionIds::Stream::At(uint32_t index) const {
  return index - first_ < records_.size() ? records_[index - first_] : Record{0, ByteReader({})};
}

std::string FunctionIds::NameOf(uint32_t id) {
  if (!ids_) ids_.emplace(msf_.Read(kIdStream));
  Record function = ids_->At(id);
  if (function.kind != kFunctionId && function.kind != kMethodId) return {};
  const uint32_t parent = function.body.U32();
  function.body.Skip(4);  // Its type.
  std::string scope;
  if (function.kind == kMethodId) {
    scope = NameOfClass(parent);
  } else if (Record text = ids_->At(parent); text.kind == kStringId) {
    text.body.Skip(4);
    scope = text.body.Text();
  }
  return scope.append(scope.empty() ? "" : "::").append(function.body.Text());
}

std::string_view FunctionIds::NameOfClass(uint32_t type) {
  if (!types_) types_.emplace(msf_.Read(kTypeStream));
  Record record = types_->At(type);
  if (record.kind != kClass && record.kind != kStructure && record.kind != kInterface &&
      record.kind != kUnion)
    return {};
  record.body.Skip(record.kind == kUnion ? 8 : 16);
  SkipNumber(record.body);  // Its size.
  return record.body.Text();
}

}  // namespace stallscope::symbols
