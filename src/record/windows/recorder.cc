// One recording from start to end. ETW writes the events by itself; this waits, and then merges.
#include "record/recorder.h"

#include <fmt/core.h>

#include "base/mapped_file.h"
#include "base/system.h"
#include "record/automatic_saves.h"
#include "record/etw/merge.h"
#include "record/file_names.h"
#include "record/hotkey.h"
#include "record/windows/child.h"
#include "record/windows/helper_link.h"
#include "record/windows/image_files.h"
#include "record/windows/raw_input.h"
#include "record/windows/save_requests.h"
#include "record/windows/sensors.h"
#include "record/windows/settings.h"
#include "record/zone_watch.h"

namespace stallscope::record {
namespace {

namespace fs = std::filesystem;

constexpr DWORD kRoundInMilliseconds = 50;
constexpr const char* kNoFile =
    "Windows started the trace session but wrote no file; Wine, for one, has no ETW";

// A ring's notes must be bounded too. This many take about half as much memory as the ring.
size_t MostNotes(const Options& options) {
  return options.ring_bytes ? std::max<size_t>(*options.ring_bytes / 256, 1 << 16) : SIZE_MAX;
}

bool IsThreadAlive(int32_t pid, int32_t tid) {
  const Handle thread = Own(OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, tid));
  return thread && !HasEnded(thread) && GetProcessIdOfThread(thread.get()) == static_cast<DWORD>(pid);
}

class Recording {
 public:
  Recording(const Options& options, Controls& controls, const Observer& observer)
      : options_(options),
        controls_(controls),
        observer_(observer),
        notes_(MostNotes(options)),
        watch_(options.save_when) {}
  Recording(const Recording&) = delete;
  ~Recording() { StopListening(); }  // An observer may throw.

  Result<Outcome> Run() {
    Status status = Prepare();
    if (status) status = Begin();
    const bool has_begun = static_cast<bool>(status);
    if (status) status = Watch();
    const bool was_interrupted = controls_.stop;  // Ctrl+C reaches the command too.
    StopListening();
    if (status && !controls_.cancel) status = Finish();
    // The helper would stop it anyway, but could not say if that failed.
    if (is_running_ && helper_->is_alive()) {
      if (const Result<Reply> stopped = Stop(); !stopped) observer_.on_warning(stopped.error().message);
    }
    helper_.reset();
    std::error_code ignored;
    if (!has_begun || controls_.cancel) fs::remove(raw_, ignored);
    RemoveDirectoryW(raw_folder_.c_str());  // Only if it is empty.
    if (!status && has_begun && exists(raw_, ignored))
      status = Error{fmt::format("{}. What was recorded is in {}", status.error().message, raw_.string())};
    const bool stops_command = child_ && (was_interrupted || !child_->WaitForStatus());
    std::optional<int> command_status;
    if (child_) command_status = options_.ends_command ? child_->Terminate() : child_->WaitForStatus();
    if (child_ && !command_status && options_.ends_command)
      observer_.on_warning(fmt::format("{} (pid {}) was asked to end and is still running",
                                       options_.command.front(), child_->pid()));
    if (!status && !controls_.cancel) return status.error();
    return Outcome{progress_, command_status, stops_command};
  }

 private:
  void Add(Note note) {
    note.ticks = Ticks();
    note.pid = note.tid = -1;  // As in ETW's records that are of no thread.
    notes_.Add(std::move(note));
  }

  void StopListening() {
    input_.reset();
    hotkey_.reset();
    if (!sensors_.joinable()) return;
    sensors_done_.set_value();
    sensors_.join();
  }

  // Also shows that the folder can be written to.
  Status ClaimOutput() {
    const std::string what = "cannot write " + options_.output.string();
    std::error_code ignored;
    if (exists(options_.output, ignored) && !is_regular_file(options_.output, ignored))
      return Error{what + ": it is not a plain file"};
    const fs::path claim = fs::path(options_.output) += ".stallscope.part";
    claim_ = Own(CreateFileW(claim.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE,
                             nullptr));
    if (claim_) return options_.force ? Status(Done{}) : CheckOutput(options_.output);
    return GetLastError() == ERROR_SHARING_VIOLATION ? Error{what + ": another recorder is writing it"}
                                                     : SystemError(what);
  }

  // ETW's files hold every program's arguments, and take the permissions of their folder.
  Status MakeRawFolder() {
    const Result<win32::PrivateAccess> access = win32::PrivateAccess::Make();
    if (!access) return access.error();
    SECURITY_ATTRIBUTES attributes = access->attributes();
    const fs::path folder =
        AbsolutePath(options_.output).parent_path() / ("stallscope-" + DigitsOf(RandomGuid()).substr(0, 8));
    if (CreateDirectoryW(folder.c_str(), &attributes) == 0)
      return SystemError("cannot make a folder beside the file");
    raw_folder_ = folder;
    return Done{};
  }

