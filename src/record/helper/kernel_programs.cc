#include "record/helper/kernel_programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/helper/user_probes.h"

namespace stallscope::record {
namespace {

constexpr uint8_t kObject[] = {
#include "programs.bpf.inc"
};

#ifdef __x86_64__
constexpr bool kFitsProcessor = true;
#else
constexpr bool kFitsProcessor = false;
#endif

constexpr std::string_view kWaitPrograms[] = {"OnSwitch", "OnResume", "OnCallEnd",
                                              "OnWaking", "OnSignal", "NoteLastingWait"};

uint32_t PidNamespace() {
  struct stat status{};
  stat("/proc/self/ns/pid", &status);
  return LinkTarget("/proc/self/ns/pid") == kFirstPidNamespace ? 0 : status.st_ino;
}

// Since Linux 6.15.
bool KernelTellsOfResumption() {
  const std::unique_ptr<btf, void (*)(btf*)> types(btf__load_vmlinux_btf(), btf__free);
  return types && btf__find_by_name(types.get(), "btf_trace_sched_exit_tp") > 0;
}

}  // namespace

KernelPrograms::KernelPrograms(const Request& request, uint32_t cpus, int32_t recorder, Outbox& outbox)
    : notes_sockets_(request.notes_sockets != 0), object_(nullptr, bpf_object__close) {
  libbpf_set_print(nullptr);
  settings_ = {.ring_bytes = std::clamp<uint64_t>(std::bit_ceil(uint64_t{cpus} << 22), 32 << 20, 128 << 20),
               .pid_namespace = PidNamespace(),
               .recorder = recorder,
               .has_target = request.has_target,
               .sees_resumption = KernelTellsOfResumption(),
               .budget_sharers = std::max(2 * request.user_probes, 1U)};
  const Status loaded = Load(true);
  if (loaded) return;
  const bool has_the_rest = static_cast<bool>(Load(false));
  outbox.SendMissing(
      has_the_rest
          ? "the stacks, calls and objects of waits"
          : "frames of unmarked programs, probes, stacks without frame pointers, and the details of waits",
      loaded.error().message,
      "use Linux 6.1 or later on x86-64 with CONFIG_DEBUG_INFO_BTF, outside any sandbox that forbids BPF");
}

Status KernelPrograms::Load(bool with_waits) {
  if (!kFitsProcessor) return Error{"Stallscope's BPF programs are written for x86-64"};
  if (LinkTarget("/proc/self") != std::to_string(getpid()))
    return Error{"/proc is that of another PID namespace"};
  const auto fail = [this] {
    const Error error = SystemError("the kernel does not take Stallscope's BPF programs");
    links_.clear();
    object_.reset();
    return error;
  };
  object_.reset(bpf_object__open_mem(kObject, sizeof kObject, nullptr));
  if (!object_) return fail();
  bpf_map__set_max_entries(bpf_object__find_map_by_name(object_.get(), "captures"), settings_.ring_bytes);
  for (const char* map : {"inboxes", "sendings"})
    bpf_map__set_autocreate(bpf_object__find_map_by_name(object_.get(), map), notes_sockets_);
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, object_.get()) {
    const std::string_view name = bpf_program__name(program);
    const bool is_for_waits = std::ranges::count(kWaitPrograms, name) != 0;
    const bool is_spare = name == (settings_.sees_resumption != 0 ? "OnCallEnd" : "OnResume") ||
                          (name.starts_with("OnSocket") && !notes_sockets_);
    bpf_program__set_autoload(program, !is_spare && (with_waits || !is_for_waits));
    if (name == "OnMultiProbe")
      bpf_program__set_expected_attach_type(program, static_cast<bpf_attach_type>(kMultiProbe));
  }
  if (bpf_object__load(object_.get()) != 0) return fail();
  Change([] {});
  bpf_object__for_each_program(program, object_.get()) {
    if (!bpf_program__autoload(program) || bpf_program__expected_attach_type(program) != BPF_TRACE_RAW_TP)
      continue;
    links_.emplace_back(bpf_raw_tracepoint_open(nullptr, bpf_program__fd(program)));
    if (!links_.back()) return fail();
  }
  RunForAllTasks("MeetTask");
  return Done{};
}

int KernelPrograms::ProgramNamed(const char* name) const {
  return object_ ? std::max(-1, bpf_program__fd(bpf_object__find_program_by_name(object_.get(), name))) : -1;
}

int KernelPrograms::MapNamed(const char* name) const {
  return object_ ? bpf_object__find_map_fd_by_name(object_.get(), name) : -1;
}

void KernelPrograms::Change(const std::function<void()>& change) {
  const std::lock_guard lock(mutex_);
  change();
  const uint32_t first = 0;
  bpf_map_update_elem(MapNamed("settings_map"), &first, &settings_, BPF_ANY);
}

void KernelPrograms::RunForAllTasks(const char* program) const {
  const Descriptor link(bpf_link_create(ProgramNamed(program), 0, BPF_TRACE_ITER, nullptr));
  const Descriptor run(bpf_iter_create(link.get()));
  for (char nothing = 0; read(run.get(), &nothing, 1) < 0 && (errno == EAGAIN || errno == EINTR);) {
  }
}

void KernelPrograms::Start(Time start) {
  Change([&] { settings_.start = start; });
}

void KernelPrograms::Follow(int32_t target) {
  Change([&] { settings_.target = target; });
  RunForAllTasks("MeetTask");
}

void KernelPrograms::NoteLastingWaits() {
  if (noting_.valid() && noting_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  noting_ = std::async(std::launch::async, [this] { RunForAllTasks("NoteLastingWait"); });
}

void KernelPrograms::NoteLastWaits() {
  Change([this] { settings_.is_ending = 1; });
  noting_ = {};
  RunForAllTasks("NoteLastingWait");
}

void KernelPrograms::Stop() {
  Change([this] { settings_.has_ended = 1; });
  links_.clear();
}

}  // namespace stallscope::record
