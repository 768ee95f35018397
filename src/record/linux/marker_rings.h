// Finds the programs that use stallscope.h: those that are running in /proc, and new ones as they call.
#pragma once

#include <map>
#include <set>

#include "record/linux/helper_link.h"
#include "record/linux/marker_ring.h"
#include "record/linux/perf_records.h"

namespace stallscope::record {

class MarkerRings {
 public:
  // An error if every socket that programs try is taken. Those already running are read all the same.
  Status Start(HelperLink& helper, Markers& markers);
  void OnTask(const TaskChange& change);
  void Drain(Markers& markers);

 private:
  struct Program {
    std::unique_ptr<MarkerRing> ring;
    Descriptor watch;
  };
  // A process in another network namespace, which our own socket does not reach.
  struct Foreigner {
    uint64_t network;
    Time met;
    Time next_look;
  };

  void Meet(int32_t pid);
  void AcceptCallers();
  void LookAtForeigners(bool is_start, Markers& markers);
  MarkerRing* Adopt(const Descriptor& memory, int32_t pid);

  HelperLink* helper_ = nullptr;
  uint64_t own_network_ = 0;
  std::map<uint64_t, Descriptor> listeners_;  // By network namespace.
  std::map<int32_t, Foreigner> foreigners_;
  std::vector<Descriptor> callers_;       // Connected, but yet to send.
  std::map<uint64_t, Program> programs_;  // By the memory's inode.
};

}  // namespace stallscope::record
