// What the background jobs of one trace build once and share.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "analysis/stacks/named_stacks.h"

namespace stallscope::viewer {

class StackCache {
 public:
  using Progress = std::function<bool(double)>;

  explicit StackCache(std::shared_ptr<const Trace> trace) : trace_(std::move(trace)) {}

  // Both give null if `progress` stopped them, and may wait for another job: not for the UI thread.
  std::shared_ptr<const stacks::StackIndex> Indexed(const Progress& progress) {
    const std::lock_guard lock(mutex_);
    if (!index_) index_ = stacks::IndexStacks(trace_, progress, stacks::ProcessNames::kForPeople);
    return index_;
  }
  std::shared_ptr<const stacks::NamedStacks> Named(stacks::Detail detail, const Progress& progress) {
    const std::shared_ptr<const stacks::StackIndex> index = Indexed(progress);
    const std::lock_guard lock(mutex_);
    if (!index || !progress(-1)) return nullptr;
    std::shared_ptr<const stacks::NamedStacks>& names = names_[static_cast<size_t>(detail)];
    if (!names || names->symbols_version != FoundSymbols::Of(*trace_).version())
      names = stacks::NameStacks(index, detail);
    return names;
  }

 private:
  std::shared_ptr<const Trace> trace_;
  std::mutex mutex_;
  std::shared_ptr<const stacks::StackIndex> index_;
  std::shared_ptr<const stacks::NamedStacks> names_[3];  // By detail.
};

}  // namespace stallscope::viewer
