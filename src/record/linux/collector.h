// Gathers what the helper, programs and the desktop report, and packs it as entries of a journal.
#pragma once

#include "formats/tracedat/journal.h"
#include "record/linux/captures.h"
#include "record/linux/marker_ring.h"
#include "record/zone_watch.h"

namespace stallscope::record {

class Collector {
 public:
  explicit Collector(const Options& options) : watch(options.save_when) {
    tasks.keeps_all_arguments = options.all_arguments;
  }

  // Any message but kFailure, kCaptures, kTasks and kRound.
  void Take(const MessageHeader& header, std::string_view content);
  void TakeFocus(Time ts, int32_t pid);
  void NoteMissing(const std::string& what, const std::string& why, const std::string& fix);
  // All sources have reported what happened before `horizon`, so that much can be put in order.
  void CloseRound(Time horizon);

  // After kStarted.
  Time start() const { return start_; }
  std::string StartJournal() const { return tracedat::StartJournal(kernel_); }
  // The pages of all sources since the last call.
  std::string Seal();
  size_t unsealed_bytes() const { return kernel_bytes_ + own_pages_->size(); }

  uint64_t events = 0;
  uint64_t lost = 0;
  uint64_t lost_by_recorder = 0;  // Of those.
  Markers markers;
  NoteBook notes;
  KernelSymbols kernel_symbols;
  UserSymbols user_symbols;
  ZoneWatch watch;
  TaskTable tasks{notes, user_symbols};
  PerfRecords perf{tasks, kernel_symbols};
  Captures captures{tasks, kernel_symbols, notes.numbers};

 private:
  struct PageReader;

  void TakeFormat(std::string_view content);
  void TakePage(tracedat::Buffer buffer, uint32_t cpu, std::string_view page);
  void TakeInput(const InputEvent& input);
  void TakeNames();

  tracedat::KernelDescription kernel_;
  tracedat::File page_layout_;
  // By event type: fields that the event's format prints as a kernel function.
  std::vector<std::vector<tracedat::FieldFormat>> function_fields_{UINT16_MAX + 1};
  uint16_t marker_type_ = 0;
  tracedat::FieldFormat marker_text_;
  Time start_ = 0;
  std::vector<tracedat::OwnRecord> held_;
  std::vector<tracedat::OwnRecord> only_watched_;  // The kernel's pages already have these.
  std::map<std::pair<tracedat::Buffer, uint32_t>, std::string> kernel_pages_;
  size_t kernel_bytes_ = 0;
  std::optional<tracedat::OwnPages> own_pages_;
  std::set<std::string> missing_;
  NoteBook::Handle focus_ = 0;
};

}  // namespace stallscope::record
