// What the commands' reports share.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

#include "model/trace.h"
#include "query/json.h"
#include "report/words.h"

namespace stallscope::cli {

// Aligned columns for a person. Cells are made printable here.
class TextTable {
 public:
  void Add(std::vector<std::string> row);
  // One letter a column: 'l' or 'r'. Columns past the end align left.
  void Print(std::string_view alignment = {}, std::string_view indent = {}) const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<size_t> widths_;
};

// Breaks `text` into lines for a terminal. `lead` starts the first, and blanks of its length the others.
void PrintParagraph(std::string_view lead, std::string_view text);
// Nothing if there are no items.
void PrintList(std::string_view heading, const std::vector<std::string>& items);

// Every report shows the trace's problems: in its JSON, in its text, or else on standard error.
void AddProblems(const Trace& trace, Json& report);
void PrintProblems(const Trace& trace);
void WarnOfProblems(const Trace& trace);

// Prints an object whose last key is a list, item by item, since the list may not fit in memory.
class JsonListPrinter {
 public:
  // `head` has at least one key.
  JsonListPrinter(const Json& head, std::string_view key);
  void Add(const Json& item);
  void Close() const;

 private:
  const char* separator_ = "";
};

// Warns of the trace's problems, which may be the cause, and puts the file's name before the error.
Error FailOn(const Trace& trace, const Error& error);

}  // namespace stallscope::cli
