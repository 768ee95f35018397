// One recording from start to end: the helper's rounds drive everything else.
#include "record/recorder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/linux/give_way.h"
#include "base/text.h"
#include "record/linux/child.h"
#include "record/linux/desktop.h"
#include "record/linux/helper_link.h"
#include "record/linux/marker_rings.h"
#include "record/linux/probes/probes.h"
#include "record/linux/store.h"

namespace stallscope::record {
namespace {

// The loader finds implicit layers under each of XDG_DATA_DIRS. Ours stays off without its variable.
Result<std::map<std::string, std::string>> VulkanLayerEnvironment(const std::filesystem::path& programs) {
  for (const std::filesystem::path& folder :
       {programs / "lib/stallscope", programs.parent_path() / STALLSCOPE_LAYER_FOLDER}) {
    std::error_code ignored;
    if (!exists(folder / "vulkan/implicit_layer.d", ignored)) continue;
    const char* others = std::getenv("XDG_DATA_DIRS");
    return std::map<std::string, std::string>{
        {"STALLSCOPE_VULKAN", "1"},
        {"XDG_DATA_DIRS",
         fmt::format("{}:{}", others == nullptr || *others == 0 ? "/usr/local/share:/usr/share" : others,
                     folder.string())}};
  }
  return Error{"Stallscope's Vulkan layer is not beside the program"};
}

// Otherwise the recording would get a closed stream's number, and with it whatever is printed there.
void OccupyStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

// The kernel's events and samples would be on another clock than the recorder and the programs it launches.
bool IsClockShifted() {
  const std::string offsets = ReadText("/proc/self/timens_offsets");
  return SplitOnce(offsets, '\n').first.find_first_of("123456789") != std::string_view::npos;
}

// A ring writes its file only at the end. Until then a socket stands for the file, as it leaves nothing
// behind.
std::string ClaimOf(const std::filesystem::path& output) {
  struct stat folder{};
  stat((output.parent_path() / ".").c_str(), &folder);
  return fmt::format("stallscope-output-{:x}-{:x}-{:x}", folder.st_dev, folder.st_ino,
                     hash_value(output.filename()));
}

// Lets the helper set the priority of this thread, and of those that it starts; see helper/governor.h. A
// policy that the user chose stays.
class GovernedThread {
 public:
  GovernedThread() {
    if (is_offered_) SetPolicy(SCHED_BATCH);
  }
  GovernedThread(const GovernedThread&) = delete;
  ~GovernedThread() {
    if (is_offered_) SetPolicy(SCHED_OTHER);
  }

 private:
  static void SetPolicy(int policy) {
    const sched_param none{};
    sched_setscheduler(0, policy, &none);
  }

  const bool is_offered_ = sched_getscheduler(0) == SCHED_OTHER;
};

struct OtherClock {
  clockid_t id;
  const char* name;
  NoteBook::Handle note = 0;
  Duration ahead = 0;
};

class Session {
 public:
  Session(const Options& options, Controls& controls, const Observer& observer)
      : options_(options), controls_(controls), observer_(observer), collector_(options) {}

  Result<Outcome> Run() {
    Status status = Prepare();
    if (status) status = Begin();
    const GovernedThread governed;  // Only now, so that the command inherits nothing of it.
    if (status) status = Collect();
    const bool was_interrupted = controls_.stop;  // Ctrl+C reaches the command too.
    desktop_.reset();
    if (helper_) helper_->Stop();
    if (status && !controls_.cancel) probes_.Finish();
    if (const std::optional<int> ended = child_ && !was_interrupted ? child_->WaitForStatus() : std::nullopt)
      collector_.notes.Add(tracedat::ExitNote{*ended});
    if (store_ && controls_.cancel) {
      store_->Discard();
    } else if (status) {
      status = store_->Finish();
    }
    helper_.reset();
    const bool stops_command = child_ && (was_interrupted || !child_->WaitForStatus());
    std::optional<int> command_status;
    if (child_) command_status = options_.ends_command ? child_->Terminate() : child_->Release();
    if (child_ && !command_status && options_.ends_command)
      observer_.on_warning(fmt::format("{} (pid {}) was asked to end and is still running",
                                       options_.command.front(), child_->pid()));
    if (status && helper_died_)
      status =
          Error{fmt::format("the helper was killed, so the recording ends early; it is in {}, and the next "
                            "one cleans up after the helper",
                            options_.output.string())};
    if (!status && !controls_.cancel) return status.error();
    return Outcome{progress_, command_status, stops_command};
  }

