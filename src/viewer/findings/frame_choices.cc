#include "viewer/findings/frame_choices.h"

#include <QAbstractItemView>
#include <QHBoxLayout>
#include <QLabel>

#include "base/text.h"

namespace stallscope::viewer {
namespace {

bool IsSameSource(const FrameOptions& one, const FrameOptions& other) {
  return one.zone == other.zone && one.requests == other.requests;
}

}  // namespace

FrameChoices::FrameChoices() {
  source_->setObjectName("frames");
  source_->setToolTip("What counts as a frame: one of the program's zones or marks, or a server's requests");
  source_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  source_->setMinimumContentsLength(6);
  source_->view()->setMinimumWidth(320);
  source_->setFocusPolicy(Qt::TabFocus);
  budget_->setObjectName("budget");
  budget_->setPlaceholderText("none");
  budget_->setFixedWidth(72);
  budget_->setToolTip(
      "A longer frame is late, as with 16.7 ms. Without a budget, a frame is late if it stands out from its "
      "neighbours.");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->setSpacing(5);
  row->addWidget(new QLabel("Frames"));
  row->addWidget(source_);
  row->addSpacing(7);
  row->addWidget(new QLabel("Budget"));
  row->addWidget(budget_);
  connect(source_, &QComboBox::activated, this, &FrameChoices::ReadSource);
  connect(budget_, &QLineEdit::editingFinished, this, &FrameChoices::ReadBudget);
}

void FrameChoices::SetOptions(const FrameOptions& options) {
  options_ = options;
  ShowBudget();
  Offer({}, false);
}

void FrameChoices::Offer(std::vector<std::string> zones, bool has_requests) {
  constexpr size_t kLongest = 80;
  sources_ = {{}};
  if (has_requests) sources_.push_back({.requests = true});
  for (std::string& zone : zones) sources_.push_back({std::move(zone)});
  const auto is_chosen = [this](const FrameOptions& source) { return IsSameSource(source, options_); };
  if (std::ranges::none_of(sources_, is_chosen)) sources_.push_back({options_.zone, {}, options_.requests});
  source_->clear();
  for (const FrameOptions& source : sources_) {
    const std::string name = source.zone.value_or(source.requests ? "Requests" : "Automatic");
    source_->addItem(QString::fromStdString(Printable(name.substr(0, kLongest))));
    if (is_chosen(source)) source_->setCurrentIndex(source_->count() - 1);
  }
}

void FrameChoices::ReadSource(int index) {
  if (IsSameSource(sources_[index], options_)) return;
  options_ = {sources_[index].zone, options_.budget, sources_[index].requests};
  on_changed();
}

void FrameChoices::ReadBudget() {
  if (!budget_->isModified()) return;  // The text that ShowBudget wrote is rounded.
  const std::string text = budget_->text().trimmed().toStdString();
  std::optional<Duration> budget = ParseDuration(text);
  if (!budget && !text.empty()) budget = ParseDuration(text + "ms");
  const bool is_valid = text.empty() || budget.value_or(0) > 0;
  const bool is_new = is_valid && std::exchange(options_.budget, budget) != budget;
  ShowBudget();
  if (!is_valid) on_mistake("A budget is a time above 0, as in 16.7 ms or 500 us.");
  if (is_new) on_changed();
}

void FrameChoices::ShowBudget() {
  budget_->setText(options_.budget ? QString::fromStdString(FormatDuration(*options_.budget)) : "");
}

}  // namespace stallscope::viewer
