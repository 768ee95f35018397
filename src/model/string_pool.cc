#include "model/string_pool.h"

#include "base/text.h"

namespace stallscope {

StringId StringPool::Intern(std::string_view text) {
  if (const auto known = Find(text)) return *known;
  std::string valid = ValidUtf8(text);
  if (const auto known = Find(valid)) return *known;
  const auto id = static_cast<StringId>(texts_.size());
  ids_.emplace(texts_.emplace_back(std::move(valid)), id);
  return id;
}

std::optional<StringId> StringPool::Find(std::string_view text) const {
  const auto known = ids_.find(text);
  if (known == ids_.end()) return std::nullopt;
  return known->second;
}

}  // namespace stallscope
