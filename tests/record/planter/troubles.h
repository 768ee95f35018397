// What the planter can do to a program. For a new kind of trouble, write a function that the findings should
// name, and add a line to the table in troubles.cc.
#pragma once

#include <string_view>

namespace planter {

using Trouble = void (*)(int milliseconds);

// Null if there is none of that name.
Trouble FindTrouble(std::string_view name);

}  // namespace planter
