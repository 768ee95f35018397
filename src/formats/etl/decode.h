#pragma once

#include "base/field.h"
#include "formats/etl/layout.h"
#include "formats/etl/record.h"

namespace stallscope::etl {

// Appends the fields that the payload has room for, and gives the bytes that are left over.
// `schemas` supplies the value maps.
Bytes DecodePayload(const Record& record, const Layout& layout, const Schemas& schemas, Fields& fields);

}  // namespace stallscope::etl
