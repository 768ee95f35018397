// Call stacks, innermost call first.
#include <fmt/core.h>

#include <map>

#include "analysis/code/function_names.h"
#include "analysis/code/owner.h"
#include "analysis/concurrency/segment.h"
#include "analysis/stacks/named_stacks.h"
#include "base/text.h"
#include "model/found_symbols.h"
#include "report/words.h"
#include "timeline/details/sections.h"

namespace stallscope::details {
namespace {

// More tell no more of where most of the time went.
constexpr size_t kMostSamplesRead = 2000;
// The heaviest stack ends before a call that has less of the samples.
constexpr double kLeastHeavyShare = 0.2;

constexpr const char* kHowToGetWaitStacks = "To get them, record with context-switch stacks turned on.";

struct Call {
  std::string function;  // Without a symbol, "libfoo.so+0x1a0".
  std::string module;
  std::string source;  // "game.cc:12".
  bool is_named = false;
  bool in_kernel = false;
  std::string share;
};
using Calls = std::vector<Call>;

void AddCallsAt(const Trace& trace, ProcessId process, uint64_t address, Time ts, Calls& calls) {
  if (address == kCutShortAddress)
    return calls.push_back({.function = std::string(kCutShortName), .is_named = true});
  const Image* image = trace.FindImage(process, address, ts);
  if (image == nullptr) return calls.push_back({fmt::format("{:#x}", address)});
  Call call{.module = std::string(BaseName(trace.strings[image->path])),
            .in_kernel = image->process == ProcessId::kIdle};
  // Where images have PDBs, stacks hold return addresses. A recording has already taken one off.
  CodeSite site{image, OffsetIn(*image, address)};
  site.follows_call = image->debug_file != StringId::kEmpty && site.offset > 0 && !calls.empty() &&
                      calls.back().in_kernel == call.in_kernel;
  const SourceFrames frames = FramesAt(trace, site);
  call.is_named = !frames.empty();
  if (!call.is_named) {
    call.function = fmt::format("{}+{:#x}", call.module, FunctionStart(trace, site));
    return calls.push_back(call);
  }
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    call.function = frame->function;
    call.source = frame->line == 0 ? "" : fmt::format("{}:{}", BaseName(frame->file), frame->line);
    if (const uint32_t line = ScriptLine(trace, site); line != 0)
      call.source = fmt::format("{}:{}", call.module, line);
    calls.push_back(call);
  }
}

Calls CallsOf(const Trace& trace, ThreadId thread, Time ts, const std::vector<uint64_t>& addresses) {
  Calls calls;
  for (const uint64_t address : addresses) AddCallsAt(trace, trace.ProcessOf(thread, ts), address, ts, calls);
  return calls;
}

Calls CallsOf(const Trace& trace, const Sample& sample) {
  return CallsOf(trace, sample.thread, sample.ts,
                 sample.stack == kNone<StackId> ? std::vector{sample.address}
                                                : concurrency::AddressesOf(trace, sample.stack));
}

Text TextOfCall(const Call& call, bool is_folded) {
  std::string name = call.function;
  if (is_folded && call.is_named) {
    const bool is_runtime = !call.in_kernel && code::OwnerOfModule(call.module, {}) == code::Owner::kRuntime;
    const std::string_view plain = code::WithoutCloneSuffix(call.function);
    name = stacks::Shortened(is_runtime ? code::PublicNameInRuntime(plain) : plain);
  }
  Text text(std::move(name));
  if (call.is_named && !call.module.empty())
    text.AddFaint("  " + (call.source.empty() ? call.module : call.source));
  return text;
}

Section SectionOf(std::string heading, const Calls& calls, bool is_folded) {
  constexpr ptrdiff_t kFewestFolded = 2;
  Section section{std::move(heading), Section::Kind::kStack};
  const bool has_user_calls =
      std::ranges::any_of(calls, [](const Call& call) { return !call.in_kernel && !call.module.empty(); });
  for (auto call = calls.begin(); call != calls.end();) {
    const bool folds_kernel = call->in_kernel && has_user_calls;
    const auto end = std::find_if(call + 1, calls.end(), [&](const Call& next) {
      if (folds_kernel) return !next.in_kernel;
      return next.module != call->module ||
             (call->is_named ? next.function != call->function : next.is_named);
    });
    if (!is_folded || end - call < kFewestFolded) {
      section.rows.push_back({Text(call->share), TextOfCall(*call, is_folded)});
      ++call;
      continue;
    }
    Text text(fmt::format("{} calls", end - call), Action::kUnfoldStacks);
    if (call->is_named && !folds_kernel) {
      text.Add(" of ").Append(TextOfCall(*call, is_folded));
    } else {
      text.Add(" in ").Add(folds_kernel ? "the kernel"
                                        : (call->module.empty() ? "unknown code" : call->module));
    }
    section.rows.push_back({Text(std::prev(end)->share), std::move(text)});
    call = end;
  }
  return section;
}

}  // namespace

