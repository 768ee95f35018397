// What the layer knows of one VkDevice: its queues, and which job each fence and semaphore stands for.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <thread>
#include <unordered_map>

#include "vulkan_layer/queue_timer.h"

namespace stallscope::vulkan {

struct Queue {
  uint32_t family = 0;
  std::string name;
  std::unique_ptr<QueueTimer> timer;  // Made at the first submission that is recorded.
  JobId last_job = 0;
  std::vector<std::string> labels;
};

class Device {
 public:
  // Of a device, queue or command buffer.
  static Device& Of(const void* handle);
  static void Add(std::unique_ptr<Device> device);
  static std::unique_ptr<Device> Remove(VkDevice handle);

  Device() = default;
  Device(const Device&) = delete;
  ~Device();

  // These need the mutex.
  QueueTimer* TimerOf(Queue& queue);  // Null if it cannot be timed.
  void Signal(VkSemaphore semaphore, uint64_t value, JobId job);
  JobId SignallerOf(VkSemaphore semaphore, uint64_t value);

  // Reports what has ended, and from then on no more.
  void StopCollecting(uint64_t patience_ns);

  VkDevice handle = nullptr;
  DeviceFunctions next;
  std::string name;
  double tick_ns = 1;
  bool has_calibration = false;
  bool hides_calibration = false;  // The program did not ask for that extension.
  std::vector<VkQueueFamilyProperties> families;

  std::mutex mutex;  // Over the rest. Never held while the driver submits or waits.
  std::unordered_map<VkQueue, Queue> queues;
  std::unordered_map<VkFence, JobId> fences;
  std::unordered_map<VkSemaphore, std::map<uint64_t, JobId>> timelines;
  std::unordered_map<VkSemaphore, JobId> binary_semaphores;
  std::unordered_map<VkCommandBuffer, std::string> labels;

 private:
  void Collect(uint64_t patience_ns);
  void StartCollecting();

  std::thread collector_;
  std::condition_variable stop_;
  bool is_stopped_ = false;
  uint64_t next_complaint_ = 0;
};

// Joins with commas, up to what a message can hold.
void AppendLabel(std::string& labels, std::string_view label);

}  // namespace stallscope::vulkan
