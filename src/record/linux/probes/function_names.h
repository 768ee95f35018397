// Tells whether a symbol is the function that a user named, and what else they may have meant.
#pragma once

#include <optional>
#include <string>

namespace stallscope::record {

// `wanted` is the symbol, or its demangled form, which may lack its parameters, its template arguments and
// its outer namespaces. The compiler's specialised copies count; the parts that it split off do not.
bool IsNamed(const std::string& symbol, std::string_view wanted);

// Demangled, without its result and parameters.
std::string PlainName(const std::string& symbol);

// How far `plain` is from `wanted`, if it is near enough to suggest. Under kMistyped it is a slip of the
// hand.
inline constexpr size_t kMistyped = 3;
std::optional<size_t> NearMiss(std::string_view plain, std::string_view wanted);

}  // namespace stallscope::record
