// What -o may replace.
#pragma once

#include "cli/commands.h"

namespace stallscope::cli {

enum class OutputKind : uint8_t { kPerfetto, kJson, kSqlite, kFolded, kReport, kSvg, kPng };

// An error if `output` is one of the inputs under any name, or, without --force, if it holds anything but
// what Stallscope wrote as this kind.
Status CheckOutput(const std::string& output, OutputKind kind, const Arguments& arguments);

}  // namespace stallscope::cli
