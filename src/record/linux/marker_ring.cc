#include "record/linux/marker_ring.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <stallscope.h>
#include <sys/stat.h>

#include <atomic>

#include "base/text.h"
#include "record/linux/process_files.h"

namespace stallscope::record {
namespace {

using tracedat::OwnEvent;
using tracedat::OwnRecord;

constexpr uint64_t kSlots = stallscope_slot_count_;
constexpr size_t kSlotBytes = sizeof(stallscope_slot_::bytes);

template <typename T>
T Acquire(T& shared) {
  return std::atomic_ref(shared).load(std::memory_order_acquire);
}

std::optional<OwnEvent> EventOf(uint8_t kind) {
  constexpr std::pair<uint8_t, OwnEvent> kEvents[] = {
      {stallscope_kind_begin_, OwnEvent::kZoneBegin},
      {stallscope_kind_end_, OwnEvent::kZoneEnd},
      {stallscope_kind_frame_, OwnEvent::kFrame},
      {stallscope_kind_mark_, OwnEvent::kMark},
      {stallscope_kind_counter_, OwnEvent::kCounter},
      {stallscope_kind_gpu_submit_, OwnEvent::kGpuSubmit},
      {stallscope_kind_gpu_job_, OwnEvent::kGpuJob},
      {stallscope_kind_gpu_dependency_, OwnEvent::kGpuDependency},
      {stallscope_kind_gpu_wait_, OwnEvent::kGpuWait},
      {stallscope_kind_present_, OwnEvent::kPresent}};
  for (const auto& [known, event] : kEvents) {
    if (known == kind) return event;
  }
  return std::nullopt;
}

void AddMessage(uint8_t kind, OwnRecord record, Bytes content, Markers& markers) {
  if (kind == stallscope_kind_thread_name_)
    return markers.names.push_back({record.ts, record.pid, record.tid, std::string(AsText(content))});
  if (kind == stallscope_kind_gpu_untimed_) return markers.untimed_gpus.emplace_back(AsText(content)), void();
  const std::optional<OwnEvent> event = EventOf(kind);
  if (!event) return;  // From a later header.
  record.event = *event;
  ByteReader reader(content);
  if (*event == OwnEvent::kCounter) AppendText(record.texts, fmt::format("{}", reader.Read<double>()));
  for (size_t i = 0; i < tracedat::LayoutOf(*event).numbers.size(); ++i) record.numbers[i] = reader.I64();
  record.texts += AsText(reader.rest());
  markers.records.push_back(std::move(record));
}

}  // namespace

std::unique_ptr<MarkerRing> MarkerRing::Open(const Descriptor& file, int32_t pid) {
  // Unsealed, its owner could shrink it and so crash us.
  struct stat status{};
  const int seals = fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.get(), &status) != 0 ||
      status.st_size != sizeof(stallscope_memory_))
    return nullptr;
  void* memory = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return memory == MAP_FAILED ? nullptr
                              : std::make_unique<MarkerRing>(static_cast<stallscope_memory_*>(memory), pid);
}

MarkerRing::MarkerRing(stallscope_memory_* memory, int32_t pid)
    : memory_(memory), pid_(pid), own_pid_(memory->pid) {}

MarkerRing::~MarkerRing() { munmap(memory_, sizeof *memory_); }

int32_t MarkerRing::OurNumberOf(int32_t tid) {
  if (own_pid_ == pid_) return std::max(tid, 0);
  constexpr size_t kMostThreads = 1 << 16;
  if (!our_numbers_.contains(tid) && our_numbers_.size() < kMostThreads) {
    for (const int32_t ours : NumbersIn(ProcFolder(pid_) / "task"))
      our_numbers_[OwnNumberOf(ProcFolder(pid_) / "task" / std::to_string(ours))] = ours;
    our_numbers_.try_emplace(tid, 0);
  }
  const auto known = our_numbers_.find(tid);
  return known == our_numbers_.end() ? 0 : known->second;
}

