#include "model/objects.h"

namespace stallscope {

const Objects& ObjectsOf(const Trace& trace) {
  static const Objects none;
  return trace.objects ? *trace.objects : none;
}

std::string ProfiledFunctionName(const Trace& trace, uint32_t function) {
  const auto& names = ObjectsOf(trace).function_names;
  const auto named = names.find(function);
  return named == names.end() || named->second == StringId::kEmpty ? "Function " + std::to_string(function)
                                                                   : trace.strings[named->second];
}

}  // namespace stallscope
