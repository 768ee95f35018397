// Looks for debug files in the background whenever a trace is opened, and announces the names that it finds.
#pragma once

#include <QObject>
#include <functional>
#include <memory>
#include <vector>

#include "symbols/resolve.h"
#include "viewer/stacks/stack_cache.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class SymbolSearch : public QObject {
 public:
  enum class State : uint8_t { kNotStarted, kSearching, kDone, kCancelled };

  explicit SymbolSearch(Workspace& workspace);

  // Kept across restarts. Leave to download is not: it is given for one search.
  static QString path();
  static void SetPath(const QString& path);
  std::vector<symbols::Place> Places() const;

  // Does nothing while no trace is open.
  void Start(bool may_download);

  const std::shared_ptr<StackCache>& cache() const { return cache_; }  // Null while no trace is open.
  State state() const { return state_; }
  const std::vector<symbols::ModuleReport>& reports() const { return reports_; }
  std::function<void()> on_changed = [] {};

 private:
  void OnTrace();
  void End(State state);

  Workspace& workspace_;
  std::shared_ptr<StackCache> cache_;
  State state_ = State::kNotStarted;
  std::vector<symbols::ModuleReport> reports_;
  uint64_t announced_version_ = 0;
  BackgroundJob job_;
};

}  // namespace stallscope::viewer
