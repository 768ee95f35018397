// Submissions and presents. Each batch that has command buffers is one job.
#include <atomic>
#include <span>

#include "vulkan_layer/device.h"

namespace stallscope::vulkan {
namespace {

using Bracket = QueueTimer::Bracket;
using Semaphores = std::vector<std::pair<VkSemaphore, uint64_t>>;

std::atomic<JobId> last_job = 0;

// What the two generations of VkSubmitInfo have in common.
struct Batch {
  Semaphores waits;
  Semaphores signals;
  std::vector<VkCommandBuffer> commands;
  bool takes_more_commands = true;
};

Batch Describe(const VkSubmitInfo& info) {
  const auto* chained = FindInChain<VkTimelineSemaphoreSubmitInfo>(
      info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  const VkTimelineSemaphoreSubmitInfo values =
      chained == nullptr ? VkTimelineSemaphoreSubmitInfo{} : *chained;
  const auto pair_up = [](std::span<const VkSemaphore> semaphores, const uint64_t* numbers, uint32_t count) {
    Semaphores pairs;
    for (VkSemaphore semaphore : semaphores)
      pairs.emplace_back(semaphore, numbers != nullptr && pairs.size() < count ? numbers[pairs.size()] : 0);
    return pairs;
  };
  const auto* protection =
      FindInChain<VkProtectedSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
  return {pair_up({info.pWaitSemaphores, info.waitSemaphoreCount}, values.pWaitSemaphoreValues,
                  values.waitSemaphoreValueCount),
          pair_up({info.pSignalSemaphores, info.signalSemaphoreCount}, values.pSignalSemaphoreValues,
                  values.signalSemaphoreValueCount),
          {info.pCommandBuffers, info.pCommandBuffers + info.commandBufferCount},
          (protection == nullptr || protection->protectedSubmit == VK_FALSE) &&
              FindInChain<VkDeviceGroupSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO) ==
                  nullptr};
}

Batch Describe(const VkSubmitInfo2& info) {
  Batch batch{.takes_more_commands = (info.flags & VK_SUBMIT_PROTECTED_BIT) == 0};
  for (const auto& wait : std::span(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount))
    batch.waits.emplace_back(wait.semaphore, wait.value);
  for (const auto& signal : std::span(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount))
    batch.signals.emplace_back(signal.semaphore, signal.value);
  for (const auto& command : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount))
    batch.commands.push_back(command.commandBuffer);
  return batch;
}

// Holds the longer lists of command buffers until the submission returns.
class Enclosures {
 public:
  void Enclose(VkSubmitInfo& info, const Bracket& bracket) {
    Enclose(plain_.emplace_back(), info.pCommandBuffers, info.commandBufferCount, bracket.before,
            bracket.after);
  }
  void Enclose(VkSubmitInfo2& info, const Bracket& bracket) {
    constexpr VkStructureType kType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
    Enclose(described_.emplace_back(), info.pCommandBufferInfos, info.commandBufferInfoCount,
            {kType, nullptr, bracket.before}, {kType, nullptr, bracket.after});
  }

 private:
  template <typename Item>
  static void Enclose(std::vector<Item>& list, const Item*& items, uint32_t& count, Item before, Item after) {
    list.push_back(before);
    list.insert(list.end(), items, items + count);
    list.push_back(after);
    items = list.data();
    count += 2;
  }

