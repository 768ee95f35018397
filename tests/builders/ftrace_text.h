// Writes a scenario as the kernel's `trace` file shows it, and wraps such text as Android's tools do.
#pragma once

#include "builders/scenario.h"

namespace stallscope::builders {

struct TextOptions {
  bool flags = true;
  bool processes = true;  // The column of the option record-tgid.
  int decimals = 9;       // The kernel prints 6.
};

std::string ToFtraceText(const Scenario& scenario, TextOptions options = {});

std::string AsSystracePage(std::string_view text);
// As of 2012, with the text in a JavaScript string.
std::string AsOldSystracePage(std::string_view text);
std::string AsCompressedAtrace(std::string_view text);

}  // namespace stallscope::builders
