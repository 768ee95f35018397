// Short names that tell a command's processes apart: the program, and the argument that says what it worked
// on.
//
// Labels reach reports that are shared, and arguments may hold secrets. So a label never has an option, an
// assignment, an address or what follows an option for a secret.
#pragma once

#include <map>
#include <string>

#include "model/trace.h"

namespace stallscope {

struct ProgramLabel {
  std::string program;
  std::string subject;  // May be empty.

  // "cc1 (parser.c)".
  std::string Text() const { return subject.empty() ? program : program + " (" + subject + ")"; }
};

// Whole, where the kernel has cut the name short and the command line has the rest.
std::string ProgramOf(const Trace& trace, ProcessId process);

// Its command line with "…" for each argument that might be a secret, and files without their folders.
std::string CommandLineToShare(const Trace& trace, ProcessId process);

// `parents` has each process to be labelled, with the one that started it or kNone.
std::map<ProcessId, ProgramLabel> LabelProcesses(const Trace& trace,
                                                 const std::map<ProcessId, ProcessId>& parents);

}  // namespace stallscope
