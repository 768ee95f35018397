#include "viewer/window/key_list.h"

#include <QTextBrowser>
#include <QVBoxLayout>

namespace stallscope::viewer {
namespace {

constexpr std::pair<const char*, const char*> kInPictures[] = {
    {"Wheel", "Zoom about the mouse; over the labels or with Shift, scroll"},
    {"Left, Right", "Pan; faster with Ctrl"},
    {"Up, Down", "Scroll; by the page with Ctrl, or with Page Up and Page Down"},
    {"Middle or right drag", "Pan and scroll; so does a left drag on the timeline's ruler"},
    {"Left drag", "Select a range; a click clears it"},
    {"Esc", "Clear the selection; with none, leave a frame's path and show the whole file"},
    {"Click on a frame", "Show its path"},
    {"Right click on a zone", "Calculate its critical path"},
    {"Click on a path's upright line", "Draw the dependency arrow"},
    {"Click on a heading", "Fold or unfold the area"}};

QString Heading(const QString& text) {
  return "<tr><td colspan=2 style='padding-top: 14px'><h3>" + text.toHtmlEscaped() + "</h3></td></tr>";
}

QString Row(const QString& keys, const QString& effect) {
  return QString("<tr><td style='white-space: pre; padding-right: 18px'><b>%1</b></td><td>%2</td></tr>")
      .arg(keys.toHtmlEscaped(), effect.toHtmlEscaped());
}

}  // namespace

void ShowKeyList(QWidget& window, const std::vector<MenuCommand>& commands) {
  QString html = "<table cellpadding=3>" + Heading("In the timeline and the graphs");
  for (const auto& [keys, effect] : kInPictures) html += Row(keys, effect);
  QString menu;
  for (const MenuCommand& command : commands) {
    if (command.keys.isEmpty()) continue;
    if (std::exchange(menu, command.menu) != command.menu) html += Heading(menu);
    html += Row(command.keys, command.name);
  }
  auto* text = new QTextBrowser;
  text->setObjectName("keys");
  text->document()->setDocumentMargin(14);
  text->setHtml(html + "</table>");
  auto* dialog = new QDialog(&window);
  dialog->setWindowTitle("Keys and Mouse");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  (new QVBoxLayout(dialog))->addWidget(text);
  dialog->layout()->setContentsMargins({});
  dialog->resize(760, 720);
  dialog->show();
}

}  // namespace stallscope::viewer
