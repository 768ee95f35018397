// Finds the programs that use stallscope.h: those that are running in /proc, and new ones as they call.
#pragma once

#include <map>

#include "record/linux/marker_ring.h"

namespace stallscope::record {

class MarkerRings {
 public:
  // An error if every socket that programs try is taken. Those already running are read all the same.
  Status Start(Markers& markers);
  void Drain(Markers& markers);

 private:
  struct Program {
    std::unique_ptr<MarkerRing> ring;
    Descriptor watch;
  };

  void AcceptCallers();

  Descriptor listener_;
  std::vector<Descriptor> callers_;       // Connected, but yet to send.
  std::map<uint64_t, Program> programs_;  // By the memory's inode.
};

}  // namespace stallscope::record
