#include "base/problems.h"

#include <algorithm>

#include "base/problem_titles.h"
#include "base/text.h"

namespace stallscope {

std::string Problem::Text() const {
  return TitleOfProblem(kind) + (count == 1 ? "" : " (" + FormatCount(count) + ")") + ": " + message;
}

void Problems::Add(std::string_view kind, std::string_view message, uint64_t count) {
  if (count == 0) return;
  const auto known = std::ranges::find(problems_, kind, &Problem::kind);
  if (known == problems_.end()) {
    problems_.push_back({std::string(kind), count, std::string(message)});
  } else {
    known->count += count;
  }
}

void Problems::Merge(const Problems& other, std::string_view prefix) {
  for (const Problem& problem : other.problems_) {
    Add(problem.kind, std::string(prefix) + problem.message, problem.count);
  }
}

uint64_t Problems::Count(std::string_view kind) const {
  const auto known = std::ranges::find(problems_, kind, &Problem::kind);
  return known == problems_.end() ? 0 : known->count;
}

}  // namespace stallscope