  Status Prepare() {
    const Result<Settings> settings = SettingsFor(options_);
    if (!settings) return settings.error();
    if (options_.pid) {
      const std::string what = fmt::format("cannot attach to process {}", *options_.pid);
      attached_ = Own(OpenProcess(SYNCHRONIZE, FALSE, *options_.pid));
      if (!attached_)
        return GetLastError() == ERROR_INVALID_PARAMETER ? Error{what + ": there is none"}
                                                         : SystemError(what);
    }
    if (Status claimed = ClaimOutput(); !claimed) return claimed;
    auto helper = HelperLink::Start(options_, observer_);
    if (!helper) return helper.error();
    helper_ = std::move(*helper);
    if (Status made = MakeRawFolder(); !made) return made;
    std::string content;
    Append(content, *settings);
    const Result<Reply> reply = helper_->Ask(Request::kStart, content + raw_folder_.string());
    raw_ = helper_->TakeFiles().events;
    if (!reply) return reply.error();
    is_running_ = true;
    start_ = Now();
    std::error_code ignored;
    if (!options_.ring_bytes && !exists(raw_, ignored)) return Error{kNoFile};
    return Done{};
  }

  Status Begin() {
    const auto take = [this](Note note) { Add(std::move(note)); };
    sensors_ = std::thread([take, done = sensors_done_.get_future()] {
      Sensors sensors(take);
      do {
        sensors.Read();
      } while (done.wait_for(std::chrono::milliseconds(500)) == std::future_status::timeout);
    });
    for (const int32_t pid : {static_cast<int32_t>(GetCurrentProcessId()), helper_->pid()})
      Add(Note::Recorder(pid));
    if (options_.samples_per_second == 0)
      Add(Note::Missing("samples", "they were switched off", "record without --sample-rate 0"));
    if (options_.input != Input::kOff) input_ = WatchInput(options_.input, take);
    if (input_ && !input_->status())
      Add(Note::Missing("keys and mouse", input_->status().error().message, "record from a desktop"));
    if (options_.ring_bytes) ListenForSaves();
    observer_.on_started();
    if (!options_.command.empty()) {
      Result<Child> child = Child::Start(options_.command, options_.command_prints_to_stderr);
      if (!child) return child.error();
      child_ = std::move(*child);
    }
    if (const std::optional<int32_t> target = child_ ? child_->pid() : options_.pid)
      Add(Note::Target(*target));
    return Done{};
  }

  void ListenForSaves() {
    if (const Status listens = requests_.Listen(); !listens)
      observer_.on_warning("\"stallscope save\" cannot reach this recorder: " + listens.error().message);
    if (!options_.hotkey) return;
    if (const Status grabbed = *hotkey_.emplace().Grabbed(); !grabbed)
      observer_.on_warning(fmt::format("{} will not save: {}", kHotkey, grabbed.error().message));
  }

  bool ShouldStop() const {
    return controls_.stop || controls_.cancel || (controls_.save && !options_.ring_bytes) ||
           (options_.duration && Now() - start_ >= *options_.duration) ||
           (child_ && child_->WaitForStatus()) || (attached_ && HasEnded(attached_));
  }

  Status Watch() {
    for (;; Sleep(kRoundInMilliseconds)) {
      const bool is_last = ShouldStop();
      const Result<Reply> reply = helper_->Ask(Request::kQuery);
      if (!reply) return reply.error();
      progress_ = {.elapsed = Now() - start_, .lost = reply->counts.lost, .bytes = reply->counts.bytes};
      observer_.on_progress(progress_);
      if (reply->counts.has_ended != 0) {
        if (!options_.ring_bytes)
          observer_.on_warning(
              "the recording ends early: it filled half of the free disk, or another program stopped it");
        return Done{};
      }
      if (options_.ring_bytes && !controls_.cancel) SaveIfAsked(*reply, is_last);
      if (is_last) return Done{};
    }
  }

  void JudgeMarkers(const Reply& reply) {
    constexpr tracedat::OwnEvent kEvents[] = {tracedat::OwnEvent::kZoneBegin, tracedat::OwnEvent::kZoneEnd,
                                              tracedat::OwnEvent::kFrame};
    constexpr Duration kDelay = 2 * kSecond;  // ETW hands markers over once a second.
    // The count comes before the markers that lie around the loss, so those of the next moments are passed
    // over.
    if (reply.counts.lost_markers != std::exchange(lost_markers_, reply.counts.lost_markers)) {
      watch_.ForgetAll();
      trusted_from_ = Now();
    }
    for (ByteReader reader(AsBytes(reply.markers)); reader.remaining() > 0;) {
      const auto marker = reader.Read<Reply::Marker>();
      const std::string name(reader.Text());
      const Time ts = TimeOfTicks(marker.ticks);
      if (marker.event - 1 < std::size(kEvents) && ts >= trusted_from_)
        watch_.Add({ts, kEvents[marker.event - 1], 0, marker.pid, marker.tid, {}, name});
    }
    watch_.LookForHangs(Now() - kDelay, IsThreadAlive);
  }

