#include "analysis/code/place_text.h"

#include <fmt/core.h>

#include "analysis/stacks/named_stacks.h"

namespace stallscope::code {

std::string Quoted(std::string_view function) { return fmt::format("`{}`", stacks::Shortened(function)); }

std::string InPlace(const Place& place) {
  std::string text;
  if (!place.inner.empty()) text = fmt::format(" in {}, inside {}", Quoted(place.inner), Quoted(place.call));
  if (text.empty() && !place.call.empty())
    text = place.call == "page fault" ? " in a page fault" : " in " + Quoted(place.call);
  if (!place.library.empty()) text += fmt::format(" by way of {}", place.library);
  const char* link = text.empty() ? " in " : (place.call == "page fault" ? " in " : ", called from ");
  bool is_called = !text.empty();
  for (const std::string* own : {&place.helper, &place.function, &place.caller}) {
    if (own->empty()) continue;
    text += link + Quoted(*own);
    link = " under ";
    // Only the caller may be further away than the next call.
    if (!std::exchange(is_called, true) && own == &place.helper) link = ", called from ";
  }
  return text;
}

std::string InPlace(const WaitPlace& where) {
  constexpr const char* kLeads[] = {"", "the file ", "the lock at ", "a socket to ", "a pipe to ", "", ""};
  if (where.object.empty()) return InPlace(where.place);
  return fmt::format("{}{} on {}{}", InPlace(where.place), where.place.empty() ? "" : ",",
                     kLeads[static_cast<size_t>(where.object_kind)], where.object);
}

}  // namespace stallscope::code
