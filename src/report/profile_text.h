// A profile of stacks in words.
#pragma once

#include "analysis/stacks/profile.h"

namespace stallscope::stacks {

// "8.754 s running: 8,754 samples, one every 1.000 ms". `frame_name` is that of a frame whose path it is.
std::string Summarize(const Profile& profile, const std::string& frame_name = {});
// What the trace or the query lacks, and what to do about it.
std::string WhyEmpty(const Profile& profile);
// A line for each stack, as flamegraph.pl and speedscope read them: "process;outer;inner nanoseconds".
void WriteFolded(const Profile& profile, const std::function<void(const std::string&)>& write_line);

}  // namespace stallscope::stacks
