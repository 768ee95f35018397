#include "analysis/code/place.h"

#include "analysis/code/function_names.h"
#include "analysis/code/stack_reader.h"

namespace stallscope::code {
namespace {

using Calls = std::span<const Routine* const>;

bool IsInLibrary(const Routine* routine) {
  return routine->owner == Owner::kLibrary || routine->owner == Owner::kRuntime;
}

// Without what starts a thread or a process, and without an interpreter: neither is a call that anybody made.
Calls WithoutScaffolding(Calls calls, bool is_from_root) {
  for (size_t i = calls.size(); i > 0; --i) {
    if (calls[i - 1]->owner == Owner::kInterpreter) return calls.subspan(i);
  }
  const auto library = std::ranges::find(calls, Owner::kLibrary, &Routine::owner);
  if (is_from_root && library != calls.end()) return {library, calls.end()};
  while (is_from_root && !calls.empty() && StartsThread(*calls.front())) calls = calls.subspan(1);
  return calls;
}

// `calls` has nothing of the program's own.
void AddCall(Calls calls, Place& place) {
  const auto is_named_call = [](const Routine* routine) { return routine->is_named && IsInLibrary(routine); };
  const auto named = std::ranges::find_if(calls, is_named_call);
  if (named != calls.end()) place.call = (*named)->name;
  for (const Routine* routine : calls) {
    if (routine->owner == Owner::kLibrary && routine->is_named && routine->name != place.call)
      place.inner = routine->name;
    if (routine->owner == Owner::kKernel && place.call.empty())
      place.call = SystemCallEnteredBy(routine->name);
  }
  if (calls.empty() || !IsInLibrary(calls.front()) || calls.front()->is_named) return;
  if (place.call.empty()) {
    place.call = calls.front()->name;
  } else if (calls.front()->owner == Owner::kLibrary &&
             (named == calls.end() || (*named)->module != calls.front()->module)) {
    place.library = calls.front()->module;
  }
}

}  // namespace

bool StartsThread(const Routine& routine) {
  constexpr std::string_view kStarters =
      "clone clone3 start_thread start_main start_main_impl start_call_main execute_native_thread_routine "
      "RtlUserThreadStart _RtlUserThreadStart BaseThreadInitThunk";
  return routine.owner == Owner::kRuntime && (!routine.is_named || IsListed(kStarters, routine.name));
}

size_t FindOwnFunction(Calls calls, size_t end) {
  for (size_t i = end; i-- > 0;) {
    if (calls[i]->owner != Owner::kProgram) continue;
    const bool stands_in = i + 1 < calls.size() && calls[i + 1]->name == calls[i]->name &&
                           calls[i + 1]->module != calls[i]->module;
    if (!stands_in) return i;
  }
  return SIZE_MAX;
}

Place PlaceOf(Calls calls) { return PlaceOf(calls, FindOwnFunction(calls, calls.size())); }

Place PlaceOf(Calls calls, size_t own) {
  Place place;
  const size_t innermost = FindOwnFunction(calls, calls.size());
  if (own != SIZE_MAX) {
    place.function = calls[own]->name;
    if (calls[own]->line > 0) place.source = calls[own]->module + ":" + std::to_string(calls[own]->line);
    if (!calls[own]->is_named) place.unnamed_module = calls[own]->module;
    if (innermost != own) place.helper = calls[innermost]->name;
    size_t caller = FindOwnFunction(calls, own);
    while (caller != SIZE_MAX && (calls[caller] == calls[own] || !calls[caller]->is_named))
      caller = FindOwnFunction(calls, caller);
    if (caller != SIZE_MAX && place.helper.empty() && calls[caller]->name != "_start")
      place.caller = calls[caller]->name;
  }
  const Calls below = own == SIZE_MAX ? calls : calls.subspan(innermost + 1);
  AddCall(WithoutScaffolding(below, own == SIZE_MAX), place);
  for (const Routine* routine : below) {
    if (routine->owner != Owner::kInterpreter) continue;
    place.in_interpreter = own == SIZE_MAX;
    if (routine->is_named && WithoutScaffolding(below, false).empty()) place.call = routine->name;
  }
  if (!below.empty() && below.back()->owner == Owner::kNobody)
    (place.call.empty() ? place.call : place.inner) = below.back()->name;
  return place;
}

}  // namespace stallscope::code