 private:
  Status Prepare() {
    if (IsClockShifted()) return Error{"this time namespace shifts CLOCK_MONOTONIC; record from outside it"};
    if (options_.pid) {
      attached_ = WatchProcess(*options_.pid);
      if (!attached_ && (errno == EINVAL || errno == ENOENT))
        return Error{
            fmt::format("cannot attach to {}: it is a thread's number; give its process's", *options_.pid)};
      if (!attached_) return SystemError(fmt::format("cannot attach to process {}", *options_.pid));
    }
    if (Status prepared = probes_.Prepare(UserBehindRoot()); !prepared) return prepared;
    claim_ = Listen(ClaimOf(options_.output));
    if (!claim_ && errno == EADDRINUSE)
      return Error{fmt::format("cannot write {}: another recorder is writing it", options_.output.string())};
    auto store = (options_.ring_bytes ? MakeRingStore : MakeJournalStore)(options_, collector_, observer_);
    if (!store) return store.error();
    store_ = std::move(*store);
    BeginDesktop();  // First, since the helper must not be kept waiting.
    auto helper = HelperLink::Start(options_, controls_);
    if (!helper) return helper.error();
    helper_ = std::move(*helper);
    collector_.tasks.open_mapping = [this](int32_t pid, uint64_t start, uint64_t end) {
      return helper_->Ask({.ask = Ask::kMappedFile, .pid = pid, .start = start, .end = end}).opened;
    };
    while (const std::optional<MessageHeader> header = helper_->Read()) {
      if (header->kind == Message::kFailure) return Error{std::string(helper_->content())};
      if (header->kind == Message::kCaptures) {
        const HelperLink::Reply ring = helper_->Ask({Ask::kCaptures});
        collector_.captures.Open(CaptureRing::Open(ring.opened, ring.value));
        if (!collector_.captures.is_open()) return Error{"the helper's buffer for stacks cannot be mapped"};
      }
      collector_.Take(*header, helper_->content());
      if (header->kind != Message::kStarted) continue;
      if (options_.requests && !collector_.captures.is_open())
        return Error{
            "requests cannot be recorded without BPF; use Linux 6.1 or later on x86-64 with "
            "CONFIG_DEBUG_INFO_BTF, outside any sandbox that forbids it"};
      return store_->Begin();
    }
    return Error{"the helper ended before the recording began"};
  }

  Status Begin() {
    if (options_.requests) collector_.notes.Add(tracedat::SocketsNote{collector_.start()});
    if (options_.samples_per_second == 0)
      collector_.NoteMissing("samples", "they were switched off", "record without --sample-rate 0");
    if (KnowsTasks()) {
      if (const Status started = marker_rings_.Start(*helper_, collector_.markers); !started)
        collector_.NoteMissing("new programs' stallscope.h markers", started.error().message,
                               "stop one of them");
    } else {
      collector_.NoteMissing(
          "samples, process names and stallscope.h markers",
          "the recorder ran in a PID namespace, and only BPF can match its numbers to the kernel's",
          "record on the host, or start the container with --pid=host");
    }
    if (options_.pid) {
      if (Status followed = probes_.Follow(*options_.pid, *helper_); !followed) return followed;
    }
    observer_.on_started();
    if (!options_.command.empty()) {
      if (Status launched = Launch(); !launched) return launched;
    }
    const std::optional<int32_t> target = child_ ? child_->pid() : options_.pid;
    collector_.captures.Fetch();
    if (target) collector_.tasks.SetTarget(*target);
    if (target && KnowsTasks()) collector_.notes.Add(tracedat::TargetNote{*target});
    return Done{};
  }

  bool KnowsTasks() const { return shares_ids_with_kernel_ || collector_.captures.is_open(); }

  void BeginDesktop() {
    constexpr Duration kPatience = 3 * kSecond;
    const bool wants_hotkey = options_.ring_bytes && options_.hotkey;
    const auto abilities = desktop_.emplace(shares_ids_with_kernel_, wants_hotkey).AwaitAbilities(kPatience);
    if (!abilities) {
      collector_.NoteMissing("the window in focus at the start", "the X11 display did not answer",
                             "start recording before it hangs");
      return observer_.on_warning(
          fmt::format("the X11 display does not answer; until it does, the focus is unknown{}",
                      wants_hotkey ? " and the hotkey will not save" : ""));
    }
    if (!abilities->focus) {
      collector_.NoteMissing(
          "the window in focus", abilities->focus.error().message,
          "record in an X11 session; Wayland does not tell one program about another's windows");
    }
    if (wants_hotkey && std::getenv("WAYLAND_DISPLAY") != nullptr) {
      observer_.on_warning(
          "Wayland has no global hotkeys; bind a key to \"stallscope save\" in your desktop's settings");
    } else if (!abilities->hotkey && std::getenv("DISPLAY") != nullptr) {
      observer_.on_warning(fmt::format("{} will not save: {}", kHotkey, abilities->hotkey.error().message));
    }
  }

