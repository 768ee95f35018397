#include "viewer/appearance.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <QToolTip>

#include "timeline/theme.h"

namespace stallscope::viewer {

void SetUpAppearance() {
  SystemPrefersDark();
  QApplication::setStyle("Fusion");
  if (!QFontDatabase::hasFamily("Inter")) return;
  QFont font = QApplication::font();
  font.setFamily("Inter");
  font.setStyleStrategy(
      QFont::PreferNoShaping);  // Inter would turn the x of 0x10 into a multiplication sign.
  QApplication::setFont(font);
}

bool SystemPrefersDark() {
  static const bool dark =
      QApplication::palette().window().color().lightness() < 128;  // Before ours replaces it.
  return dark;
}

void ApplyTheme(bool dark) {
  const timeline::Theme& theme = timeline::ThemeFor(dark);
  QPalette palette(QColor(theme.panel), QColor(theme.panel));
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role, theme.faint_text);
  }
  for (const auto role : {QPalette::Base, QPalette::ToolTipBase}) palette.setColor(role, theme.background);
  for (const auto role : {QPalette::Highlight, QPalette::Link}) palette.setColor(role, theme.selection);
  palette.setColor(QPalette::HighlightedText, timeline::ReadableOn(theme.selection));
  palette.setColor(QPalette::PlaceholderText, theme.faint_text);
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
  qApp->setStyleSheet(QString(R"(
      QMenuBar { border-bottom: 1px solid %1; padding: 2px; }
      QStatusBar { border-top: 1px solid %1; }
      QStatusBar::item { border: none; }
      QStatusBar QLabel { padding: 1px 9px; color: %2; }
      QStatusBar QLabel[alert="true"] { color: %3; font-weight: 600; }
      QLabel#status { font-weight: 600; }
      QLabel#message[alert="false"] { color: %2; }
      QLabel#message[alert="true"] { color: %3; }
      QToolTip { border: 1px solid %1; padding: 5px; background: %4; color: %5; }
      QTextBrowser { border: none; }
      QAbstractScrollArea::corner { background: %6; border: none; }
      QSplitter::handle { background: %1; }
      QScrollBar { background: %6; border: none; }
      QScrollBar:vertical { width: 12px; }
      QScrollBar:horizontal { height: 12px; }
      QScrollBar::handle { background: %7; border-radius: 3px; margin: 3px; min-width: 24px; min-height: 24px; }
      QScrollBar::handle:horizontal { min-height: 0; }
      QScrollBar::handle:vertical { min-width: 0; }
      QScrollBar::handle:disabled { background: %6; }
      QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
      QScrollBar::add-page, QScrollBar::sub-page { background: none; })")
                          .arg(QColor(theme.line).name(), QColor(theme.faint_text).name(),
                               QColor(theme.alert).name(), QColor(theme.background).name(),
                               QColor(theme.text).name(), QColor(theme.panel).name(),
                               QColor(timeline::Mix(theme.line, theme.faint_text, 0.5F)).name()));
}

}  // namespace stallscope::viewer
