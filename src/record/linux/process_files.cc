#include "record/linux/process_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <stallscope.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "base/text.h"

namespace stallscope::record {
namespace {

// Looked at before it is opened, since opening a device can act on it.
Descriptor OpenRegular(const std::filesystem::path& link, int access) {
  const Descriptor place(open(link.c_str(), O_PATH | O_CLOEXEC));
  struct stat status{};
  if (!place || fstat(place.get(), &status) != 0) return Descriptor();
  if (!S_ISREG(status.st_mode)) return errno = EINVAL, Descriptor();
  return Descriptor(
      open(fmt::format("/proc/self/fd/{}", place.get()).c_str(), access | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

Descriptor OpenMapping(int32_t pid, uint64_t start, uint64_t end) {
  return OpenRegular(ProcFolder(pid) / fmt::format("map_files/{:x}-{:x}", start, end), O_RDONLY);
}

Descriptor OpenMarkerMemory(int32_t pid) {
  for (const std::string& number : NamesIn(ProcFolder(pid) / "fd")) {
    const std::filesystem::path link = ProcFolder(pid) / "fd" / number;
    if (LinkTarget(link) != "/memfd:" STALLSCOPE_MEMORY_NAME_ " (deleted)") continue;
    Descriptor file = OpenRegular(link, O_RDWR);
    int32_t maker = 0;
    if (fcntl(file.get(), F_GET_SEALS) > 0 &&
        pread(file.get(), &maker, sizeof maker, offsetof(stallscope_memory_, pid)) == sizeof maker &&
        maker == OwnNumberOf(ProcFolder(pid)))
      return file;
  }
  return errno = ENOENT, Descriptor();
}

Descriptor ListenForMarkers() {
  std::string name = STALLSCOPE_SOCKET_NAME_;
  Descriptor listener;
  for (int number = 0; number < stallscope_sockets_ && !listener; ++number, ++name.back())
    listener = Listen(name);
  return listener;
}

Descriptor ListenForMarkersBeside(int32_t pid) {
  const Descriptor network(open((ProcFolder(pid) / "ns/net").c_str(), O_RDONLY | O_CLOEXEC));
  // Only the thread that ends here changes its namespace.
  Descriptor listener = std::async(std::launch::async, [&] {
                          return setns(network.get(), CLONE_NEWNET) == 0 ? ListenForMarkers() : Descriptor();
                        }).get();
  if (!listener) errno = EPERM;
  return listener;
}

int32_t OwnNumberOf(const std::filesystem::path& task) {
  int32_t number = 0;
  ForEachLine(ReadText(task / "status"), [&](std::string_view line) {
    if (line.starts_with("NSpid:"))
      number = ParseNumber<int32_t>(line.substr(line.rfind('\t') + 1)).value_or(0);
  });
  return number;
}

}  // namespace stallscope::record
