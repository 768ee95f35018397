#include "viewer/widgets/appearance.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>
#include <QSettings>
#include <QStyleOption>
#include <QToolTip>

#include "timeline/theme.h"

namespace stallscope::viewer {
namespace {

// Fusion's outlines are darker than the window, so on a dark one fields and check boxes would have none.
class OutlinedFusion : public QProxyStyle {
 public:
  OutlinedFusion() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    QProxyStyle::drawPrimitive(element, option, painter, widget);
    if (element == PE_IndicatorCheckBox) Outline(*option, *painter, 0.4F);
    if (element == PE_Frame || element == PE_PanelMenu ||
        (element == PE_FrameLineEdit && !option->state.testFlag(State_HasFocus)))
      Outline(*option, *painter, 0.18F);
  }

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                          const QWidget* widget) const override {
    QProxyStyle::drawComplexControl(control, option, painter, widget);
    if (control == CC_SpinBox && !option->state.testFlag(State_HasFocus)) Outline(*option, *painter, 0.18F);
  }

  // Above the title, which it would cover in a column of numbers.
  QRect subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const override {
    if (element != SE_HeaderArrow) return QProxyStyle::subElementRect(element, option, widget);
    return {option->rect.center().x() - 6, option->rect.top(), 12, 10};
  }

 private:
  static void Outline(const QStyleOption& option, QPainter& painter, float strength) {
    const QColor window = QApplication::palette().window().color();
    if (window.lightness() >= 128) return;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QColor(timeline::Mix(window.rgb(), option.palette.text().color().rgb(), strength)));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 2, 2);
    painter.restore();
  }
};

}  // namespace

void SetUpAppearance() {
  SystemPrefersDark();
  QApplication::setStyle(new OutlinedFusion);
  if (!QFontDatabase::hasFamily("Inter")) return;
  QFont font = QApplication::font();
  font.setFamily("Inter");
  font.setStyleStrategy(
      QFont::PreferNoShaping);  // Inter would turn the x of 0x10 into a multiplication sign.
  QApplication::setFont(font);
}

bool SystemPrefersDark() {
#ifdef Q_OS_WIN  // There Qt 6.4's palette is always light.
  const QSettings theme(R"(HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Themes\Personalize)",
                        QSettings::NativeFormat);
  return theme.value("AppsUseLightTheme", 1).toInt() == 0;
#else
  static const bool dark =
      QApplication::palette().window().color().lightness() < 128;  // Before ours replaces it.
  return dark;
#endif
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
  palette.setColor(QPalette::Disabled, QPalette::Base, theme.panel);
  palette.setColor(QPalette::HighlightedText, timeline::ReadableOn(theme.selection));
  palette.setColor(QPalette::PlaceholderText, theme.faint_text);
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
  qApp->setStyleSheet(
      QString(R"(
      QMenuBar { border-bottom: 1px solid %1; padding: 2px; }
      QStatusBar { border-top: 1px solid %1; }
      QStatusBar::item { border: none; }
      QStatusBar QLabel { padding: 1px 9px; color: %2; }
      QStatusBar QLabel[alert="true"] { color: %3; font-weight: 600; }
      QLabel#status { font-weight: 600; }
      QLabel#message, QLabel#hint, QLabel#empty, QLabel#light { color: %2; }
      QLabel#message[alert="true"], QLabel#hint[alert="true"], QLabel#light[alert="true"], QLabel#warning { color: %3; }
      QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
      QTreeView::item { padding: 3px 5px; border: none; }
      QTreeView::item:selected { background: palette(highlight); color: palette(highlighted-text); }
      QHeaderView::section { padding: 4px 8px; border: none; border-bottom: 1px solid %1; background: %6; color: %2; }
      QToolTip { border: 1px solid %1; padding: 5px; background: %4; color: %5; }
      QTextBrowser { border: none; }
      QTabWidget::pane { border: none; }
      QTabBar { background: %6; qproperty-drawBase: 0; }
      QTabBar::tab { padding: 6px 14px; border: none; border-bottom: 2px solid transparent; color: %2; background: %6; }
      QTabBar::tab:hover, QTabBar::tab:selected { color: %5; }
      QTabBar::tab:selected { border-bottom-color: palette(highlight); }
      #pane_titles { background: %6; border-bottom: 1px solid %1; }
      #pane_titles QTabBar::tab { padding: 4px 12px; }
      #pane_title { padding-left: 8px; font-weight: 600; }
      #close_pane { border: none; padding: 0; color: %2; }
      #close_pane:hover { color: %5; }
      #toolbar QLabel, #matches { color: %2; }
      #answer { background: %4; border-top: 1px solid %1; border-bottom: 1px solid %1; border-left: 4px solid %7; }
      #answer[mood="late"] { border-left-color: %3; }
      #answer[mood="healthy"] { border-left-color: %8; }
      #headline, #figure { font-size: 15px; font-weight: 600; }
      #figure_label { font-size: 11px; color: %2; }
      #findings QLabel#kind, #findings QLabel#position { font-size: 12px; color: %2; }
      #findings QLabel#cost { font-size: 12px; font-weight: 600; }
      #findings QLabel#note { padding: 4px 10px 0 11px; color: %2; }
      #findings QLabel#notes_title { padding: 8px 10px 0 11px; font-weight: 600; color: %2; }
      #findings QToolButton { border: 1px solid %1; border-radius: 3px; padding: 0; background: %4; }
      #findings QToolButton:hover, #findings QToolButton:focus { border-color: %2; }
      QFrame#finding { background: %4; border-bottom: 1px solid %1; border-left: 3px solid transparent; }
      QFrame#finding:hover, QFrame#finding:focus { background: %6; }
      QFrame#finding[chosen="true"] { background: %9; border-left-color: palette(highlight); }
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
          .arg(QColor(theme.line).name(), QColor(theme.faint_text).name(), QColor(theme.alert).name(),
               QColor(theme.background).name(), QColor(theme.text).name(), QColor(theme.panel).name(),
               QColor(timeline::Mix(theme.line, theme.faint_text, 0.5F)).name(),
               QColor(timeline::Mix(theme.AccentOf(timeline::Tint::kProcess), theme.text, 0.2F)).name(),
               QColor(timeline::Mix(theme.background, theme.selection, 0.08F)).name()));
}

}  // namespace stallscope::viewer
