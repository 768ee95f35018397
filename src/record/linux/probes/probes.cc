#include "record/linux/probes/probes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "base/text.h"
#include "record/linux/probes/program_files.h"

// Its first instruction is one that the kernel emulates, and its last is one that it must step through.
extern "C" void StallscopeTimedByProbe();
#ifdef __x86_64__
asm(".pushsection .text\nStallscopeTimedByProbe:\npush %rbp\npop %rbp\nret\n.popsection");
#else
extern "C" void StallscopeTimedByProbe() {}
#endif

namespace stallscope::record {
namespace {

Descriptor OpenToRead(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

Duration MedianTimeOfCall() {
  std::array<Duration, 15> times{};
  for (Duration& time : times) {
    const Time start = Now();
    StallscopeTimedByProbe();
    time = Now() - start;
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

Probes::Probes(const Options& options, Collector& collector, const Observer& observer)
    : options_(options),
      collector_(collector),
      observer_(observer),
      functions_(collector.captures.calls.functions = FunctionsToProbe(options.probes)) {}

Status Probes::Prepare(const std::optional<User>& user) {
  if (functions_.size() > kMostProbedFunctions)
    return Error{fmt::format("at most {} functions can be probed",
                             (kMostProbedFunctions - FunctionsToProbe({}).size()) / 2)};
  if (!options_.probes.empty() && options_.command.empty() && !options_.pid)
    return Error{"a function can be probed only in a program that is launched or attached to"};
  std::vector<std::string> files;
  if (!options_.command.empty()) files = FilesOfProgram(options_.command.front(), user);
  const std::string program = files.empty() ? "" : files.front();
  for (const ProbedFunction& function : functions_) {
    std::error_code error;
    if (function.is_asked_for && function.name.empty()) return Error{"a probe needs a function's name"};
    if (function.is_asked_for && std::filesystem::is_regular_file(function.file, error))
      files.push_back(std::filesystem::canonical(function.file, error));
  }
  for (const std::string& path : files) {
    if (!plans_.MayHaveProbes(path)) continue;
    if (const FilePlan* plan = plans_.PlanFor(OpenToRead(path), path)) prepared_.push_back(plan);
  }
  return program.empty() ? Done{} : CheckNames(program);
}

// A name that is nowhere yet may be in a library or a child that comes later.
Status Probes::CheckNames(const std::string& program) {
  for (size_t number = 0; number < functions_.size(); ++number) {
    const ProbedFunction& function = functions_[number];
    if (!function.is_asked_for || plans_.IsFound(number)) continue;
    const std::string said =
        function.file.empty()
            ? fmt::format("{} and its libraries have no function \"{}\" that can be probed.",
                          BaseName(program), function.name)
            : fmt::format("no function \"{}\" that can be probed was found in {}.", function.name,
                          function.file);
    std::error_code ignored;
    const ProbePlans::Suggestions suggestions = plans_.SuggestFor(number);
    const bool is_hopeless =
        function.file.empty()
            ? plans_.SuggestFor(number, program).is_mistyped
            : suggestions.is_mistyped || std::filesystem::is_regular_file(function.file, ignored);
    if (is_hopeless) return Error{said + suggestions.text};
    observer_.on_warning(said + suggestions.text +
                         " It will be looked for in whatever is loaded or started later.");
  }
  return Done{};
}

// A hit costs a microsecond on one machine and thirty in a nested virtual one.
void Probes::TimeProbes() {
  constexpr uint64_t kLastInstruction = 2;
  const auto address = reinterpret_cast<uintptr_t>(&StallscopeTimedByProbe);
  const Mapping* mapping = collector_.tasks.MappingAt(getpid(), address);
  if (mapping == nullptr) return;
  const Descriptor file = OpenToRead("/proc/self/exe");
  const uint64_t start = address - mapping->start + mapping->file_offset;
  const auto time_with = [&](uint64_t offset) {
    Place(getpid(), file, nullptr, {{offset, {.function = kTimingFunction, .flags = kHasNoBudget}, false}});
    return MedianTimeOfCall();
  };
  emulated_cost_ = time_with(start);
  stepped_cost_ = std::max(emulated_cost_, time_with(start + kLastInstruction) - emulated_cost_);
}

Status Probes::Follow(int32_t target, HelperLink& helper) {
  if (!collector_.captures.is_open()) {
    if (!options_.probes.empty())
      observer_.on_warning("no function can be probed on this system; \"stallscope info\" will say why");
    return Done{};
  }
  helper_ = &helper;
  target_ = target;
  const bool are_cheap = helper.Ask({Ask::kFollow, target}).value != 0;
  if (!options_.probes.empty()) TimeProbes();
  family_[target];
  if (!options_.pid) {
    for (const FilePlan* plan : prepared_) ProbeFile(target, *plan, nullptr);
    // A program can show a picture through these sooner after loading them than a busy recorder reacts.
    constexpr std::string_view kQuick[] = {
        "libwayland-client.so.0", "libxcb.so.1", "libxcb-shm.so.0", "libX11.so.6",
        "libXext.so.6",           "libGLX.so.0", "libEGL.so.1"};
    constexpr int kLaunchersAndTheirChildren = 8;
    if (!are_cheap) return Done{};
    for (const std::string& path : SystemLibraries(kQuick)) {
      if (const FilePlan* plan = plans_.PlanFor(OpenToRead(path), path)) quick_to_draw_.push_back(plan);
    }
    processes_ahead_ = kLaunchersAndTheirChildren;
    ProbeAhead(target);
    return Done{};
  }
  for (const int32_t pid : collector_.tasks.FamilyOf(target)) {
    if (pid == getpid()) continue;
    family_[pid];
    for (const Mapping& mapping : collector_.tasks.MappingsOf(pid)) ProbeMapping(pid, mapping);
  }
  const std::string program = LinkTarget(ProcFolder(target) / "exe");
  return CheckNames(program.empty() ? fmt::format("process {}", target) : program);
}

void Probes::OnTask(const TaskChange& change) {
  using enum TaskChange::Kind;
  if (change.kind == kFork && change.pid == change.tid) return OnFork(change.pid, change.parent_pid);
  const auto process = family_.find(change.pid);
  if (process == family_.end()) return;
  if (change.kind == kMap) ProbeMapping(change.pid, change.mapping);
  if (change.kind == kExec) {
    ForgetIfHeadless(change.pid);
    process->second.mappings.clear();
    process->second.loaded.clear();
  }
  if (change.kind == kExit && change.pid == change.tid) headless_.insert(change.pid);
}

// Probes hang on the first thread, so they cannot serve the program that another thread execs. The process
// stays in the family, since the news of such an exec may still be on its way.
void Probes::ForgetIfHeadless(int32_t pid) {
  if (headless_.erase(pid) > 0 && !std::exchange(family_[pid], {}).probed.empty())
    helper_->Ask({Ask::kForget, pid});
}

void Probes::OnFork(int32_t pid, int32_t parent_pid) {
  if (pid == target_ && parent_pid == getpid()) return;
  ForgetIfHeadless(pid);  // An earlier process of that number.
  const auto parent = family_.find(parent_pid);
  if (parent == family_.end()) return family_.erase(pid), void();
  const Process& child = family_[pid] = {parent->second.mappings, parent->second.loaded};
  for (const FilePlan* plan : child.loaded) {
    ProbeFile(pid, *plan, nullptr);
    for (const auto& [number, sites] : plan->sites) {
      if (!functions_[number].is_asked_for) continue;
      Report(fmt::format("calls of {} in the first moments of a forked child", functions_[number].name),
             "a child runs on while it is probed, so one that lives for a few milliseconds is missed",
             "launch the child itself, or rely on the samples");
    }
  }
  ProbeAhead(pid);
}

void Probes::ProbeAhead(int32_t pid) {
  if (processes_ahead_ == 0) return;
  --processes_ahead_;
  for (const auto* plans : {&prepared_, &quick_to_draw_}) {
    for (const FilePlan* plan : *plans) ProbeFile(pid, *plan, nullptr);
  }
}

void Probes::ProbeMapping(int32_t pid, const Mapping& mapping) {
  if (mapping.inode == 0) return;
  std::map<uint64_t, Mapping>& mappings = family_[pid].mappings;
  mappings.erase(mappings.lower_bound(mapping.start), mappings.lower_bound(mapping.start + mapping.size));
  mappings[mapping.start] = mapping;
  if (!plans_.MayHaveProbes(mapping.path)) return;
  if (const FilePlan* plan = plans_.PlanFor(collector_.tasks.OpenFile(pid, mapping), mapping.path)) {
    family_[pid].loaded.insert(plan);
    ProbeFile(pid, *plan, &mapping);
  }
}

void Probes::ProbeFile(int32_t pid, const FilePlan& plan, const Mapping* mapping) {
  if (!family_[pid].probed.insert(&plan).second) return;
  for (const auto& [number, sites] : plan.sites) {
    const int error = Place(pid, plan.file, mapping, sites);
    if (error == 0 || error == ESRCH || error == EPIPE) continue;
    const ProbedFunction& function = functions_[number];
    const std::string why = error == ETXTBSY
                                ? "something else has changed its code in memory"
                                : "the kernel refused its probe: " + std::generic_category().message(error);
    if (function.is_asked_for) {
      Report(fmt::format("the calls of {}", function.name), why, "probe its caller instead");
    } else if (function.layer) {
      collector_.NoteMissing(fmt::format("frames shown by {}", function.name), why,
                             "use a kernel with CONFIG_UPROBE_EVENTS, or mark the frames with stallscope.h");
    }
  }
}

int Probes::Place(int32_t pid, const Descriptor& file, const Mapping* mapping,
                  const std::vector<PlannedSite>& sites) {
  constexpr Duration kUsualCost = 1500;
  const uint16_t number = sites.front().site.function;
  if (dropped_.contains(number)) return 0;
  std::vector<Placement> placements;
  for (PlannedSite planned : sites) {
    // Pictures are what is recorded, so a slow machine does not drop them sooner.
    const Duration measured = planned.is_emulated ? emulated_cost_ : stepped_cost_;
    planned.site.cost = measured == 0 || functions_[number].layer ? kUsualCost : measured;
    placements.push_back({planned.file_offset, std::bit_cast<uint64_t>(planned.site)});
  }
  Question question{Ask::kPlaceProbes, pid, number};
  if (mapping != nullptr) {
    question.start = mapping->start - mapping->file_offset;
    question.end = mapping->start + mapping->size;
  }
  constexpr size_t kMostInQuestion = 2048;  // The helper takes 64 KiB at once.
  int error = 0;
  for (size_t done = 0; done < placements.size() && error == 0; done += kMostInQuestion) {
    const size_t count = std::min(kMostInQuestion, placements.size() - done);
    error = helper_->Ask(question, std::span(placements).subspan(done, count), file.get()).error;
  }
  return error;
}

bool Probes::ProbeCaller(const ProbedCalls::Lesson& lesson) {
  Process& process = family_[lesson.pid];
  const Mapping* mapping = MappingHolding(process.mappings, lesson.address);
  if (mapping == nullptr || mapping->since > lesson.ts) return false;
  const uint64_t offset = lesson.address - mapping->start + mapping->file_offset;
  for (const FilePlan* plan : process.probed) {
    const auto sites = plan->sites.find(lesson.function);
    if (plan->path == mapping->path && sites != plan->sites.end() &&
        std::ranges::count(sites->second, offset, &PlannedSite::file_offset) > 0)
      return true;
  }
  if (++process.callers[lesson.function] > kMostCallers) return true;
  const Descriptor file = collector_.tasks.OpenFile(lesson.pid, *mapping);
  const uint16_t number = lesson.function - (functions_[lesson.function].is_asked_for ? 1 : 0);
  if (const auto site = plans_.PlanAfterCall(file, offset, number)) Place(lesson.pid, file, mapping, {*site});
  return true;
}

void Probes::Learn() {
  using enum ProbedCalls::Lesson::Kind;
  for (auto next = headless_.begin(); next != headless_.end();) {
    if (const int32_t pid = *next++; kill(pid, 0) != 0 && errno == ESRCH) ForgetIfHeadless(pid);
  }
  for (const ProbedCalls::Lesson& lesson : std::exchange(collector_.captures.calls.lessons, {})) {
    const ProbedFunction& function = functions_[lesson.function];
    if (lesson.kind == kTooOften) {
      dropped_.insert(lesson.function);
      if (function.entry == kCatchSite || function.entry == kCloseSite) continue;
      const std::string since = FormatDuration(lesson.ts - collector_.start());
      if (function.entry == kAfterCallSite) {
        if (dropped_.contains(lesson.function + 1)) continue;
        Report(
            fmt::format("the ends of some calls of {} after {}", functions_[lesson.function + 1].name, since),
            "it can end by jumping to another function, and its caller makes too many calls to be watched",
            "rely on the samples");
        continue;
      }
      Report(fmt::format("the calls of {} after {}", function.name, since),
             "it is called too often, so its probe was dropped before it slowed the program by a tenth",
             function.is_asked_for ? "probe its caller, or rely on the samples"
                                   : "mark the frames with stallscope.h");
    } else if (!family_.contains(lesson.pid)) {
      continue;
    } else if (lesson.kind == kNewCaller) {
      // The news of the caller's mapping may still be on its way.
      if (!ProbeCaller(lesson) && Now() - lesson.ts < kSecond)
        collector_.captures.calls.lessons.push_back(lesson);
    } else {
      helper_->Ask({Ask::kRemoveProbes, lesson.pid, lesson.function});
    }
  }
}

void Probes::Finish() {
  for (size_t number = 0; number < functions_.size() && helper_ != nullptr; ++number) {
    if (!functions_[number].is_asked_for || plans_.IsFound(number)) continue;
    Report(fmt::format("the calls of {}", functions_[number].name),
           "nothing that the program loaded has a function of that name." + plans_.SuggestFor(number).text,
           "check the name; a function that was inlined or stripped cannot be probed");
  }
}

void Probes::Report(const std::string& what, const std::string& why, const std::string& fix) {
  collector_.NoteMissing(what, why, fix);
  if (reported_.insert(what).second) observer_.on_warning(fmt::format("{} are not recorded: {}", what, why));
}

}  // namespace stallscope::record
