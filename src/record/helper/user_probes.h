// Puts breakpoints at the places that the recorder names, each in one process alone. None of them changes a
// return address. They are held by descriptors, so they end with the helper, however it ends.
#pragma once

#include <future>
#include <list>
#include <map>
#include <span>

#include "record/linux/posix.h"
#include "record/linux/protocol.h"

namespace stallscope::record {

inline constexpr uint32_t kMultiProbe = 48;  // BPF_TRACE_UPROBE_MULTI, which Debian 12's headers lack.

class UserProbes {
 public:
  UserProbes(int single_program, int multi_program);
  UserProbes(const UserProbes&) = delete;
  ~UserProbes();

  // Otherwise the kernel removes them one after another.
  bool are_cheap_to_remove() const { return multi_program_ >= 0; }
  // False, with errno set, and with none of them placed.
  bool Place(const Question& question, const Descriptor& file, std::span<const Placement> placements);
  // Where either is not given, of all.
  void Remove(std::optional<int32_t> pid, std::optional<uint32_t> function);

 private:
  struct Link {
    int32_t pid;
    uint32_t function;
    Descriptor descriptor;
  };

  Descriptor PlaceOne(int32_t pid, const std::string& path, const Placement& placement) const;

  int single_program_;
  int multi_program_;  // -1 if the kernel cannot use it.
  std::list<Link> links_;
  std::list<std::future<void>> closing_;  // Each close waits for the kernel's readers, tens of milliseconds.
};

}  // namespace stallscope::record
