#include "viewer/findings/answer_band.h"

#include <QBoxLayout>
#include <QPainter>
#include <QStyle>

#include "base/text.h"
#include "viewer/findings/finding_card.h"
#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {
namespace {

QString PlainText(std::string_view text) { return QString::fromStdString(Printable(text)); }

// One line: a title, a bar of the shares, and as much of their legend as fits.
class BreakdownLine : public QWidget {
 public:
  BreakdownLine(Summary::Breakdown breakdown, int title_width)
      : breakdown_(std::move(breakdown)), title_width_(title_width) {
    setObjectName("breakdown");
    setFixedHeight(fontMetrics().height() + 2);
    timeline::Tooltip tooltip{breakdown_.title};
    QStringList spoken{PlainText(breakdown_.title)};
    for (const Summary::Share& share : breakdown_.shares) {
      tooltip.rows.emplace_back(share.name, FormatDuration(share.time));
      spoken += PlainText(share.name) + ' ' + TimeOf(share);
    }
    setToolTip(TooltipHtml(tooltip, timeline::ThemeFor(palette().window().color().lightness() < 128)));
    setAccessibleName(spoken.join(", "));
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    constexpr int kBarWidth = 150;
    constexpr int kLongestName = 240;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    int x = 0;
    const auto write = [&](const QString& text, const QBrush& ink, int gap) {
      painter.setPen(ink.color());
      painter.drawText(QRect(x, 0, width() - x, height()), Qt::AlignVCenter | Qt::TextSingleLine, text);
      x += fontMetrics().horizontalAdvance(text) + gap;
    };
    write(PlainText(breakdown_.title), palette().placeholderText(), 0);
    x = title_width_ + 10;
    PaintBar(painter, QRectF(x, height() / 2.0 - 4, kBarWidth, 8));
    x += kBarWidth + 14;
    for (size_t i = 0; i < breakdown_.shares.size(); ++i) {
      const QString name =
          fontMetrics().elidedText(PlainText(breakdown_.shares[i].name), Qt::ElideMiddle, kLongestName);
      const QString time = TimeOf(breakdown_.shares[i]);
      if (x + 18 + fontMetrics().horizontalAdvance(name + time) > width())
        return write("…", palette().text(), 0);
      painter.fillRect(QRectF(x, height() / 2.0 - 4, 8, 8), QColor(timeline::SeriesColor(i)));
      x += 13;
      write(name, palette().text(), 5);
      write(time, palette().placeholderText(), 14);
    }
  }

 private:
  static QString TimeOf(const Summary::Share& share) {
    return QString::fromStdString(FormatDuration(share.time));
  }

  void PaintBar(QPainter& painter, QRectF bar) const {
    Duration total = 0;
    for (const Summary::Share& share : breakdown_.shares) total += share.time;
    const double scale = bar.width() / static_cast<double>(std::max<Duration>({1, total, breakdown_.whole}));
    QColor rest = palette().placeholderText().color();
    rest.setAlphaF(0.2F);
    painter.fillRect(bar, rest);
    for (size_t i = 0; i < breakdown_.shares.size(); ++i) {
      bar.setWidth(static_cast<double>(breakdown_.shares[i].time) * scale);
      painter.fillRect(bar, QColor(timeline::SeriesColor(i)));
      bar.moveLeft(bar.right());
    }
  }

  Summary::Breakdown breakdown_;
  int title_width_;
};

QLayout* LayOutFigure(const Summary::Figure& figure) {
  auto* column = new QVBoxLayout;
  column->setSpacing(0);
  column->addStretch();
  for (QLabel* label :
       {MakePlainLabel(figure.value, "figure"), MakePlainLabel(figure.label, "figure_label")}) {
    label->setWordWrap(false);
    column->addWidget(label, 0, Qt::AlignRight);
  }
  column->addStretch();
  return column;
}

QWidget* MakeAnswer(const Summary& summary) {
  auto* answer = new QWidget;
  auto* lines = new QVBoxLayout(answer);
  lines->setContentsMargins(10, 4, 14, 4);
  lines->setSpacing(0);
  auto* row = new QHBoxLayout;
  row->setSpacing(22);
  lines->addLayout(row);
  QLabel* headline = MakePlainLabel(WithQuotationMarks(summary.headline), "headline");
  headline->setTextInteractionFlags(Qt::TextSelectableByMouse);
  headline->setMinimumSize(360, 38);  // Two lines, so that the lanes do not move when the answer comes.
  row->addWidget(headline, 1);
  for (const Summary::Figure& figure : summary.figures) row->addLayout(LayOutFigure(figure));
  int title_width = 0;
  for (const Summary::Breakdown& breakdown : summary.breakdowns)
    title_width = std::max(title_width, answer->fontMetrics().horizontalAdvance(PlainText(breakdown.title)));
  for (const Summary::Breakdown& breakdown : summary.breakdowns)
    lines->addWidget(new BreakdownLine(breakdown, title_width));
  return answer;
}

}  // namespace

QFrame* MakeAnswerBand(Workspace& workspace) {
  auto* band = new QFrame;
  band->setObjectName("answer");
  (new QVBoxLayout(band))->setContentsMargins({});
  workspace.Listen(band, Workspace::kExplanation | Workspace::kTheme, [band, &workspace](unsigned) {
    constexpr const char* kMoods[] = {"plain", "healthy", "late"};
    qDeleteAll(band->findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
    band->layout()->addWidget(MakeAnswer(workspace.summary()));
    band->setProperty("mood", kMoods[static_cast<size_t>(workspace.summary().mood)]);
    band->style()->polish(band);
  });
  return band;
}

}  // namespace stallscope::viewer
