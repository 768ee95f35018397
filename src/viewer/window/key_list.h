#pragma once

#include "viewer/window/command_search.h"

namespace stallscope::viewer {

// A window with the keys of these commands, and what the mouse and other keys do in a picture of time.
void ShowKeyList(QWidget& window, const std::vector<MenuCommand>& commands);

}  // namespace stallscope::viewer
