// Damaged or missing data, counted by kind. The rest of the file loads, and every report shows these.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stallscope {

struct Problem {
  std::string kind;  // A stable name for scripts, such as "lost_events".
  uint64_t count = 0;
  std::string message;  // Describes the first one met.

  // All three, for a person.
  std::string Text() const;
};

class Problems {
 public:
  void Add(std::string_view kind, std::string_view message, uint64_t count = 1);
  // `prefix` goes before each message, to name the file.
  void Merge(const Problems& other, std::string_view prefix = {});

  uint64_t Count(std::string_view kind) const;
  const std::vector<Problem>& all() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

}  // namespace stallscope