  Status Launch() {
    record::Launch launch{.words = options_.command,
                          .user = UserBehindRoot(),
                          .output = options_.command_prints_to_stderr ? STDERR_FILENO : -1};
    Status followed = Done{};
    launch.before_exec = [&](int32_t pid) { followed = probes_.Follow(pid, *helper_); };
    if (options_.vulkan) {
      const auto environment = VulkanLayerEnvironment(options_.programs);
      if (environment) launch.environment = *environment;
      if (!environment)
        collector_.NoteMissing("Vulkan timing", environment.error().message, "install all of Stallscope");
    }
    Result<Child> child = Child::Start(std::move(launch));
    if (!child) return child.error();
    child_ = std::move(*child);
    return followed;
  }

  bool ShouldStop() {
    return controls_.stop || controls_.cancel ||
           (options_.duration && Now() - collector_.start() >= *options_.duration) ||
           (child_ && child_->WaitForStatus()) || IsReadable(attached_.get());
  }

  // Their distance from the monotonic clock changes only when the time is set or the machine sleeps.
  void NoteClocks() {
    constexpr Duration kStep = 100 * kMicrosecond;
    for (OtherClock& clock : clocks_) {
      const Time before = Now();
      timespec read{};
      clock_gettime(clock.id, &read);
      const Duration error = (Now() - before + 1) / 2;
      const tracedat::ClockNote note{before + error, read.tv_sec * kSecond + read.tv_nsec, error, clock.name};
      const Duration ahead = note.reading - note.since;
      if (error > kStep / 20 || (clock.note != 0 && std::abs(ahead - clock.ahead) < kStep)) continue;
      clock.ahead = ahead;
      collector_.notes.Replace(clock.note, note);
    }
  }

  void DrainMarkers() {
    // At this many a round, a program's ring would not outlast a wait for a free core.
    constexpr size_t kFlood = 4096;
    drained_ = Now();
    const size_t before = collector_.markers.records.size();
    marker_rings_.Drain(collector_.markers);
    if (collector_.markers.records.size() - before > kFlood) helper_->Ask({Ask::kHurry});
    drain_ended_ = Now();
  }

  void CloseRound(Time horizon) {
    // Reading new markers for each round of a backlog would let a flood of them lengthen it.
    if (drained_ < horizon || Now() - drain_ended_ > kSecond) DrainMarkers();
    for (const Desktop::FocusChange& change : desktop_->TakeFocusChanges())
      collector_.TakeFocus(change.ts, change.pid);
    if (desktop_->TakeHotkeyPress()) controls_.save = true;
    NoteClocks();
    collector_.CloseRound(horizon);
    probes_.Learn();
    const Time now = Now();
    progress_ = {now - collector_.start(), collector_.events, collector_.lost};
    progress_.lost_by_recorder = collector_.lost_by_recorder;
    store_->Describe(now, progress_);
    observer_.on_progress(progress_);
  }

  Status Collect() {
    while (true) {
      pollfd awaited[] = {{helper_->messages(), POLLIN, 0}, {collector_.captures.bell(), POLLIN, 0}};
      poll(awaited, 2, 2 * kRoundPeriod / kMillisecond);
      GiveWay();
      if (awaited[1].revents != 0) {
        collector_.captures.Fetch();
        probes_.Learn();
      }
      if (awaited[0].revents == 0) {
        // The helper may be kept off its core. Programs must still hear from us.
        DrainMarkers();
        if (ShouldStop()) helper_->Stop();
        continue;
      }
      const std::optional<MessageHeader> header = helper_->Read();
      helper_died_ = !header;
      if (header && header->kind == Message::kTasks) {
        for (const TaskChange& change :
             collector_.perf.TakeNews(ByteReader(AsBytes(helper_->content())).I64())) {
          probes_.OnTask(change);
          marker_rings_.OnTask(change);
        }
      }
      if (header && header->kind != Message::kRound) {
        collector_.Take(*header, helper_->content());
        continue;
      }
      const Time horizon = header ? ByteReader(AsBytes(helper_->content())).I64() : kMaxTime;
      CloseRound(horizon);
      if (horizon == kMaxTime) return Done{};
      if (Status stored = store_->OnRound(horizon, controls_); !stored) return stored;
      if (ShouldStop()) helper_->Stop();
    }
  }

  const Options& options_;
  Controls& controls_;
  const Observer& observer_;
  const bool shares_ids_with_kernel_ = LinkTarget("/proc/self/ns/pid") == kFirstPidNamespace;
  Collector collector_;
  Probes probes_{options_, collector_, observer_};
  std::array<OtherClock, 2> clocks_{{{CLOCK_REALTIME, "wall"}, {CLOCK_BOOTTIME, "boot"}}};
  MarkerRings marker_rings_;
  std::optional<Desktop> desktop_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<HelperLink> helper_;
  std::optional<Child> child_;
  Descriptor attached_;
  Descriptor claim_;
  Time drained_ = 0;
  Time drain_ended_ = 0;
  Progress progress_;
  bool helper_died_ = false;
};

}  // namespace

Result<Outcome> Record(const Options& options, Controls& controls, const Observer& observer) {
  OccupyStandardStreams();
  return Session(options, controls, observer).Run();
}

}  // namespace stallscope::record
