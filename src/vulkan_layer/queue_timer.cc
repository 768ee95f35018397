#include "vulkan_layer/queue_timer.h"

#include <cmath>

namespace stallscope::vulkan {
namespace {

constexpr uint32_t kMostBrackets = 2048;

}  // namespace

QueueTimer::QueueTimer(VkDevice device, const DeviceFunctions& next, uint32_t family, uint32_t valid_bits,
                       double tick_ns)
    : device_(device), next_(next), valid_bits_(valid_bits), tick_ns_(tick_ns) {
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = family};
  if (next_.CreateCommandPool(device_, &pool, nullptr, &commands_) != VK_SUCCESS) commands_ = {};
  const VkQueryPoolCreateInfo queries{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = 2 * kMostBrackets};
  if (next_.CreateQueryPool(device_, &queries, nullptr, &queries_) != VK_SUCCESS) queries_ = {};
}

QueueTimer::~QueueTimer() {
  for (VkFence fence : fences_) next_.DestroyFence(device_, fence, nullptr);
  next_.DestroyCommandPool(device_, commands_, nullptr);
  next_.DestroyQueryPool(device_, queries_, nullptr);
}

std::optional<QueueTimer::Bracket> QueueTimer::MakeBracket() {
  if (commands_ == VK_NULL_HANDLE || queries_ == VK_NULL_HANDLE || fences_.size() == kMostBrackets)
    return std::nullopt;
  const VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandPool = commands_,
                                               .commandBufferCount = 2};
  VkCommandBuffer buffers[2];
  if (next_.AllocateCommandBuffers(device_, &allocation, buffers) != VK_SUCCESS) return std::nullopt;
  Bracket bracket{buffers[0], buffers[1], {}, 2 * static_cast<uint32_t>(fences_.size())};
  for (VkCommandBuffer buffer : buffers) {
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CopyKey(device_, buffer);
    if (next_.BeginCommandBuffer(buffer, &begin) != VK_SUCCESS) return std::nullopt;
  }
  next_.CmdResetQueryPool(bracket.before, queries_, bracket.first_query, 2);
  // At the top of the pipe it would wait neither for earlier work nor for a semaphore that holds up a later
  // stage, as a swap chain's does, and those waits would count as the batch's own time. No later command
  // waits for a timestamp.
  next_.CmdWriteTimestamp(bracket.before, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_,
                          bracket.first_query);
  next_.CmdWriteTimestamp(bracket.after, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_,
                          bracket.first_query + 1);
  const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  if (next_.EndCommandBuffer(bracket.before) != VK_SUCCESS ||
      next_.EndCommandBuffer(bracket.after) != VK_SUCCESS ||
      next_.CreateFence(device_, &fence, nullptr, &bracket.fence) != VK_SUCCESS) {
    return std::nullopt;
  }
  fences_.push_back(bracket.fence);
  return bracket;
}

std::optional<QueueTimer::Bracket> QueueTimer::Take() {
  std::unique_lock lock(mutex_);
  if (free_.empty()) {
    lock.unlock();
    return MakeBracket();
  }
  const Bracket bracket = free_.back();
  free_.pop_back();
  return bracket;
}

void QueueTimer::GiveBack(const std::vector<Bracket>& brackets) {
  const std::lock_guard lock(mutex_);
  free_.insert(free_.end(), brackets.begin(), brackets.end());
}

void QueueTimer::Await(std::vector<Bracket> brackets) {
  const std::lock_guard lock(mutex_);
  in_flight_.push_back(std::move(brackets));
}

QueueTimer::Calibration QueueTimer::Calibrate() const {
  constexpr uint64_t kGoodEnough = 20'000;
  const VkCalibratedTimestampInfoEXT domains[] = {
      {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, nullptr, VK_TIME_DOMAIN_DEVICE_EXT},
      {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, nullptr, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}};
  Calibration best;
  for (int tries = 0; tries < 3 && best.deviation > kGoodEnough; ++tries) {
    uint64_t stamps[2];
    uint64_t deviation = 0;
    if (next_.GetCalibratedTimestampsEXT(device_, 2, domains, stamps, &deviation) == VK_SUCCESS &&
        deviation < best.deviation)
      best = {stamps[0], stamps[1], deviation};
  }
  return best;
}

// The counter may have fewer than 64 bits, and wrap.
uint64_t QueueTimer::ToNanoseconds(uint64_t ticks, const Calibration& calibration) const {
  const uint32_t unused = 64 - valid_bits_;
  const int64_t since = static_cast<int64_t>((ticks - calibration.ticks) << unused) >> unused;
  return calibration.nanoseconds + std::llround(static_cast<double>(since) * tick_ns_);
}

void QueueTimer::Collect(uint64_t patience_ns) {
  // Afresh each time, so that the two clocks have no time to drift apart.
  std::optional<Calibration> calibration;
  for (std::unique_lock lock(mutex_); !in_flight_.empty(); lock.lock()) {
    const std::vector<Bracket> brackets = in_flight_.front();
    lock.unlock();
    VkFence fence = brackets.back().fence;
    if ((patience_ns == 0 ? next_.GetFenceStatus(device_, fence)
                          : next_.WaitForFences(device_, 1, &fence, VK_TRUE, patience_ns)) != VK_SUCCESS)
      return;
    if (!calibration) calibration = Calibrate();
    for (const Bracket& bracket : brackets) {
      uint64_t ticks[2];
      if (calibration->deviation != UINT64_MAX &&
          next_.GetQueryPoolResults(device_, queries_, bracket.first_query, 2, sizeof ticks, ticks,
                                    sizeof ticks[0], VK_QUERY_RESULT_64_BIT) == VK_SUCCESS) {
        Report(stallscope_kind_gpu_job_, {bracket.job, ToNanoseconds(ticks[0], *calibration),
                                          ToNanoseconds(ticks[1], *calibration), calibration->deviation});
      }
    }
    if (next_.ResetFences(device_, 1, &fence) == VK_SUCCESS) GiveBack(brackets);
    const std::lock_guard popping(mutex_);
    in_flight_.pop_front();
  }
}

}  // namespace stallscope::vulkan
