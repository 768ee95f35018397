// Signing out kills the helper, but not its sessions.
#pragma once

namespace stallscope::record {

// From now on Windows ends this process after the recorder, and gives it some seconds to end by itself.
void WatchForSignOut();
bool IsSigningOut();

}  // namespace stallscope::record
