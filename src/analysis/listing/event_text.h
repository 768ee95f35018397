// What events are called, and the table of their types. All text is plain, and holds names from the trace as
// they are.
#pragma once

#include <string>
#include <vector>

#include "analysis/listing/event_index.h"
#include "model/cell.h"

namespace stallscope::listing {

// "Microsoft-Windows-DxgKrnl/VSyncDPC".
std::string FullNameOf(const EventType& type);
// "DxgKrnl - VSyncDPC".
std::string FriendlyNameOf(const EventType& type);

// A profile event marks the entry to a function, or the return from one.
bool IsProfileEvent(const EventType& type);
// Empty for any other event. One with no known name is "Function 4999".
std::string FunctionOf(const EventType& type, const Fields& fields);
// By its name in any case, or by its number ("Function 4013"), which holds whether or not a name is known.
bool IsOfFunction(const EventType& type, const Fields& fields, std::string_view name);
// In a list: the type's name, after the function if there is one.
std::string ListedNameOf(const EventIndex& index, uint32_t row);

// "4 (Wait)".
std::string ValueText(const Field& field);
// "hContext=0x10 PacketType=4 (Wait)". It stops after the field that takes it past `enough` bytes.
std::string FieldsText(const Fields& fields, size_t enough = SIZE_MAX);

// GPUView's GuidStats: a row for each event type in the trace.
struct TypeStatistics {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};
TypeStatistics StatisticsOf(const EventIndex& index);

}  // namespace stallscope::listing
