// Builds, in the background, the rows of stacks for the threads that the timeline shows.
#pragma once

#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class StackRowLoader : public QObject {
 public:
  StackRowLoader(Workspace& workspace, QObject* parent);

 private:
  void Load(unsigned topics);

  Workspace& workspace_;
  std::vector<timeline::StackRows::Order> ordered_;
  BackgroundJob job_;
};

}  // namespace stallscope::viewer