void MarkerRing::SkipThePast(Markers& markers) {
  next_ = Acquire(memory_->slots_taken);
  Renew(Now());
  TakeOlderNames(markers);
}

void MarkerRing::TakeOlderNames(Markers& markers) {
  for (uint32_t i = 0; i < std::min<uint32_t>(Acquire(memory_->names_taken), stallscope_name_count_); ++i) {
    const stallscope_name_ entry = memory_->names[i];
    markers.older_names.push_back({Now(), pid_, OurNumberOf(entry.tid),
                                   std::string(TextUpToZero(AsBytes({entry.text, sizeof entry.text})))});
  }
}

void MarkerRing::Renew(Time now) {
  constexpr uint32_t kSecondsAhead = 5;
  const uint32_t before = std::atomic_ref(memory_->recording_until).exchange(now / kSecond + kSecondsAhead);
  // We were held up for so long that the program took us for dead.
  if (std::exchange(was_renewed_, true) && before == 0) ++lost_;
}

void MarkerRing::ReportLoss(Time until, Markers& markers) {
  if (lost_ == 0) return;
  const auto count = static_cast<int64_t>(std::exchange(lost_, 0));
  markers.records.push_back(
      {until, OwnEvent::kLost, 0, pid_, pid_, {count, std::min(last_read_, until)}, "markers"});
}

MarkerRing::Slot MarkerRing::ReadSlot(uint64_t number, Time now, Markers& markers) {
  const auto is_overwritten = [&] { return Acquire(memory_->slots_taken) - number > kSlots; };
  const uint64_t stamp = Acquire(memory_->slots[number % kSlots].stamp);
  if (stamp == 2 * number + 2) return Slot::kRead;
  if (stamp != 2 * number + 3) return is_overwritten() ? Slot::kOverwritten : Slot::kNotYetWritten;
  std::array<uint8_t, 5 * kSlotBytes> bytes;
  std::memcpy(bytes.data(), memory_->slots[number % kSlots].bytes, kSlotBytes);
  const auto message = Load<stallscope_message_>(bytes.data());
  for (size_t i = 1; i * kSlotBytes < sizeof message + message.size; ++i)
    std::memcpy(&bytes[i * kSlotBytes], memory_->slots[(number + i) % kSlots].bytes, kSlotBytes);
  std::atomic_thread_fence(std::memory_order_acquire);
  const int32_t tid = OurNumberOf(message.tid);
  if (is_overwritten() || tid == 0) return Slot::kOverwritten;
  const auto ts = static_cast<Time>(std::min<uint64_t>(message.time, now));
  ReportLoss(ts, markers);
  last_read_ = ts;
  AddMessage(message.kind, {.ts = ts, .cpu = message.cpu, .pid = pid_, .tid = tid},
             Slice(bytes, sizeof message, message.size), markers);
  return Slot::kRead;
}

void MarkerRing::Drain(Markers& markers) {
  // In this order, a thread's unfinished message is read before any that it wrote afterwards.
  const uint64_t end = Acquire(memory_->slots_taken);
  const Time now = Now();
  const auto read = [&](uint64_t number) {
    const Slot slot = ReadSlot(number, now, markers);
    if (slot == Slot::kOverwritten) ++lost_;
    if (slot == Slot::kNotYetWritten) awaited_.push_back(number);
  };
  for (const uint64_t number : std::exchange(awaited_, {})) read(number);
  if (end - next_ > kSlots) {
    // Its writers are about to overwrite the oldest that is left, so start well ahead of them.
    lost_ += std::min<uint64_t>(end - next_ - kSlots / 2, UINT32_MAX);
    next_ = end - kSlots / 2;
  }
  for (; next_ != end; ++next_) read(next_);
  Renew(now);
  ReportLoss(now, markers);
}

}  // namespace stallscope::record
