#include "troubles.h"

#include <utility>

namespace planter {
namespace {

// Until the file that PLANTER_GO names is there.
Trouble Hold() {
  return [](Nanoseconds) {
    std::fputs("planter: holding\n", stderr);
    while (access(Setting("PLANTER_GO").c_str(), F_OK) != 0) usleep(1000);
    return Truth{.kind = "spin"};
  };
}

}  // namespace

Trouble Prepare(std::string_view name) {
  constexpr std::pair<std::string_view, Trouble (*)()> kTroubles[] = {
      {"sleep", Sleep},
      {"busy", Busy},
      {"lock-work", LockWhoseHolderWorks},
      {"lock-sleep", LockWhoseHolderSleeps},
      {"hog", Hog},
      {"grab", Grab},
      {"fsync", Fsync},
      {"redis", Redis},
      {"pages", FreshPages},
      {"yield", Yield},
      {"poll", Poll},
      {"quota", Quota},
      {"stop", Stop},
      {"shader", Shader},
      {"hold", Hold},
  };
  for (const auto& [known, prepare] : kTroubles) {
    if (known == name) return prepare();
  }
  Require(false, "find a trouble of the plan");
  return nullptr;
}

}  // namespace planter
