// The events that the user has marked. They are kept beside the trace, and drawn without the event index.
#pragma once

#include <string>
#include <vector>

#include "analysis/listing/event_index.h"
#include "viewer/stored/sidecar.h"

namespace stallscope::viewer {

class MarkedEvents {
 public:
  struct Marked {
    listing::EventKey key;
    std::string name;
  };
  static constexpr uint32_t kMost = 10'000;  // The file is written whole, while the window waits.

  explicit MarkedEvents(Sidecar& sidecar) : sidecar_(sidecar) {}

  // Skips what is not a mark. Until the next trace is open, the sidecar may still be the last one's.
  void Load(bool has_trace);
  // False if there was no room for all.
  bool Add(const std::vector<Marked>& more);
  void RemoveIf(const std::function<bool(uint32_t place)>& is_unwanted);

  const std::vector<Marked>& all() const { return all_; }  // By time.

 private:
  bool Merge(const std::vector<Marked>& more);
  void Save() const;

  Sidecar& sidecar_;
  std::vector<Marked> all_;
};

}  // namespace stallscope::viewer
