// What the planter can do to a program. For a new kind of trouble, write a function that the findings should
// name, and add a line to the table in troubles.cc.
#pragma once

#include <unistd.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "basics.h"

namespace planter {

// What the first cause of the late frame must say. An empty name is not asked for.
struct Truth {
  std::string kind;
  int pid = getpid();
  int tid = gettid();  // 0 for any thread of the process.
  std::string function;
  std::string call;
  std::string object;
  std::vector<std::string> words;  // Of its text, besides those names.
  Nanoseconds length = 0;          // If it is not the one that was asked for.
};

using Trouble = std::function<Truth(Nanoseconds length)>;

// Starts the threads and opens the files that the trouble needs, so that the late frame holds nothing else.
Trouble Prepare(std::string_view name);

// in_process.cc
Trouble Sleep();
Trouble Busy();
Trouble LockWhoseHolderWorks();
Trouble LockWhoseHolderSleeps();
Trouble FreshPages();
Trouble Yield();
Trouble Poll();

// outside.cc
Trouble Hog();
Trouble Grab();
Trouble Stop();
Trouble Fsync();
Trouble Redis();
Trouble Quota();

// shader.cc
Trouble Shader();

}  // namespace planter
