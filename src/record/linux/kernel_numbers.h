// In a PID namespace, /proc and perf number tasks otherwise than the kernel's events do. The recorder works
// with the first kind, and writes the second.
#pragma once

#include <cstdint>
#include <unordered_map>

namespace stallscope::record {

class KernelNumbers {
 public:
  void Add(int32_t ours, int32_t kernels) { numbers_[ours] = kernels; }

  // 0 for a task outside the namespace.
  int32_t Of(int32_t ours) const {
    if (numbers_.empty()) return ours;
    const auto found = numbers_.find(ours);
    return found == numbers_.end() ? 0 : found->second;
  }

  // Any note or record.
  template <typename T>
  void Translate(T& fields) const {
    if constexpr (requires { fields.pid; }) fields.pid = Of(fields.pid);
    if constexpr (requires { fields.tid; }) fields.tid = Of(fields.tid);
    if constexpr (requires { fields.parent_pid; }) fields.parent_pid = Of(fields.parent_pid);
  }

 private:
  std::unordered_map<int32_t, int32_t> numbers_;  // Empty in the first namespace.
};

}  // namespace stallscope::record
