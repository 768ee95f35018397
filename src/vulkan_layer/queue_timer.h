// Times one queue's batches with a command buffer before and after each. Nothing here waits for the GPU, nor
// makes the GPU wait: a fence of our own says when the timestamps can be read.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "vulkan_layer/dispatch.h"
#include "vulkan_layer/report.h"

namespace stallscope::vulkan {

class QueueTimer {
 public:
  struct Bracket {
    VkCommandBuffer before = nullptr;
    VkCommandBuffer after = nullptr;
    VkFence fence{};
    uint32_t first_query = 0;
    JobId job = 0;
  };

  QueueTimer(VkDevice device, const DeviceFunctions& next, uint32_t family, uint32_t valid_bits,
             double tick_ns);
  QueueTimer(const QueueTimer&) = delete;
  ~QueueTimer();

  // From the thread that submits. Nothing if too many are in flight.
  std::optional<Bracket> Take();
  void GiveBack(const std::vector<Bracket>& brackets);
  // The last one's fence has been submitted after all of them.
  void Await(std::vector<Bracket> brackets);

  // From one thread at a time. Reports the jobs that have ended, waiting up to `patience_ns` for each.
  void Collect(uint64_t patience_ns);

 private:
  struct Calibration {
    uint64_t ticks = 0;
    uint64_t nanoseconds = 0;
    uint64_t deviation = UINT64_MAX;
  };

  std::optional<Bracket> MakeBracket();
  Calibration Calibrate() const;
  uint64_t ToNanoseconds(uint64_t ticks, const Calibration& calibration) const;

  VkDevice device_;
  const DeviceFunctions& next_;
  uint32_t valid_bits_;
  double tick_ns_;
  VkCommandPool commands_{};
  VkQueryPool queries_{};
  std::vector<VkFence> fences_;  // One for each bracket made.
  std::mutex mutex_;             // Over the next two.
  std::vector<Bracket> free_;
  std::deque<std::vector<Bracket>> in_flight_;
};

}  // namespace stallscope::vulkan
