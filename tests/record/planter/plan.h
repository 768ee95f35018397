// Counts the program's swaps, makes trouble before some of them, and writes down what it did.
//
//   PLANTER_SWAP     the function to count; wl_surface_commit for a Wayland commit that follows an attach
//   PLANTER_PLAN     words such as "40:sleep:120", for 120 ms of that trouble before swap 40, counting from 0
//   PLANTER_SWAPS    the program is ended after so many
//   PLANTER_SECONDS  or so long after the first
//   PLANTER_TRUTH    a file for the time of each swap and the truth of each trouble, as JSON
//
// At the end it prints "planter: N swaps". Only then does it write the file, so no frame waits for that.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "troubles.h"

namespace planter {

class Plan {
 public:
  Plan();
  Plan(const Plan&) = delete;
  ~Plan() { Report(); }

  bool Counts(std::string_view function) const { return function == counted_; }
  void BeforeSwap();
  void AfterSwap();

 private:
  struct Step {
    std::string trouble;
    Nanoseconds length = 0;
  };
  struct Planted {
    std::string trouble;
    size_t swap = 0;
    Nanoseconds begin = 0;
    Truth truth;
    Nanoseconds end = 0;
    Nanoseconds runnable = 0;  // How much of it the thread waited for a core.
  };

  void Report() const;

  std::string counted_ = Setting("PLANTER_SWAP");
  size_t last_swap_ = std::strtoul(Setting("PLANTER_SWAPS").c_str(), nullptr, 10);
  Nanoseconds longest_run_ = std::strtol(Setting("PLANTER_SECONDS").c_str(), nullptr, 10) * kSecond;
  std::map<size_t, Step> steps_;
  std::map<std::string, Trouble> prepared_;

  std::mutex mutex_;               // Several threads may swap.
  std::deque<Nanoseconds> swaps_;  // When each returned.
  std::deque<Planted> planted_;
};

}  // namespace planter
