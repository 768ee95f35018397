#include "base/stretches.h"

#include <algorithm>

namespace stallscope {

std::vector<Time> EndsOfStretches(const TimeLists& lists, size_t rows) {
  // A stretch costs a search of each list, and so is to have many rows of each.
  constexpr size_t kFewestOfAList = 32;
  const size_t marks_in_stretch = std::max<size_t>(lists.size(), 1) * 2;
  const size_t step = std::max(rows / marks_in_stretch, kFewestOfAList / 2);
  std::vector<Time> marks;
  for (const std::span<const Time> list : lists) {
    for (size_t row = step; row < list.size(); row += step) marks.push_back(list[row]);
  }
  std::ranges::sort(marks);
  std::vector<Time> ends;
  for (size_t mark = marks_in_stretch; mark < marks.size(); mark += marks_in_stretch)
    ends.push_back(marks[mark]);
  return ends;
}

}  // namespace stallscope
