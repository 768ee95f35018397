// The view that a command line asks for, in the viewer or as a picture.
#pragma once

#include "base/result.h"
#include "report/html_report.h"
#include "timeline/paint.h"

namespace stallscope::timeline {

struct ViewRequest {
  std::optional<Duration> from;  // Since the start of the trace.
  std::optional<Duration> to;
  std::optional<std::string> zone;  // Show its critical path and, without a range, go there.
  std::optional<size_t> nth;
  std::optional<int> level;
  FrameOptions frames;
  std::optional<size_t> frame;  // Show its path and, without a range, go there.
};

// All but the frames, which the viewer adds later so as not to delay its first picture.
Status ApplyRequest(const ViewRequest& request, View& view);

// Shows the path of `request.frame`, but keeps a range or a level that was asked for.
void ShowRequestedFrame(const ViewRequest& request, std::shared_ptr<const PathArea> path, View& view);

struct PictureRequest {
  ViewRequest view;
  int width = 0;
  std::optional<int> height;  // Nothing: as tall as its lanes.
  bool dark = false;
};

Result<DrawList> DrawPicture(std::shared_ptr<const Trace> trace, const PictureRequest& request,
                             const FontMetrics& metrics = {});

// For HtmlReport. `frames` must outlast them.
ReportPictures PicturesOf(const std::shared_ptr<const Trace>& trace, const Frames& frames);

}  // namespace stallscope::timeline
