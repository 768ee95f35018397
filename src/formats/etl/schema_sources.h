// The four places that a layout can come from. Each takes whatever it is given: what it cannot make
// sense of, it leaves out.
#pragma once

#include <optional>
#include <span>

#include "formats/etl/layout.h"

namespace stallscope::etl {

// The TRACE_EVENT_INFO and EVENT_MAP_INFO records that merging adds.
void AddEventInfo(Bytes payload, Schemas& schemas);
void AddMapInfo(Bytes payload, Schemas& schemas);

// An instrumentation manifest, as EventSource logs it.
void AddManifest(std::string_view xml, Schemas& schemas);

// A TraceLogging event's own schema item.
Layout ParseTraceLogging(Bytes schema);

// The newest built-in layout that is not newer than `key`; null if there is none.
const Layout* FindBuiltinLayout(const Schemas::Key& key);
const ValueMap* FindBuiltinMap(Guid provider, const std::string& name);
std::string_view BuiltinProviderName(Guid provider);

// "Task/Opcode", without an opcode that says nothing.
std::string JoinEventName(std::string_view task, std::string_view opcode);

}  // namespace stallscope::etl
