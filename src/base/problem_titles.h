#pragma once

#include <string>
#include <string_view>

namespace stallscope {

// A Problem's kind for a person: "Missing context switches" for "broken_switches".
std::string TitleOfProblem(std::string_view kind);

}  // namespace stallscope
