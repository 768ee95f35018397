// Reads and clicks the Details pane as its user does.
#pragma once

#include <QTest>
#include <QTextBlock>
#include <QTextBrowser>

namespace stallscope::testing {

// With one blank wherever there is any space. Empty if the pane is not in sight.
inline std::string DetailsIn(const QWidget& window) {
  const auto* pane = window.findChild<QTextBrowser*>("details");
  return pane->isVisible() ? pane->toPlainText().simplified().toStdString() : "";
}

// Clicks the first link that holds `words`. Throws, and so fails the test, if there is none.
inline void ClickLinkIn(const QWidget& window, const QString& words) {
  auto* pane = window.findChild<QTextBrowser*>("details");
  for (QTextBlock block = pane->document()->begin(); block.isValid(); block = block.next()) {
    for (auto part = block.begin(); !part.atEnd(); ++part) {
      const QTextFragment fragment = part.fragment();
      if (!fragment.charFormat().isAnchor() || !fragment.text().simplified().contains(words)) continue;
      QTextCursor cursor(pane->document());
      cursor.setPosition(fragment.position() + 1);
      pane->setTextCursor(cursor);
      return QTest::mouseClick(pane->viewport(), Qt::LeftButton, {}, pane->cursorRect().center());
    }
  }
  throw std::runtime_error("no link holds " + words.toStdString() + " in: " + DetailsIn(window));
}

}  // namespace stallscope::testing
