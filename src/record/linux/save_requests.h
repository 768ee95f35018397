// The way from `stallscope save` to a recorder that keeps a ring. To connect is to ask.
#pragma once

#include "record/linux/posix.h"
#include "record/recorder.h"

namespace stallscope::record {

Descriptor ListenForSaveRequests();
// Those of the recording's owner and of root; others are turned away.
std::vector<Descriptor> AcceptSaveRequests(const Descriptor& listener);
void AnswerSaveRequest(const Descriptor& asker, const Result<Saved>& saved);

}  // namespace stallscope::record