Section StackSection(const Trace& trace, std::string heading, const StackWalk& walk, bool is_folded) {
  return SectionOf(std::move(heading),
                   CallsOf(trace, walk.thread, walk.ts, concurrency::AddressesOf(trace, walk.stack)),
                   is_folded);
}

Section StackSection(const Trace& trace, std::string heading, const Sample& sample, bool is_folded) {
  return SectionOf(std::move(heading), CallsOf(trace, sample), is_folded);
}

Section HeaviestStack(const Trace& trace, std::span<const Sample* const> samples, bool is_folded) {
  if (samples.empty()) return {};
  if (samples.size() == 1) return StackSection(trace, "Stack of its one sample", *samples.front(), is_folded);
  const size_t count = std::min(samples.size(), kMostSamplesRead);
  std::map<std::tuple<ThreadId, StackId, uint64_t>, Calls> known;
  std::vector<const Calls*> left;
  for (size_t i = 0; i < count; ++i) {
    const Sample& sample = *samples[i * samples.size() / count];
    const auto [entry, is_new] = known.try_emplace({sample.thread, sample.stack, sample.address});
    if (is_new) entry->second = CallsOf(trace, sample);
    left.push_back(&entry->second);
  }
  std::vector<size_t> weights;  // Outermost first.
  for (;;) {
    std::map<std::pair<std::string_view, std::string_view>, std::vector<const Calls*>> by_callee;
    for (const Calls* calls : left) {
      if (weights.size() >= calls->size()) continue;
      const Call& callee = (*calls)[calls->size() - 1 - weights.size()];
      by_callee[{callee.module, callee.function}].push_back(calls);
    }
    const auto most =
        std::ranges::max_element(by_callee, {}, [](const auto& entry) { return entry.second.size(); });
    if (most == by_callee.end() || (!weights.empty() && static_cast<double>(most->second.size()) <
                                                            kLeastHeavyShare * static_cast<double>(count)))
      break;
    left = std::move(most->second);
    weights.push_back(left.size());
  }
  Calls heaviest(left.front()->end() - std::ssize(weights), left.front()->end());
  for (size_t depth = 0; depth < weights.size(); ++depth)
    heaviest[weights.size() - 1 - depth].share =
        fmt::format("{:.0f}%", 100 * static_cast<double>(weights[depth]) / static_cast<double>(count));
  return SectionOf("Heaviest stack of " + Counted(samples.size(), "sample"), heaviest, is_folded);
}

std::vector<const Sample*> SamplesOf(const Trace& trace, ThreadId thread, TimeRange range) {
  std::vector<const Sample*> samples;
  for (auto sample = std::ranges::lower_bound(trace.samples, range.start, {}, &Sample::ts);
       sample != trace.samples.end() && sample->ts < range.end; ++sample) {
    if (sample->thread == thread && !sample->in_interrupt) samples.push_back(&*sample);
  }
  return samples;
}

void AddStackOfWait(const Trace& trace, const Blocking& blocking, bool of_waker, bool is_folded,
                    Description& description) {
  const Wait& wait = blocking.wait;
  if (of_waker ? blocking.cause.waker == kNone<ThreadId> : !wait.before && blocking.walk == nullptr) return;
  if (const StackWalk* walk = of_waker ? FindUnblockingWalk(trace, blocking) : blocking.walk) {
    const char* own = wait.preempted ? "Where it lost its core" : "Where it blocked";
    return description.Add(StackSection(trace, of_waker ? "Where its waker was" : own, *walk, is_folded));
  }
  if (trace.stack_walks.empty())
    return description.Note(
        fmt::format("The trace has no stacks of waits or wake-ups. {}", kHowToGetWaitStacks));
  description.Note(
      fmt::format("No stack was taken {}. A recording may have them only for the longer waits of its "
                  "target. To get them for all, record with context-switch stacks turned on.",
                  of_waker ? "of its waker" : "at this wait"));
}

void AddSampledStack(const Trace& trace, ThreadId thread, TimeRange range, Time at, bool is_folded,
                     Description& description) {
  const std::vector<const Sample*> samples = SamplesOf(trace, thread, range);
  if (samples.empty()) {
    return description.Note(
        trace.samples.empty() ? "There is no stack, because the trace has no CPU samples. To get them, "
                                "record with sampling turned on."
                              : "There is no stack, because no CPU sample of this thread fell in this time.");
  }
  if (at == kNoTime) return description.Add(HeaviestStack(trace, samples, is_folded));
  const Sample& nearest = *concurrency::NearestSample(trace, thread, range, at);
  description.Add(StackSection(trace, "Nearest sample, at " + TimeOf(trace, nearest.ts), nearest, is_folded));
}

}  // namespace stallscope::details
