// Records to a journal under the output's own name, so that whatever ends the recording leaves a file that
// opens.
#include <fmt/core.h>
#include <unistd.h>

#include "base/mapped_file.h"
#include "record/linux/private_file.h"
#include "record/linux/store.h"

namespace stallscope::record {
namespace {

class JournalStore : public Store {
 public:
  JournalStore(const Options& options, Collector& collector, const Observer& observer,
               std::unique_ptr<PrivateFile> file)
      : options_(options), collector_(collector), observer_(observer), file_(std::move(file)) {}

  Status Begin() override {
    sealed_ = collector_.start();
    return file_->Write(collector_.StartJournal());
  }

  Status OnRound(Time now, Controls& controls) override {
    constexpr size_t kMostUnsealed = 8 << 20;
    if (controls.save.exchange(false)) controls.stop = true;
    if (is_named_ && now - sealed_ < kSealPeriod && collector_.unsealed_bytes() < kMostUnsealed)
      return Done{};
    sealed_ = now;
    return Flush();
  }

  Status Finish() override {
    collector_.user_symbols.Resolve();
    if (Status flushed = Flush(); !flushed) return flushed;
    const auto journal = MappedFile::Open(fmt::format("/proc/self/fd/{}", file_->descriptor().get()));
    const Result<Saved> saved =
        journal ? SaveAsTraceDat({(*journal)->bytes()}, file_->path(), options_.force, file_.get())
                : journal.error();
    if (!saved)
      return Error{saved.error().message +
                   ". The recording is whole and Stallscope opens it, but other tools will not"};
    observer_.on_saved(*saved);
    return Done{};
  }

  void Discard() override {
    if (is_named_) file_->Remove();
  }

  void Describe(Time /*now*/, Progress& progress) const override { progress.bytes = file_->size(); }

 private:
  Status Flush() {
    const std::string pages = collector_.Seal();
    const std::string symbols = collector_.user_symbols.NotesFrom(symbol_bytes_);
    const std::string kernel_symbols = collector_.kernel_symbols.lines().substr(kernel_symbol_bytes_);
    symbol_bytes_ += symbols.size();
    kernel_symbol_bytes_ += kernel_symbols.size();
    Status status = file_->Write(tracedat::NotesEntry(collector_.notes.All() + symbols) +
                                 tracedat::KernelSymbolsEntry(kernel_symbols) + pages);
    collector_.notes.Clear();
    // An older file of this name is replaced only by one that holds a whole round.
    if (!is_named_ && (status || access(options_.output.c_str(), F_OK) != 0)) {
      const Status named = file_->TakeName();
      is_named_ = static_cast<bool>(named);
      if (status) status = named;
    }
    if (status || !is_named_) return status;
    return Error{status.error().message +
                 ". The recording stopped there; Stallscope opens it if any events fit"};
  }

  const Options& options_;
  Collector& collector_;
  const Observer& observer_;
  std::unique_ptr<PrivateFile> file_;
  bool is_named_ = false;
  Time sealed_ = 0;
  size_t symbol_bytes_ = 0;
  size_t kernel_symbol_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<Store>> MakeJournalStore(const Options& options, Collector& collector,
                                                const Observer& observer) {
  Result<std::unique_ptr<PrivateFile>> file = PrivateFile::CreateOutput(options);
  if (!file) return file.error();
  return std::unique_ptr<Store>(
      std::make_unique<JournalStore>(options, collector, observer, std::move(*file)));
}

}  // namespace stallscope::record
