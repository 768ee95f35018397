// A cause that has Cause::stuck, in words. cause_text.h says what each is for.
#pragma once

#include "analysis/causes/cause.h"

namespace stallscope {

std::string_view TitleOfHang(const Cause& cause);
std::string TextOfHang(const Trace& trace, const Cause& cause);
std::string ReasonOfHang(const Trace& trace, const Cause& cause);
std::string AdviceOnHang(const Trace& trace, const Cause& cause);

}  // namespace stallscope
