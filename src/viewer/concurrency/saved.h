// The Concurrency tab's part of the sidecar. What is damaged there reads as not saved.
#pragma once

#include <string>

#include "timeline/concurrency/board.h"
#include "viewer/stored/sidecar.h"

namespace stallscope::concurrency {

// Subjects go by their keys.
std::string LoadChoice(const viewer::Sidecar& sidecar);
void SaveChoice(viewer::Sidecar& sidecar, const std::string& subject);

Arrangement LoadArrangement(const viewer::Sidecar& sidecar, const std::string& subject);
void SaveArrangement(viewer::Sidecar& sidecar, const std::string& subject, const Arrangement& arrangement);

}  // namespace stallscope::concurrency
