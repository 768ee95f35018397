// The whole numbers, and arrays of them, with which a payload begins. They are found in place, with no
// allocation.
#pragma once

#include "formats/etl/layout.h"
#include "formats/etl/record.h"

namespace stallscope::etl {

struct PlainField {
  const std::string* name;
  const uint8_t* at;
  uint32_t count;
  uint8_t size;
  bool is_signed;
  bool is_flag;
  bool is_array;

  // As Field::Number gives it.
  uint64_t Item(size_t index) const;
};

class PlainFields {
 public:
  // With no layout there are none.
  PlainFields(const Record& record, const Layout* layout);

  // Null if it is not among them.
  const PlainField* Find(std::string_view name) const;
  // Whether decoding would find no more.
  bool is_all() const { return is_all_; }

 private:
  std::array<PlainField, 32> fields_;
  size_t count_ = 0;
  bool is_all_ = false;
};

}  // namespace stallscope::etl
