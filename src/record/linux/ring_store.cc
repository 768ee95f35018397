// Keeps the latest events in memory, compressed. All sources are dropped together, a stretch of time at
// once, so that a saved ring covers the same period for each.
#include <fmt/core.h>

#include "record/automatic_saves.h"
#include "record/file_names.h"
#include "record/linux/private_file.h"
#include "record/linux/save_requests.h"
#include "record/linux/store.h"

namespace stallscope::record {
namespace {

class RingStore : public Store {
 public:
  RingStore(const Options& options, Collector& collector, const Observer& observer)
      : options_(options), collector_(collector), observer_(observer) {}

  Status Begin() override {
    head_ = collector_.StartJournal();
    sealed_ = collector_.start();
    listener_ = ListenForSaveRequests();
    if (!listener_)
      observer_.on_warning(SystemError("\"stallscope save\" cannot reach this recorder").message);
    return Done{};
  }

  Status OnRound(Time now, Controls& controls) override {
    if (saving_.valid() && saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) EndSave();
    if (controls.save.exchange(false)) Ask("on request", Now());
    for (Descriptor& asker : AcceptSaveRequests(listener_)) {
      Ask("on request", Now());
      asked_->askers.push_back(std::move(asker));
    }
    TakeOverrun(now);
    if (asked_ && now >= asked_->due && !saving_.valid()) {
      BeginSave(now);
    } else if (now - sealed_ >= kSealPeriod ||
               collector_.unsealed_bytes() >= std::min<uint64_t>(*options_.ring_bytes, 8 << 20)) {
      Seal(now);
    }
    if (!asked_ || bytes_ > 2 * *options_.ring_bytes) DropOldest();
    return Done{};
  }

  Status Finish() override {
    if (saving_.valid()) EndSave();
    TakeOverrun(Now());
    if (asked_) {
      BeginSave(Now());
      EndSave();
    }
    Seal(Now());
    DropOldest();
    const Result<Saved> saved = PrepareSave(options_.output)();
    if (!saved)
      return Error{saved.error().message +
                   (SaveWhatFits()
                        ? ". The newest events that fit are there as a journal, which only Stallscope opens"
                        : "")};
    observer_.on_saved(*saved);
    return Done{};
  }

  void Discard() override {
    if (saving_.valid()) EndSave();
  }

  void Describe(Time now, Progress& progress) const override {
    progress.bytes = bytes_;
    progress.held = now - (segments_.empty() ? sealed_ : segments_.front().start);
  }

 private:
  struct Segment {
    Time start;
    std::shared_ptr<const std::string> entries;
  };
  struct Request {
    std::string reason;
    Time due;
    std::vector<Descriptor> askers;
  };

  void Ask(const std::string& reason, Time due) {
    if (!asked_) asked_ = Request{reason, due};
    asked_->due = std::max(asked_->due, due);
  }

  void TakeOverrun(Time now) {
    const std::optional<std::string> overrun = collector_.watch.TakeOverrun();
    if (!overrun || asked_) return;
    if (const std::optional<Time> due = automatic_.Allow(now, options_, observer_)) Ask(*overrun, *due);
  }

  void Seal(Time now) {
    std::string entries = collector_.Seal();
    if (entries.empty()) return;
    bytes_ += entries.size();
    segments_.push_back({std::exchange(sealed_, now), std::make_shared<const std::string>(entries)});
  }

  void DropOldest() {
    if (bytes_ <= *options_.ring_bytes) return;
    for (; segments_.size() > 1 && bytes_ > *options_.ring_bytes; segments_.pop_front())
      bytes_ -= segments_.front().entries->size();
    collector_.notes.ForgetThoseEndedBefore(segments_.front().start);
  }

  std::string NamesEntries(const std::string& notes, const std::string& kernel_symbols) {
    collector_.user_symbols.Resolve();
    return tracedat::NotesEntry(notes + collector_.user_symbols.NotesFrom(0)) +
           tracedat::KernelSymbolsEntry(kernel_symbols);
  }

  // The result may run on another thread while the ring moves on.
  std::function<Result<Saved>()> PrepareSave(const std::filesystem::path& path) {
    return [this, path, segments = segments_, notes = collector_.notes.All(),
            kernel_symbols = collector_.kernel_symbols.lines()] {
      const std::string names = NamesEntries(notes, kernel_symbols);
      std::vector<Bytes> journal{AsBytes(head_), AsBytes(names)};
      for (const Segment& segment : segments) journal.push_back(AsBytes(*segment.entries));
      return SaveAsTraceDat(journal, path, options_.force && path == options_.output);
    };
  }

  // For a full disk. A journal opens even if it is cut, but then it replaces no older file.
  bool SaveWhatFits() {
    const auto file = PrivateFile::Create(options_.output, options_.force);
    if (!file ||
        !(*file)->Write(head_ + NamesEntries(collector_.notes.All(), collector_.kernel_symbols.lines())))
      return false;
    std::error_code ignored;
    const uint64_t room = space(options_.output.parent_path() / ".", ignored).available;
    for (; segments_.size() > 1 && bytes_ > room; segments_.pop_front())
      bytes_ -= segments_.front().entries->size();
    const bool is_whole = std::ranges::all_of(segments_, [&](const Segment& segment) {
      return static_cast<bool>((*file)->Write(*segment.entries));
    });
    return (is_whole || !exists(options_.output, ignored)) && (*file)->TakeName();
  }

  void BeginSave(Time now) {
    Seal(now);
    automatic_.NoteSave(now);
    answering_ = *std::exchange(asked_, {});
    saving_ = std::async(std::launch::async, PrepareSave(NextSavePath(options_.output, last_number_)));
  }

  void EndSave() {
    Result<Saved> saved = saving_.get();
    for (const Descriptor& asker : std::exchange(answering_.askers, {})) AnswerSaveRequest(asker, saved);
    if (!saved) return observer_.on_warning(saved.error().message);
    saved->reason = answering_.reason;
    observer_.on_saved(*saved);
  }

  const Options& options_;
  Collector& collector_;
  const Observer& observer_;
  std::string head_;
  std::deque<Segment> segments_;
  uint64_t bytes_ = 0;
  Time sealed_ = 0;
  Descriptor listener_;
  std::optional<Request> asked_;
  Request answering_{};
  uint32_t last_number_ = 0;
  AutomaticSaves automatic_;
  std::future<Result<Saved>> saving_;  // Last, so that it is waited for before the rest goes.
};

}  // namespace

Result<std::unique_ptr<Store>> MakeRingStore(const Options& options, Collector& collector,
                                             const Observer& observer) {
  if (const auto trial = PrivateFile::CreateOutput(options); !trial) return trial.error();
  return std::unique_ptr<Store>(std::make_unique<RingStore>(options, collector, observer));
}

}  // namespace stallscope::record
