#include "record/helper/tracefs.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <fmt/core.h>

// Debian 12's header calls this function in a way that only C allows. We do not use it.
#define tracefs_hist_command(...) tracefs_hist_command_unused()
extern "C" {
#include <tracefs.h>
}

namespace stallscope::record {

Result<std::filesystem::path> FindOrMountTracefs() {
  const bool is_private =
      unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
  const bool may_look = is_private || tracefs_tracing_dir_is_mounted(false, nullptr) == 1;
  const char* folder = may_look ? tracefs_tracing_dir() : nullptr;
  if (folder == nullptr) {
    const bool is_forbidden = !may_look || errno == EPERM || errno == EACCES;
    return Error{is_forbidden
                     ? "tracefs is not mounted, and mounting it is forbidden here. Record on the host, or "
                       "start the container with --privileged --pid=host"
                     : SystemError("tracefs cannot be mounted").message + ". The kernel needs CONFIG_FTRACE"};
  }
  return std::filesystem::path(folder);
}

Result<TraceBuffer> TraceBuffer::Instance(const std::string& name) {
  tracefs_instance* instance = tracefs_instance_create(name.c_str());
  if (instance == nullptr) return SystemError("cannot make an instance in tracefs");
  TraceBuffer buffer;
  buffer.instance_.reset(instance, tracefs_instance_free);
  return buffer;
}

std::filesystem::path TraceBuffer::Folder() const {
  const std::unique_ptr<char, void (*)(char*)> path(tracefs_instance_get_dir(instance_.get()),
                                                    tracefs_put_tracing_file);
  return path ? path.get() : "";
}

bool TraceBuffer::Has(const std::string& file) const {
  return tracefs_file_exists(instance_.get(), file.c_str());
}

std::string TraceBuffer::Read(const std::string& file) const {
  const std::unique_ptr<char, void (*)(void*)> text(
      tracefs_instance_file_read(instance_.get(), file.c_str(), nullptr), std::free);
  return text ? text.get() : "";
}

bool TraceBuffer::Write(const std::string& file, const std::string& text) const {
  return tracefs_instance_file_write(instance_.get(), file.c_str(), text.c_str()) > 0;
}

Descriptor TraceBuffer::OpenPages(uint32_t cpu) const {
  const std::string file = fmt::format("per_cpu/cpu{}/trace_pipe_raw", cpu);
  return Descriptor(tracefs_instance_file_open(instance_.get(), file.c_str(), O_RDONLY | O_NONBLOCK));
}

bool TraceBuffer::Destroy() const { return tracefs_instance_destroy(instance_.get()) == 0; }

void SendPages(const Descriptor& pages, uint32_t cpu, Time until, Message kind, Outbox& outbox) {
  std::string page(getpagesize(), '\0');
  while (read(pages.get(), page.data(), page.size()) == static_cast<ssize_t>(page.size())) {
    outbox.Send(kind, page, static_cast<int32_t>(cpu));
    if (Load<Time>(AsBytes(page).data()) >= until) return;
  }
}

}  // namespace stallscope::record
