#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "base/field.h"

namespace stallscope {

using Json = nlohmann::ordered_json;

// An object with a key for each field. Addresses are hexadecimal text, which no reader rounds.
Json FieldsToJson(const Fields& fields);

// Valid JSON whatever bytes its texts hold. An `indent` of -1 gives one line.
std::string JsonText(const Json& json, int indent = -1);
std::string FieldsAsJsonText(const Fields& fields);

}  // namespace stallscope
