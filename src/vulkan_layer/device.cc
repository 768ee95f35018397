#include "vulkan_layer/device.h"

#include <csignal>
#include <shared_mutex>
#include <system_error>

namespace stallscope::vulkan {
namespace {

struct Devices {
  std::shared_mutex mutex;
  std::unordered_map<void*, std::unique_ptr<Device>> by_key;
  pid_t process = getpid();
};

// Never destroyed: a program may still call Vulkan as it exits.
Devices& AllDevices() {
  static auto* const devices = new Devices;
  return *devices;
}

// A program that exits with a device alive must not find our thread inside a driver that is shutting down.
void StopAtExit() {
  if (AllDevices().process != getpid()) return;  // A forked child has no such thread.
  const std::shared_lock lock(AllDevices().mutex);
  for (const auto& [key, device] : AllDevices().by_key) device->StopCollecting(0);
}

}  // namespace

Device& Device::Of(const void* handle) {
  const std::shared_lock lock(AllDevices().mutex);
  return *AllDevices().by_key.at(KeyOf(handle));
}

void Device::Add(std::unique_ptr<Device> device) {
  std::atexit(StopAtExit);  // Each time, so that it runs before this driver's own.
  const std::lock_guard lock(AllDevices().mutex);
  void* const key = KeyOf(device->handle);
  AllDevices().by_key[key] = std::move(device);
}

std::unique_ptr<Device> Device::Remove(VkDevice handle) {
  const std::lock_guard lock(AllDevices().mutex);
  return std::move(AllDevices().by_key.extract(KeyOf(handle)).mapped());
}

Device::~Device() {
  // The program has waited for its work, but not for our fence behind it.
  StopCollecting(1'000'000'000);
}

QueueTimer* Device::TimerOf(Queue& queue) {
  if (queue.timer || is_stopped_) return queue.timer.get();
  const VkQueueFamilyProperties& family = families[queue.family];
  // Only these two kinds can reset a query.
  if (has_calibration && family.timestampValidBits > 0 &&
      (family.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0) {
    queue.timer =
        std::make_unique<QueueTimer>(handle, next, queue.family, family.timestampValidBits, tick_ns);
    if (!collector_.joinable()) StartCollecting();
  } else if (stallscope_now_() > next_complaint_) {
    next_complaint_ = stallscope_now_() + 1'000'000'000;  // Again and again, for recorders that start later.
    Report(
        stallscope_kind_gpu_untimed_, {},
        has_calibration
            ? "the queue \"" + queue.name + "\" cannot be timed"
            : name +
                  " cannot calibrate its timestamps against CLOCK_MONOTONIC (VK_EXT_calibrated_timestamps)");
  }
  return queue.timer.get();
}

void Device::Collect(uint64_t patience_ns) {
  std::vector<QueueTimer*> timers;
  {
    const std::lock_guard lock(mutex);
    for (const auto& [key, queue] : queues) {
      if (queue.timer) timers.push_back(queue.timer.get());
    }
  }
  for (QueueTimer* timer : timers) timer->Collect(patience_ns);
}

// It polls, since waking it would add a system call to each submission.
void Device::StartCollecting() {
  sigset_t all;
  sigset_t programs_own;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &programs_own);
  const auto collect = [this] {
    pthread_setname_np(pthread_self(), "stallscope-vk");
    for (std::unique_lock lock(mutex);
         !stop_.wait_for(lock, std::chrono::milliseconds(20), [this] { return is_stopped_; }); lock.lock()) {
      lock.unlock();
      Collect(0);
    }
  };
  try {
    collector_ = std::thread(collect);
  } catch (const std::system_error&) {
    is_stopped_ = true;  // The program is at its limit of threads. It runs on, with its jobs untimed.
  }
  pthread_sigmask(SIG_SETMASK, &programs_own, nullptr);
}

void Device::StopCollecting(uint64_t patience_ns) {
  {
    const std::lock_guard lock(mutex);
    is_stopped_ = true;
  }
  stop_.notify_all();
  if (collector_.joinable()) collector_.join();
  Collect(patience_ns);
}

void Device::Signal(VkSemaphore semaphore, uint64_t value, JobId job) {
  constexpr size_t kValuesKept = 256;
  const auto timeline = timelines.find(semaphore);
  if (timeline == timelines.end()) {
    binary_semaphores[semaphore] = job;
    return;
  }
  timeline->second[value] = job;
  if (timeline->second.size() > kValuesKept) timeline->second.erase(timeline->second.begin());
}

// Only for that very value: a lower one may have been signalled by the host, or by another process.
JobId Device::SignallerOf(VkSemaphore semaphore, uint64_t value) {
  if (const auto timeline = timelines.find(semaphore); timeline != timelines.end()) {
    const auto signal = timeline->second.find(value);
    return signal == timeline->second.end() ? 0 : signal->second;
  }
  const auto signal = binary_semaphores.extract(semaphore);  // A wait uses its signal up.
  return signal ? signal.mapped() : 0;
}

void AppendLabel(std::string& labels, std::string_view label) {
  constexpr size_t kLongest = 160;
  if (label.empty() || labels.size() >= kLongest) return;
  if (!labels.empty()) labels += ", ";
  labels += label.substr(0, kLongest);
}

}  // namespace stallscope::vulkan
