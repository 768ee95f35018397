// The names of inlined functions, which a PDB keeps among its types.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symbols/pdb/msf.h"

namespace stallscope::symbols {

class FunctionIds {
 public:
  explicit FunctionIds(const Msf& msf) : msf_(msf) {}

  // With its namespace or class; empty if not known.
  std::string NameOf(uint32_t id);

 private:
  struct Record {
    uint16_t kind;
    ByteReader body;
  };
  class Stream {
   public:
    explicit Stream(std::string bytes);
    Stream(const Stream&) = delete;
    Record At(uint32_t index) const;

   private:
    std::string bytes_;
    uint32_t first_ = 0;
    std::vector<Record> records_;
  };

  std::string_view NameOfClass(uint32_t type);

  const Msf& msf_;
  std::optional<Stream> ids_;  // Both are large, and read only if needed.
  std::optional<Stream> types_;
};

}  // namespace stallscope::symbols
