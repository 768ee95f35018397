// The Errors and Warnings check boxes, and the list that says what each of their lines stands for.
#pragma once

#include <QCheckBox>

#include "analysis/listing/glitches.h"
#include "viewer/listing/listing_rows.h"
#include "viewer/listing/timeline_link.h"

namespace stallscope::viewer {

// The window that lays its widgets out owns them.
class GlitchPane : public QObject {
 public:
  GlitchPane(Workspace& workspace, TimelineLink& link);

  // It looks only while its window is open or its lines are drawn.
  void SetWindowOpen(bool is_open);
  void Update();

  QCheckBox* const errors = new QCheckBox;
  QCheckBox* const warnings = new QCheckBox;
  ListingRows* const list;

 private:
  using Glitches = std::vector<listing::Glitch>;

  void Show(std::shared_ptr<const Glitches> glitches);
  void DrawLines();

  Workspace& workspace_;
  TimelineLink& link_;
  bool is_open_ = false;
  bool is_current_ = false;  // What is shown, or being looked for, goes with `chart_`.
  std::shared_ptr<const timeline::FrameChart> chart_;
  std::shared_ptr<const Glitches> glitches_;
  BackgroundJob finding_;
};

}  // namespace stallscope::viewer