  std::vector<std::vector<VkCommandBuffer>> plain_;
  std::vector<std::vector<VkCommandBufferSubmitInfo>> described_;
};

JobId ReportJob(Device& device, const Queue& queue, const Batch& batch) {
  std::string labels;
  for (const std::string& label : queue.labels) AppendLabel(labels, label);
  for (VkCommandBuffer commands : batch.commands) {
    if (const auto found = device.labels.find(commands); found != device.labels.end())
      AppendLabel(labels, found->second);
  }
  const JobId job = ++last_job;
  Report(stallscope_kind_gpu_submit_, {job}, device.name + '\0' + queue.name + '\0' + labels);
  return job;
}

// Follows semaphores whether or not anything records, so that a recorder which starts later finds none stale.
JobId NoteBatch(Device& device, Queue& queue, const Batch& batch) {
  const JobId job =
      !batch.commands.empty() && stallscope_is_recording() != 0 ? ReportJob(device, queue, batch) : 0;
  JobId last = batch.commands.empty() ? queue.last_job : job;
  for (const auto& [semaphore, value] : batch.waits) {
    const JobId awaited = device.SignallerOf(semaphore, value);
    if (job != 0 && awaited != 0) Report(stallscope_kind_gpu_dependency_, {job, awaited});
    if (batch.commands.empty()) last = 0;  // It ends when some other work does.
  }
  queue.last_job = last;
  for (const auto& [semaphore, value] : batch.signals) device.Signal(semaphore, value, last);
  return job;
}

template <typename Info, auto kNext>
VkResult Submit(VkQueue handle, uint32_t count, const Info* given, VkFence fence) {
  STALLSCOPE_ZONE("vkQueueSubmit");
  Device& device = Device::Of(handle);
  std::vector<Info> infos(given, given + count);
  Enclosures enclosures;
  std::vector<Bracket> brackets;
  QueueTimer* timer = nullptr;
  {
    const std::lock_guard lock(device.mutex);
    Queue& queue = device.queues[handle];
    for (Info& info : infos) {
      const Batch batch = Describe(info);
      const JobId job = NoteBatch(device, queue, batch);
      if (job == 0 || !batch.takes_more_commands || queue.name.empty()) continue;
      timer = device.TimerOf(queue);
      if (std::optional<Bracket> bracket = timer == nullptr ? std::nullopt : timer->Take()) {
        bracket->job = job;
        enclosures.Enclose(info, brackets.emplace_back(*bracket));
      }
    }
    if (fence != VK_NULL_HANDLE) device.fences[fence] = queue.last_job;
  }
  const auto submit = device.next.*kNext;
  if (brackets.empty()) return submit(handle, count, given, fence);
  const VkResult result =
      submit(handle, count, infos.data(), fence == VK_NULL_HANDLE ? brackets.back().fence : fence);
  if (result != VK_SUCCESS) {
    timer->GiveBack(brackets);
  } else if (fence == VK_NULL_HANDLE || submit(handle, 0, nullptr, brackets.back().fence) == VK_SUCCESS) {
    timer->Await(std::move(brackets));
  }
  return result;
}

VkResult QueuePresentKHR(VkQueue handle, const VkPresentInfoKHR* info) {
  STALLSCOPE_ZONE("vkQueuePresentKHR");
  Device& device = Device::Of(handle);
  const uint64_t since = stallscope_now_();
  JobId job = 0;
  {
    const std::lock_guard lock(device.mutex);
    if (info->waitSemaphoreCount == 0) job = device.queues[handle].last_job;
    for (VkSemaphore semaphore : std::span(info->pWaitSemaphores, info->waitSemaphoreCount))
      job = std::max(job, device.SignallerOf(semaphore, 0));
  }
  const VkResult result = device.next.QueuePresentKHR(handle, info);
  for (uint32_t i = 0; i < info->swapchainCount && result >= VK_SUCCESS; ++i)
    Report(stallscope_kind_present_,
           {job, since, reinterpret_cast<uint64_t>(info->pSwapchains[i]), info->pImageIndices[i]});
  return result;
}

void NoteQueue(Device& device, VkQueue handle, uint32_t family, uint32_t index) {
  if (handle == nullptr) return;
  const VkQueueFlags flags = device.families[family].queueFlags;
  const char* kind = (flags & VK_QUEUE_GRAPHICS_BIT) != 0
                         ? "graphics"
                         : ((flags & VK_QUEUE_COMPUTE_BIT) != 0 ? "compute" : "transfer");
  const std::lock_guard lock(device.mutex);
  device.queues[handle].family = family;
  device.queues[handle].name =
      std::string("Vulkan ") + kind + " " + std::to_string(family) + "." + std::to_string(index);
}

void GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue* queue) {
  Device& device = Device::Of(handle);
  device.next.GetDeviceQueue(handle, family, index, queue);
  NoteQueue(device, *queue, family, index);
}

void GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  Device& device = Device::Of(handle);
  device.next.GetDeviceQueue2(handle, info, queue);
  NoteQueue(device, *queue, info->queueFamilyIndex, info->queueIndex);
}

}  // namespace

std::vector<Hook> SubmissionHooks() {
  return {STALLSCOPE_HOOK_AS(QueueSubmit, Submit<VkSubmitInfo, &DeviceFunctions::QueueSubmit>),
          STALLSCOPE_HOOK_AS(QueueSubmit2, Submit<VkSubmitInfo2, &DeviceFunctions::QueueSubmit2>),
          STALLSCOPE_HOOK_AS(QueueSubmit2KHR, Submit<VkSubmitInfo2, &DeviceFunctions::QueueSubmit2KHR>),
          STALLSCOPE_HOOK(QueuePresentKHR),
          STALLSCOPE_HOOK(GetDeviceQueue),
          STALLSCOPE_HOOK(GetDeviceQueue2)};
}

}  // namespace stallscope::vulkan
