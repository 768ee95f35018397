// Undoes an event's print format: from the text after its name to fields with the kernel's names.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/field.h"

namespace stallscope::ftrace {

struct PrintedField {
  std::string_view name;
  std::string_view text;
  std::optional<int64_t> number;  // Unless it is a text, or damaged.
};
using PrintedFields = std::vector<PrintedField>;

// Fields whose value is a text even where it looks like a number.
bool IsTextField(std::string_view name);

// How one event is printed. Make one for each name, and keep it.
class EventSyntax {
 public:
  explicit EventSyntax(std::string_view event);

  // Text does not give the system. It is known for the events that can be imported, and else empty.
  std::string_view system() const { return system_; }
  // Text from trace_marker or trace_printk, which is the one field "buf".
  bool is_message() const { return form_ == Form::kMessage || form_ == Form::kMessageAfterCaller; }

  // Replaces `fields`. They point into `body`.
  void Split(std::string_view body, PrintedFields& fields) const;
  // For listing. A body that has no fields is the field "text".
  Fields Decode(std::string_view body) const;

 private:
  enum class Form : uint8_t { kPairs, kMessage, kMessageAfterCaller, kSwitch, kWakeUp, kBlock };
  struct Alias;

  void Rename(PrintedFields& fields) const;

  std::string_view system_;
  Form form_ = Form::kPairs;
  std::vector<const Alias*> aliases_;
};

}  // namespace stallscope::ftrace
