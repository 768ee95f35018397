#include "model/stacks.h"

namespace stallscope {

StackId StackTree::Intern(const std::vector<uint64_t>& addresses) {
  StackId stack = kNone<StackId>;
  for (auto address = addresses.rbegin(); address != addresses.rend(); ++address) {
    const auto frame = static_cast<StackId>(ids_.Intern(Index(stack), static_cast<int64_t>(*address)));
    if (Index(frame) == frames_.size()) {
      frames_.Add({*address, stack});
      cut_short_.push_back(addresses.back() == kCutShortAddress);
    }
    stack = frame;
  }
  return stack;
}

}  // namespace stallscope
