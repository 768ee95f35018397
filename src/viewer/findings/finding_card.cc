#include "viewer/findings/finding_card.h"

#include <fmt/core.h>

#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpression>
#include <QStyle>
#include <QVBoxLayout>

#include "base/text.h"
#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {

QLabel* MakePlainLabel(std::string_view text, const char* name) {
  constexpr size_t kLongest = 2000;
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setTextFormat(Qt::PlainText);
  label->setText(QString::fromStdString(Printable(text.substr(0, kLongest))) +
                 (text.size() > kLongest ? "…" : ""));
  label->setWordWrap(true);
  label->setMinimumWidth(1);  // Or one long name would widen the whole panel.
  return label;
}

FindingCard::FindingCard(size_t rank, const Summary::Card& card, Duration dearest,
                         std::function<void(size_t)> choose)
    : card_(card),
      share_(static_cast<double>(card.cost) / static_cast<double>(std::max<Duration>(1, dearest))),
      choose_(std::move(choose)) {
  setObjectName("finding");
  setCursor(Qt::PointingHandCursor);
  setFocusPolicy(Qt::TabFocus);
  auto* row = new QHBoxLayout(stepper_);
  row->setContentsMargins({});
  row->setSpacing(2);
  position_->setWordWrap(false);
  row->addWidget(position_);
  row->addSpacing(4);
  const size_t count = card.occurrences.size();
  for (const bool is_next : {false, true}) {
    auto* button = new QToolButton;
    button->setObjectName(is_next ? "next" : "previous");
    button->setText(is_next ? "›" : "‹");
    button->setFixedSize(22, 17);
    button->setToolTip(is_next ? "The next with this cause (N)" : "The one before (Shift+N)");
    button->setAccessibleName(is_next ? "Next with this cause" : "Previous with this cause");
    row->addWidget(button);
    button->setVisible(count > 1);
    connect(button, &QToolButton::clicked, this,
            [=, this] { choose_((step_ + (is_next ? 1 : count - 1)) % count); });
  }

  auto* heading = new QHBoxLayout;
  heading->setSpacing(10);
  QLabel* kind = MakePlainLabel(fmt::format("{}. {}", rank, card.kind), "kind");
  QLabel* cost = MakePlainLabel(card.cost_text, "cost");
  for (QLabel* label : {kind, cost}) label->setWordWrap(false);
  kind->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  kind->setFixedHeight(17);
  heading->addWidget(kind, 1);
  heading->addWidget(stepper_);
  heading->addWidget(cost);
  QLabel* title = MakePlainLabel(WithQuotationMarks(card.headline), "title");
  // A package's name is wider than a card, so a line may break after its dots.
  title->setText(
      title->text().replace(QRegularExpression(R"(([\w.]{24,}?\.)(?=\w))"), "\\1" + QString(QChar(0x200B))));
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(11, 5, 10, 9);
  layout->setSpacing(1);
  layout->addLayout(heading);
  layout->addWidget(title);
  stepper_->hide();
}

void FindingCard::Mark(std::optional<size_t> step) {
  SetChosen(true);
  stepper_->setVisible(step.has_value());
  if (!step) return;
  step_ = *step;
  const size_t count = card_.occurrences.size();
  const std::string place = count == 1 ? "" : fmt::format(" · {} of {}", step_ + 1, FormatCount(count));
  position_->setText(QString::fromStdString(Printable(card_.occurrences[step_].name) + place));
}

void FindingCard::Unmark() {
  step_ = 0;
  stepper_->hide();
  SetChosen(false);
}

void FindingCard::SetChosen(bool chosen) {
  setProperty("chosen", chosen);
  style()->unpolish(this);
  style()->polish(this);
}

void FindingCard::paintEvent(QPaintEvent* event) {
  QFrame::paintEvent(event);
  QColor color = palette().highlight().color();
  color.setAlphaF(0.55F);
  QPainter(this).fillRect(QRectF(14, height() - 7, (width() - 24) * std::clamp(share_, 0.0, 1.0), 2), color);
}

void FindingCard::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton) choose_(step_);
}

void FindingCard::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space) return choose_(step_);
  QFrame::keyPressEvent(event);
}

}  // namespace stallscope::viewer
