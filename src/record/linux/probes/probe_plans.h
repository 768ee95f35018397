// Works out, once for each ELF file, where its probes go.
#pragma once

#include <map>
#include <set>

#include "base/bytes.h"
#include "record/linux/posix.h"
#include "record/linux/probes/probed_function.h"

namespace stallscope::record {

inline constexpr size_t kMostCallers = 32;  // That are probed for one function.

struct PlannedSite {
  uint64_t file_offset;
  Site site;  // Without its cost.
  bool is_emulated;
};

struct FilePlan {
  Descriptor file;
  std::string path;
  std::map<uint16_t, std::vector<PlannedSite>> sites;  // By function.
};

class ProbePlans {
 public:
  explicit ProbePlans(const std::vector<ProbedFunction>& functions) : functions_(functions) {}

  // By its name alone, so that most files need not be opened.
  bool MayHaveProbes(const std::string& path) const;
  // It lasts as long as this object. Null if the file has no probes.
  const FilePlan* PlanFor(Descriptor file, const std::string& path);
  // Where a caller in that file goes on after `function`. Nothing unless a call comes before it.
  std::optional<PlannedSite> PlanAfterCall(const Descriptor& file, uint64_t file_offset,
                                           uint16_t function) const;

  bool IsFound(uint16_t function) const { return found_.contains(function); }
  struct Suggestions {
    std::string text;  // " Did you mean a or b?", or nothing.
    bool is_mistyped = false;
  };
  // From the files that were searched, or from that one of them.
  Suggestions SuggestFor(uint16_t function, const std::string& only_path = "") const;

 private:
  const std::vector<ProbedFunction>& functions_;
  std::map<std::tuple<uint64_t, uint64_t, int64_t, int64_t>, FilePlan> plans_;  // By device, inode and time.
  std::set<uint16_t> found_;
};

}  // namespace stallscope::record
