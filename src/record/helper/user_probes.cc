#include "record/helper/user_probes.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"

namespace stallscope::record {
namespace {

Descriptor PlaceMany(int program, int32_t pid, const std::string& path,
                     std::span<const Placement> placements) {
  std::vector<uint64_t> offsets;
  std::vector<uint64_t> cookies;
  for (const Placement& placement : placements) {
    offsets.push_back(placement.file_offset);
    cookies.push_back(placement.cookie);
  }
  // bpf_attr's link_create, with its uprobe_multi.
  const struct {
    int32_t program;
    uint32_t target, attach_type, link_flags;
    const void *path, *offsets, *counters, *cookies;
    uint32_t count, flags;
    int32_t pid;
    uint32_t padding;
  } attributes{program,
               0,
               kMultiProbe,
               0,
               path.c_str(),
               offsets.data(),
               nullptr,
               cookies.data(),
               static_cast<uint32_t>(offsets.size()),
               0,
               pid,
               0};
  return Descriptor(static_cast<int>(syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof attributes)));
}

// Linux 6.6 brought them, but at first for one thread of a process only. The change that mended this also
// began to refuse a negative pid before it looks at the file.
bool HasMultiProbes(int program) {
  const Placement nowhere{};
  const auto error_for = [&](int32_t pid) { return PlaceMany(program, pid, "/", {&nowhere, 1}) ? 0 : errno; };
  return error_for(0) == EBADF && error_for(-1) == EINVAL;
}

// The kernel would run the file's instruction in place of the one that an overlay or a driver has put there.
bool IsPatched(const Question& question, const Descriptor& file, std::span<const Placement> placements) {
  constexpr char kBreakpoint = '\xcc';  // Another tracer's.
  const Descriptor memory(open((ProcFolder(question.pid) / "mem").c_str(), O_RDONLY | O_CLOEXEC));
  return std::ranges::any_of(placements, [&](const Placement& placement) {
    std::array<char, 8> stored{};
    std::array<char, 8> running{};
    const auto offset = static_cast<off_t>(placement.file_offset);
    return pread(file.get(), stored.data(), stored.size(), offset) == std::ssize(stored) &&
           pread(memory.get(), running.data(), running.size(), offset + static_cast<off_t>(question.start)) ==
               std::ssize(running) &&
           !std::ranges::equal(stored, running, [](char a, char b) { return a == b || b == kBreakpoint; });
  });
}

}  // namespace

UserProbes::UserProbes(int single_program, int multi_program)
    : single_program_(single_program), multi_program_(HasMultiProbes(multi_program) ? multi_program : -1) {}

UserProbes::~UserProbes() { Remove({}, {}); }

Descriptor UserProbes::PlaceOne(int32_t pid, const std::string& path, const Placement& placement) const {
  const auto type = ParseNumber<uint32_t>(Trim(ReadText("/sys/bus/event_source/devices/uprobe/type")));
  if (!type) return errno = EOPNOTSUPP, Descriptor();
  perf_event_attr attributes{.type = *type, .size = sizeof attributes};
  attributes.uprobe_path = reinterpret_cast<uintptr_t>(path.c_str());
  attributes.probe_offset = placement.file_offset;
  const Descriptor event(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!event) return Descriptor();
  bpf_link_create_opts options;
  std::memset(&options, 0, sizeof options);  // libbpf checks the padding too.
  options.sz = sizeof options;
  options.perf_event.bpf_cookie = placement.cookie;
  return Descriptor(bpf_link_create(single_program_, event.get(), BPF_PERF_EVENT, &options));
}

bool UserProbes::Place(const Question& question, const Descriptor& file,
                       std::span<const Placement> placements) {
  if (question.pid <= 0) return errno = ESRCH, false;  // To the kernel these mean every process.
  if (question.end != 0 && IsPatched(question, file, placements)) return errno = ETXTBSY, false;
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  std::list<Link> placed;
  for (size_t i = 0; i < (multi_program_ >= 0 ? 1 : placements.size()); ++i) {
    placed.push_back({question.pid, question.function,
                      multi_program_ >= 0 ? PlaceMany(multi_program_, question.pid, path, placements)
                                          : PlaceOne(question.pid, path, placements[i])});
    if (!placed.back().descriptor) return false;
  }
  links_.splice(links_.end(), placed);
  return true;
}

void UserProbes::Remove(std::optional<int32_t> pid, std::optional<uint32_t> function) {
  closing_.remove_if([](const std::future<void>& closing) {
    return closing.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  links_.remove_if([&](Link& link) {
    if (link.pid != pid.value_or(link.pid) || link.function != function.value_or(link.function)) return false;
    closing_.push_back(std::async(std::launch::async, [](Descriptor) {}, std::move(link.descriptor)));
    return true;
  });
}

}  // namespace stallscope::record
