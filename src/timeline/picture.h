// The view that a command line asks for, in the viewer or as a picture.
#pragma once

#include "base/result.h"
#include "timeline/paint.h"

namespace stallscope::timeline {

struct ViewRequest {
  std::optional<Duration> from;  // Since the start of the trace.
  std::optional<Duration> to;
  std::optional<std::string> zone;  // Show its critical path and, without a range, go there.
  std::optional<size_t> nth;
  std::optional<int> level;
};

Status ApplyRequest(const ViewRequest& request, View& view);

struct PictureRequest {
  ViewRequest view;
  int width = 0;
  std::optional<int> height;  // Nothing: as tall as its lanes.
  bool dark = false;
};

Result<DrawList> DrawPicture(std::shared_ptr<const Trace> trace, const PictureRequest& request,
                             const FontMetrics& metrics = {});

// "game.etl", or "kernel.etl and 2 more".
std::string NameOfTrace(const Trace& trace);

}  // namespace stallscope::timeline
