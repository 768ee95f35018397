// Each distinct text once. What comes out is valid UTF-8, but may hold control characters and markup.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/ids.h"

namespace stallscope {

class StringPool {
 public:
  StringPool() { Intern({}); }
  StringPool(const StringPool&) = delete;
  StringPool& operator=(const StringPool&) = delete;

  StringId Intern(std::string_view text);
  std::optional<StringId> Find(std::string_view text) const;
  const std::string& operator[](StringId id) const { return texts_[Index(id)]; }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, StringId> ids_;
};

}  // namespace stallscope