  void SaveIfAsked(const Reply& reply, bool is_last) {
    JudgeMarkers(reply);
    if (const std::optional<std::string> overrun = watch_.TakeOverrun(); overrun && !due_) {
      due_ = automatic_.Allow(Now(), options_, observer_);
      reason_ = *overrun;
    }
    const bool is_pressed = hotkey_ && hotkey_->TakePress();
    if ((controls_.save.exchange(false) || requests_.IsAsked() || is_pressed) && !due_) {
      due_ = Now();
      reason_ = "on request";
    }
    if (!due_ || (Now() < *due_ && !is_last)) return;
    Result<Saved> saved = SaveRing(NextSavePath(options_.output, last_number_));
    due_.reset();
    automatic_.NoteSave(Now());
    requests_.Answer(saved);
    if (!saved) return observer_.on_warning(saved.error().message);
    saved->reason = reason_;
    observer_.on_saved(*saved);
  }

  Result<Saved> SaveRing(const fs::path& path) {
    const Result<Reply> reply = helper_->Ask(Request::kSave);
    const RawFiles files = helper_->TakeFiles();
    const fs::path raw = files.events;
    const fs::path names = files.names;
    Result<Saved> saved = reply ? Merge(raw, names, path) : reply.error();
    std::error_code ignored;
    fs::remove(names, ignored);
    if (!saved && exists(raw, ignored))
      return Error{fmt::format("{}. What was recorded is in {}", saved.error().message, raw.string())};
    return saved;
  }

  // Removes `raw` if it succeeds.
  Result<Saved> Merge(const fs::path& raw, const fs::path& names, const fs::path& path) {
    std::error_code ignored;
    if (!exists(raw, ignored)) return Error{kNoFile};
    const fs::path merged = fs::path(raw) += kExtension;
    {
      const auto events = MappedFile::Open(raw.string());
      if (!events) return events.error();
      const auto rundown = MappedFile::Open(names.string());
      const Result<uint64_t> records =
          MergeRecording({(*events)->bytes(), rundown ? (*rundown)->bytes() : Bytes(), notes_.All(),
                          FindImageIdentity, options_.all_arguments},
                         merged);
      if (!records) return records.error();
      progress_.events = *records;
    }
    fs::remove(raw, ignored);
    fs::path name = MakeRoomAt(path, options_.force && path == options_.output);
    std::error_code error;
    fs::rename(merged, name, error);
    if (error) name = merged;  // As when another program holds the older file open.
    return Saved{name, file_size(name, ignored)};
  }

  Result<Reply> Stop() {
    is_running_ = false;
    return helper_->Ask(Request::kStop);
  }

  Result<Saved> StopAndMerge() {
    const Result<Reply> reply = Stop();
    if (!reply) return reply.error();
    progress_.lost = reply->counts.lost;
    return Merge(raw_, {}, options_.output);
  }

  Status Finish() {
    const Result<Saved> saved = options_.ring_bytes ? SaveRing(options_.output) : StopAndMerge();
    if (!saved) return saved.error();
    observer_.on_saved(*saved);
    return Done{};
  }

  const Options& options_;
  Controls& controls_;
  const Observer& observer_;
  Notes notes_;
  Handle claim_;
  Handle attached_;
  fs::path raw_folder_;
  fs::path raw_;  // What ETW writes to; a ring has none.
  std::unique_ptr<HelperLink> helper_;
  bool is_running_ = false;
  std::optional<Child> child_;
  std::optional<Hotkey> hotkey_;
  std::unique_ptr<MessageThread> input_;
  std::promise<void> sensors_done_;
  std::thread sensors_;
  Time start_ = 0;
  Progress progress_;

  SaveRequests requests_;
  ZoneWatch watch_;
  uint64_t lost_markers_ = 0;
  Time trusted_from_ = 0;
  AutomaticSaves automatic_;
  std::optional<Time> due_;
  std::string reason_;
  uint32_t last_number_ = 0;
};

}  // namespace

Result<Outcome> Record(const Options& options, Controls& controls, const Observer& observer) {
  return Recording(options, controls, observer).Run();
}

}  // namespace stallscope::record
