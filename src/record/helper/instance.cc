#include "record/helper/instance.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"

namespace stallscope::record {
namespace {

constexpr const char* kCopyMarkers = "options/copy_trace_marker";
constexpr std::string_view kMarkers = "trace_marker text";

Descriptor Lock(const std::filesystem::path& folder, int flags) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX | flags)) != 0) return Descriptor();
  return lock;
}

// "stallscope.PID.TIME", and then ".CLOCK.TRACING_ON" if it borrowed the top-level buffer.
std::string NameOfInstance(const std::optional<TopLevelSettings>& borrowed) {
  return fmt::format("stallscope.{}.{}{}", getpid(), Now(),
                     borrowed ? fmt::format(".{}.{}", borrowed->clock, borrowed->tracing_on) : "");
}

// Nothing if the instance is not a recorder's. The clock is empty if it borrowed nothing.
std::optional<TopLevelSettings> ParseName(std::string_view name) {
  const auto [product, after_product] = SplitOnce(name, '.');
  const auto [pid, after_pid] = SplitOnce(after_product, '.');
  const auto [time, settings] = SplitOnce(after_pid, '.');
  if (product != "stallscope" || !ParseNumber<int32_t>(pid) || !ParseNumber<Time>(time)) return std::nullopt;
  const auto [clock, tracing_on] = SplitOnce(settings, '.');
  return TopLevelSettings{std::string(clock), std::string(tracing_on)};
}

// A copy that fails makes the program's write fail, so copying stops before the buffer does.
void SwitchOff(const TraceBuffer& buffer) {
  if (buffer.Has(kCopyMarkers)) buffer.Write(kCopyMarkers, "0");
  buffer.Write("tracing_on", "0");
}

}  // namespace

Descriptor Instance::LockInstances() const { return Lock(tracefs_ / "instances", 0); }

bool Instance::RemoveOrphans() const {
  bool is_borrowed = false;
  for (const std::string& name : NamesIn(tracefs_ / "instances")) {
    const std::optional<TopLevelSettings> settings = ParseName(name);
    if (!settings) continue;
    if (!Lock(tracefs_ / "instances" / name, LOCK_NB)) {
      is_borrowed = is_borrowed || !settings->clock.empty();
    } else if (const Result<TraceBuffer> orphan = TraceBuffer::Instance(name)) {
      if (!settings->clock.empty()) ReturnTopLevel(*settings);
      SwitchOff(*orphan);
      orphan->Destroy();
    }
  }
  return is_borrowed;
}

Status Instance::Create(uint64_t buffer_bytes, Outbox& outbox) {
  const Descriptor turn = LockInstances();
  if (!turn) return SystemError("cannot open the instances of tracefs");
  const bool is_borrowed = RemoveOrphans();
  if (!TraceBuffer().Has(kCopyMarkers)) {
    const Result<TopLevelSettings> top =
        is_borrowed ? Error{"another Stallscope recorder is reading the top-level buffer"}
                    : InspectTopLevel();
    if (top) {
      borrowed_ = *top;
    } else {
      outbox.SendMissing(
          kMarkers, top.error().message + ", and this kernel has no copy_trace_marker",
          "end that use and empty it (trace-cmd clear), use Linux 6.17, or mark with stallscope.h");
    }
  }
  const Result<TraceBuffer> made = TraceBuffer::Instance(NameOfInstance(borrowed_));
  if (!made) return made.error();
  buffer_ = *made;
  ownership_ = Lock(buffer_->Folder(), LOCK_NB);
  buffer_->Write("tracing_on", "0");
  // It starts with the top level's options. With these a full buffer says where it lost events, and nothing
  // but the event is logged.
  buffer_->Write("options/overwrite", "1");
  for (const char* option : {"record-cmd", "record-tgid", "stacktrace", "userstacktrace", "disable_on_free"})
    buffer_->Write(fmt::format("options/{}", option), "0");
  if (!buffer_->Write("trace_clock", "mono")) return SystemError("cannot choose the clock \"mono\"");
  if (!buffer_->Write("buffer_size_kb", std::to_string(buffer_bytes >> 10)))
    return SystemError(
        fmt::format("cannot get {} KiB of buffer for each CPU; give a smaller --buffer", buffer_bytes >> 10));
  // If this process is killed, the kernel at least takes the memory back.
  free_on_close_ = Descriptor(open((buffer_->Folder() / "free_buffer").c_str(), O_WRONLY | O_CLOEXEC));
  for (uint32_t cpu = 0; cpu < cpus_; ++cpu) pages_.push_back(buffer_->OpenPages(cpu));
  if (borrowed_ && !BorrowTopLevel()) return SystemError("cannot read markers from the top-level buffer");
  return Done{};
}

Status Instance::Start() {
  if (!buffer_->Write("tracing_on", "1")) return SystemError("cannot switch tracing on");
  if (buffer_->Has(kCopyMarkers)) buffer_->Write(kCopyMarkers, "1");
  return Done{};
}

void Instance::Drain(Time until, Outbox& outbox) {
  for (uint32_t cpu = 0; cpu < cpus_; ++cpu) SendPages(pages_[cpu], cpu, until, Message::kPages, outbox);
  if (!borrowed_) return;
  if (!IsTopLevelBorrowed()) {
    borrowed_.reset();
    return outbox.SendMissing(
        kMarkers, "another program began to trace in the top-level buffer, so later markers are its",
        "record while no other tracer runs, or mark with stallscope.h");
  }
  // Opened anew each time, since an open reader keeps others from choosing a tracer.
  for (uint32_t cpu = 0; cpu < cpus_; ++cpu)
    SendPages(TraceBuffer().OpenPages(cpu), cpu, until, Message::kMarkerPages, outbox);
}

void Instance::Stop() { SwitchOff(*buffer_); }

Instance::~Instance() {
  if (!buffer_) return;
  Stop();
  pages_.clear();
  free_on_close_ = Descriptor();
  const Descriptor turn = LockInstances();
  if (borrowed_) ReturnTopLevel(*borrowed_);
  // The kernel refuses while anyone has one of its files open.
  constexpr int kTries = 20;
  for (int tries = 0; tries < kTries && !buffer_->Destroy(); ++tries) usleep(100'000);
}

}  // namespace stallscope::record
