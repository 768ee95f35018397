// ETW gives every process's command line. This leaves those of the target and its descendants.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/etl/record.h"

namespace stallscope::record {

class ArgumentFilter {
 public:
  // First, every record, in any order. Their bytes must stay where they are.
  void Learn(const etl::Record& record);
  void ChooseFamilyOf(int32_t target);

  // The record with its program's name in place of its command line; nothing if it stays as it is.
  std::optional<std::string> Shorten(const etl::Record& record) const;

 private:
  std::vector<etl::Record> processes_;
  std::set<const uint8_t*> kept_;
};

}  // namespace stallscope::record
