// The application's font and colours, which follow the timeline's.
#pragma once

namespace stallscope::viewer {

// Once, after the QApplication is made.
void SetUpAppearance();
bool SystemPrefersDark();
void ApplyTheme(bool dark);

}  // namespace stallscope::viewer
