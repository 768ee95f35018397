// Loads and attaches the programs of record/bpf. They are held by descriptors alone, so they end with the
// helper, however it ends.
#pragma once

#include <future>
#include <memory>
#include <mutex>

#include "record/bpf/captures.h"
#include "record/helper/outbox.h"

struct bpf_object;  // NOLINT(readability-identifier-naming): libbpf's.

namespace stallscope::record {

class KernelPrograms {
 public:
  // What the kernel refuses is reported as missing.
  KernelPrograms(const Request& request, uint32_t cpus, int32_t recorder, Outbox& outbox);

  bool is_loaded() const { return object_ != nullptr; }
  // Both give -1 for what is not loaded.
  int ProgramNamed(const char* name) const;
  int MapNamed(const char* name) const;
  uint64_t ring_bytes() const { return settings_.ring_bytes; }

  void Start(Time start);
  void Follow(int32_t target);
  // On another thread, since reading a process's memory can block.
  void NoteLastingWaits();
  void NoteLastWaits();
  void Stop();

 private:
  Status Load(bool with_waits);
  void Change(const std::function<void()>& change);
  void RunForAllTasks(const char* program) const;

  std::mutex mutex_;  // Over the settings.
  CaptureSettings settings_{};
  bool notes_sockets_;
  std::unique_ptr<bpf_object, void (*)(bpf_object*)> object_;
  std::vector<Descriptor> links_;
  std::future<void> noting_;
};

}  // namespace stallscope::record
