#include "analysis/code/stack_reader.h"

#include <fmt/core.h>

#include "analysis/code/function_names.h"
#include "analysis/code/unknown_code.h"
#include "base/text.h"

namespace stallscope::code {
namespace {

const Routine kUnknownRoutine{std::string(kUnknownCodeName)};

}  // namespace

const StackReader::Known*& StackReader::Latest::Of(ProcessId process, uint64_t key) {
  const uint32_t number = numbers.Intern(Index(process), static_cast<int64_t>(key));
  return number < known.size() ? known[number] : known.emplace_back();
}

const CallChain& StackReader::Read(ThreadId thread, Time ts, StackId stack, uint64_t lone_address) const {
  const ProcessId process = trace_.ProcessOf(thread, ts);
  const std::scoped_lock lock(mutex_);
  const Known*& latest = stack == kNone<StackId> ? of_lone_addresses_.Of(process, lone_address)
                                                 : of_stacks_.Of(process, Index(stack));
  for (const Known* known = latest; known != nullptr; known = known->other) {
    if (known->holds.Contains(ts)) return known->chain;
  }
  Known known{.other = latest};
  known.chain.is_cut_short = trace_.stacks.IsCutShort(stack);
  if (stack == kNone<StackId>) AddCaller(process, ts, lone_address, known);
  std::vector<const Routine*>& calls = known.chain.calls;
  std::optional<size_t> unknown;  // Where user space's innermost call would be, if it is left out.
  for (bool is_in_kernel = true; stack != kNone<StackId>; stack = trace_.stacks.frames()[stack].caller) {
    const uint64_t address = trace_.stacks.frames()[stack].address;
    const size_t before = calls.size();
    AddCaller(process, ts, address, known);
    const bool is_left_out = calls.size() == before;
    if (!is_in_kernel) continue;
    is_in_kernel = is_left_out ? IsKernelAddress(trace_, address) : calls.back()->owner == Owner::kKernel;
    if (is_left_out && !is_in_kernel) unknown = before;
  }
  // Or else its time would pass for its caller's own.
  if (unknown && *unknown < calls.size())
    calls.insert(calls.begin() + static_cast<std::ptrdiff_t>(*unknown), &kUnknownRoutine);
  // What calls the C library's start-up code is the linker's, not the programmer's.
  if (calls.size() > 1 && calls[calls.size() - 2]->owner == Owner::kRuntime &&
      calls[calls.size() - 2]->name == "start_main")
    calls.pop_back();
  std::ranges::reverse(calls);
  latest = &chains_.emplace_back(std::move(known));
  return latest->chain;
}

void StackReader::AddCaller(ProcessId process, Time ts, uint64_t address, Known& known) const {
  const Image* image = address == kCutShortAddress ? nullptr : trace_.FindImage(process, address, ts);
  if (image == nullptr) return;
  known.holds =
      known.holds.ClippedTo({image->loaded, image->unloaded == kNoTime ? kMaxTime : image->unloaded + 1});
  std::vector<const Routine*>& calls = known.chain.calls;
  CodeSite site{image, OffsetIn(*image, address)};
  // Where images have PDBs, stacks hold return addresses. A recording has already taken one off.
  site.follows_call = image->debug_file != StringId::kEmpty && site.offset > 0 && !calls.empty() &&
                      (calls.back()->owner == Owner::kKernel) == (image->process == ProcessId::kIdle);
  const Routine*& routine = by_site_[{image, site.offset, site.follows_call}];
  if (routine == nullptr) {
    const Routine named = Name(process, site);
    routine =
        &routines_.try_emplace({named.name, named.module, named.owner, named.line}, named).first->second;
  }
  if (routine->owner != Owner::kNobody) calls.push_back(routine);
}

Routine StackReader::Name(ProcessId process, const CodeSite& site) const {
  const std::string& path = trace_.strings[site.image->path];
  Routine routine{.module = std::string(BaseName(path)),
                  .owner = site.image->process == ProcessId::kIdle
                               ? Owner::kKernel
                               : OwnerOfModule(path, trace_.ProcessName(process))};
  const SourceFrames frames = FramesAt(trace_, site);
  routine.is_named = !frames.empty();
  if (!routine.is_named) {
    routine.name = fmt::format("{}+{:#x}", routine.module, FunctionStart(trace_, site));
    return routine;
  }
  const std::string_view name = WithoutCloneSuffix(frames.front().function);
  routine.name = routine.owner == Owner::kRuntime ? PublicNameInRuntime(name) : name;
  // A compiler that runs in the program names what it makes of the program's source.
  if (routine.owner == Owner::kNobody) routine.owner = Owner::kProgram;
  if (routine.owner == Owner::kProgram && IsOfStandardLibrary(name)) routine.owner = Owner::kRuntime;
  if (name == kOutsideScriptName) routine.owner = Owner::kNobody;
  routine.line = ScriptLine(trace_, site);
  return routine;
}

std::vector<CodeSite> StackReader::UnnamedSites() const {
  const std::scoped_lock lock(mutex_);
  std::vector<CodeSite> sites;
  for (const auto& [site, routine] : by_site_) {
    const auto& [image, offset, follows_call] = site;
    if (!routine->is_named && image->debug_id != StringId::kEmpty)
      sites.push_back({image, offset, follows_call});
  }
  return sites;
}

}  // namespace stallscope::code
