#include "viewer/listing/glitch_pane.h"

#include <algorithm>

#include "base/text.h"

namespace stallscope::viewer {

using listing::Glitch;

GlitchPane::GlitchPane(Workspace& workspace, TimelineLink& link)
    : list(new ListingRows("glitches", {kTimeHeading, {"Severity", 7}, {"What", 20}},
                           [this](uint32_t row) -> std::vector<std::string> {
                             const Glitch& glitch = (*glitches_)[row];
                             return {FormatSeconds(glitch.ts - workspace_.trace()->info.origin()),
                                     glitch.severity(), glitch.text};
                           })),
      workspace_(workspace),
      link_(link) {
  errors->setObjectName("errors");
  errors->setToolTip("Red and white lines: late frames, GPU faults and hangs, and lost events");
  warnings->setObjectName("warnings");
  warnings->setToolTip(
      "Yellow and white lines: dropped frames, full rings, and long DPCs, interrupts, GPU jobs and disk "
      "requests");
  for (QCheckBox* box : {errors, warnings}) connect(box, &QCheckBox::toggled, this, &GlitchPane::DrawLines);
  list->on_activated = [this](uint32_t row) {
    const Glitch& glitch = (*glitches_)[row];
    (glitch.is_error() ? errors : warnings)->setChecked(true);
    link_.CenterOn(glitch.ts);
  };
  Show(nullptr);
  workspace.Listen(this, Workspace::kTrace | Workspace::kPaths, [this](unsigned changed) {
    const auto chart = workspace_.view() != nullptr ? workspace_.view()->chart() : nullptr;
    if (std::exchange(chart_, chart) != chart || (changed & Workspace::kTrace) != 0) is_current_ = false;
    if ((changed & Workspace::kTrace) != 0) Show(nullptr);
    Update();
  });
}

void GlitchPane::SetWindowOpen(bool is_open) {
  is_open_ = is_open;
  if (is_open) Update();
}

void GlitchPane::Update() {
  if (is_current_ || workspace_.view() == nullptr ||
      !(is_open_ || errors->isChecked() || warnings->isChecked()))
    return;
  is_current_ = true;
  list->SetEmptyText("Looking for errors and warnings…");
  const auto work = [this, trace = workspace_.trace(), chart = chart_](const BackgroundJob::Handle& job) {
    // The chart's frames follow the user's choice of zone and budget. It is missing only until they are
    // found.
    Result<Frames> own = chart ? Frames{} : FindFrames(*trace, {});
    if (!own) own = Frames{};
    const auto found =
        std::make_shared<const Glitches>(listing::FindGlitches(*trace, chart ? chart->frames : *own));
    job.Post([=, this] {
      const bool lost_some = trace->info.lost_events + trace->info.lost_buffers > 0;
      list->SetEmptyText(lost_some
                             ? "Events were lost, but the trace does not say when. Nothing else was found."
                             : "Nothing was found in what this trace recorded.");
      Show(found);
    });
  };
  workspace_.Run(finding_, "Looking for errors and warnings", work, this, [this] {
    is_current_ = false;
    Show(nullptr);
    list->SetEmptyText("The search was stopped. Press Update to start it again.");
  });
}

void GlitchPane::Show(std::shared_ptr<const Glitches> glitches) {
  glitches_ = std::move(glitches);
  const size_t count = glitches_ ? glitches_->size() : 0;
  const size_t error_count = glitches_ ? std::ranges::count_if(*glitches_, &Glitch::is_error) : 0;
  const auto counted = [&](const std::string& title, size_t number) {
    return QString::fromStdString(glitches_ ? title + " (" + FormatCount(number) + ")" : title);
  };
  errors->setText(counted("Errors", error_count));
  warnings->setText(counted("Warnings", count - error_count));
  list->Show(static_cast<uint32_t>(count));
  DrawLines();
}

void GlitchPane::DrawLines() {
  for (const bool of_errors : {false, true}) {
    const auto kind = of_errors ? TimelineLink::Kind::kError : TimelineLink::Kind::kWarning;
    std::vector<timeline::EventLine> lines;
    if (glitches_ && (of_errors ? errors : warnings)->isChecked()) {
      for (const Glitch& glitch : *glitches_) {
        if (glitch.is_error() == of_errors) lines.push_back({glitch.ts, glitch.thread, kind});
      }
    }
    link_.SetLines(kind, std::move(lines));
  }
}

}  // namespace stallscope::viewer
