#include "model/stacks.h"

namespace stallscope {

StackId StackTree::Intern(const std::vector<uint64_t>& addresses) {
  StackId stack = kNone<StackId>;
  for (auto address = addresses.rbegin(); address != addresses.rend(); ++address) {
    const auto [entry, is_new] = ids_.try_emplace({*address, stack});
    if (is_new) entry->second = frames_.Add(entry->first);
    stack = entry->second;
  }
  return stack;
}

}  // namespace stallscope
