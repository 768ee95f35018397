// A fixture that drives the real main window, offscreen.
#pragma once

#include <QTest>

#include "support/traces.h"
#include "viewer/window/main_window.h"

namespace stallscope::testing {

class WindowTest : public ::testing::Test {
 protected:
  WindowTest();

  // Both wait until the window has nothing left to do. The second opens a link in the scratch folder, so that
  // what is saved beside the trace goes there.
  void OpenFile(const std::string& path, const timeline::ViewRequest& request = {});
  void OpenShared(std::string_view relative);
  void Settle();

  viewer::Workspace& workspace() { return window->workspace(); }
  timeline::View& View() { return *window->timeline().view(); }
  // Throws, and so fails the test, if there is none.
  template <typename Widget>
  Widget& Find(const char* name) {
    auto* widget = window->findChild<Widget*>(name);
    if (widget == nullptr) throw std::runtime_error(std::string("no widget is named ") + name);
    return *widget;
  }
  // Triggers the item of the menu that is open, or else of the menu bar, whose text this is without '&'.
  void Choose(const QString& text);

  // With STALLSCOPE_SCREENSHOTS set to a folder, writes NAME.png there: the window and those that float on
  // it.
  void Screenshot(const char* name);

  ScratchFolder scratch;
  std::optional<viewer::MainWindow> window;
};

}  // namespace stallscope::testing
