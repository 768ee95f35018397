#pragma once

#include "query/sql.h"

namespace stallscope {

std::string TextOf(const Cell& value, const char* null = "");
// One line of RFC 4180, with its line end. A spreadsheet would run text that starts like a formula, so that
// gets an apostrophe. `printable` escapes control characters, for a terminal.
std::string CsvLine(const SqlRow& row, bool printable = false, char separator = ',');

}  // namespace stallscope
