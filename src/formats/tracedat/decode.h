// Records as named fields, and the file's tables that give addresses a meaning.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "base/field.h"
#include "formats/tracedat/file.h"

namespace stallscope::tracedat {

// Parses each table on first use. Any thread may call.
class Decoder {
 public:
  explicit Decoder(const File& file);

  // Null if the file does not describe this type.
  const EventFormat* FormatOf(uint16_t type) const {
    return type < by_type_.size() ? by_type_[type] : nullptr;
  }

  Fields Decode(Payload payload) const;
  // The text of a print, bprint or bputs record.
  std::string Message(const EventFormat& format, Payload payload) const;
  // The kernel function that holds `address`; empty if none is known.
  std::string_view SymbolAt(uint64_t address) const;

 private:
  const std::string* ConstantTextAt(uint64_t address) const;
  Field DecodeField(const FieldFormat& field, Payload payload) const;

  const File& file_;
  std::vector<const EventFormat*> by_type_;
  mutable std::once_flag symbols_parsed_;
  mutable std::vector<uint8_t> symbol_text_;
  mutable std::vector<std::pair<uint64_t, std::string_view>> symbols_;
  mutable std::once_flag constants_parsed_;
  mutable std::unordered_map<uint64_t, std::string> constants_;
};

}  // namespace stallscope::tracedat
