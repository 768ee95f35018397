#include "support/window.h"

#include <QApplication>
#include <QMenuBar>
#include <QPainter>

#include "viewer/widgets/appearance.h"

namespace stallscope::testing {
namespace {

constexpr int kPatience = 120'000;

struct Stirrings : QObject {
  bool eventFilter(QObject* /*receiver*/, QEvent* event) override {
    count += event->type() == QEvent::MetaCall || event->type() == QEvent::UpdateRequest ? 1 : 0;
    return false;
  }

  int count = 0;
};

QAction* FindAction(const QList<QAction*>& actions, const QString& text) {
  for (QAction* action : actions) {
    if (action->text().remove('&') == text) return action;
    if (QAction* inner = action->menu() != nullptr ? FindAction(action->menu()->actions(), text) : nullptr)
      return inner;
  }
  return nullptr;
}

}  // namespace

WindowTest::WindowTest() {
  static const QApplication* const application = [] {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    static int count = 1;
    static char name[] = "window_test";
    static char* words[] = {name};
    return new QApplication(count, words);
  }();
  application->setOrganizationName("stallscope-test");
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope,
                     QString::fromStdString(scratch.PathOf("settings")));
  viewer::SetUpAppearance();
  window.emplace();
}

void WindowTest::OpenFile(const std::string& path, const timeline::ViewRequest& request) {
  window->show();
  window->Open({path}, request);
  if (!QTest::qWaitFor([&] { return !window->is_loading(); }, kPatience) || workspace().view() == nullptr)
    throw std::runtime_error(path + " did not open");
  Settle();
  window->activateWindow();
  EXPECT_TRUE(QTest::qWaitForWindowActive(&*window));
}

void WindowTest::OpenShared(std::string_view relative) {
  const std::filesystem::path real = SharedPath(relative);
  const std::string link = scratch.PathOf(real.filename().string());
  if (!std::filesystem::exists(link)) std::filesystem::create_symlink(real, link);
  OpenFile(link);
}

// A result that arrives is painted a moment later, and what is painted may ask for more.
void WindowTest::Settle() {
  Stirrings stirrings;
  qApp->installEventFilter(&stirrings);
  do {
    ASSERT_TRUE(QTest::qWaitFor([&] { return !workspace().is_busy(); }, kPatience));
    stirrings.count = 0;
    QTest::qWait(1);
    QApplication::sendPostedEvents();
  } while (stirrings.count > 0 || workspace().is_busy());
}

void WindowTest::Choose(const QString& text) {
  QWidget* popup = QApplication::activePopupWidget();
  QAction* action = FindAction(popup != nullptr ? popup->actions() : window->menuBar()->actions(), text);
  if (action == nullptr || !action->isEnabled())
    throw std::runtime_error("no menu offers " + text.toStdString());
  action->trigger();
  if (popup != nullptr && popup == QApplication::activePopupWidget()) popup->close();
  Settle();
}

void WindowTest::Screenshot(const char* name) {
  const QString folder = qEnvironmentVariable("STALLSCOPE_SCREENSHOTS");
  if (folder.isEmpty()) return;
  Settle();
  QImage picture = window->grab().toImage();
  QPainter painter(&picture);
  for (QWidget* floating : window->findChildren<QWidget*>()) {
    if (!floating->isWindow() || !floating->isVisible()) continue;
    const QRect place(window->mapFromGlobal(floating->mapToGlobal(QPoint())), floating->size());
    painter.fillRect(place.adjusted(-1, -1, 1, 1), window->palette().placeholderText());
    painter.drawPixmap(place.topLeft(), floating->grab());
  }
  painter.end();
  EXPECT_TRUE(picture.save(folder + "/" + name + ".png"));
}

}  // namespace stallscope::testing
