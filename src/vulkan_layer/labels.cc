// VK_EXT_debug_utils labels. They name the job that they were submitted in; they are not timed one by one.
#include <span>

#include "vulkan_layer/device.h"

namespace stallscope::vulkan {
namespace {

// A label must have a name, but programs get away without one on drivers that ignore labels.
const char* NameOf(const VkDebugUtilsLabelEXT* label) {
  return label->pLabelName == nullptr ? "" : label->pLabelName;
}

VkResult BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  Device& device = Device::Of(commands);
  {
    const std::lock_guard lock(device.mutex);
    device.labels.erase(commands);
  }
  return device.next.BeginCommandBuffer(commands, info);
}

void FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  Device& device = Device::Of(handle);
  {
    const std::lock_guard lock(device.mutex);
    for (VkCommandBuffer commands : std::span(buffers, count)) device.labels.erase(commands);
  }
  device.next.FreeCommandBuffers(handle, pool, count, buffers);
}

template <auto kNext>
void LabelCommands(VkCommandBuffer commands, const VkDebugUtilsLabelEXT* label) {
  Device& device = Device::Of(commands);
  {
    const std::lock_guard lock(device.mutex);
    AppendLabel(device.labels[commands], NameOf(label));
  }
  (device.next.*kNext)(commands, label);
}

void CmdExecuteCommands(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer* secondaries) {
  Device& device = Device::Of(commands);
  {
    const std::lock_guard lock(device.mutex);
    for (VkCommandBuffer secondary : std::span(secondaries, count)) {
      if (device.labels.contains(secondary))
        AppendLabel(device.labels[commands], device.labels.at(secondary));
    }
  }
  device.next.CmdExecuteCommands(commands, count, secondaries);
}

void QueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT* label) {
  Device& device = Device::Of(queue);
  {
    const std::lock_guard lock(device.mutex);
    device.queues[queue].labels.emplace_back(NameOf(label));
  }
  device.next.QueueBeginDebugUtilsLabelEXT(queue, label);
}

void QueueEndDebugUtilsLabelEXT(VkQueue queue) {
  Device& device = Device::Of(queue);
  {
    const std::lock_guard lock(device.mutex);
    if (std::vector<std::string>& labels = device.queues[queue].labels; !labels.empty()) labels.pop_back();
  }
  device.next.QueueEndDebugUtilsLabelEXT(queue);
}

void QueueInsertDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT* label) {
  stallscope_mark(NameOf(label));
  Device::Of(queue).next.QueueInsertDebugUtilsLabelEXT(queue, label);
}

}  // namespace

std::vector<Hook> LabelHooks() {
  return {STALLSCOPE_HOOK(BeginCommandBuffer),
          STALLSCOPE_HOOK(FreeCommandBuffers),
          STALLSCOPE_HOOK_AS(CmdBeginDebugUtilsLabelEXT,
                             LabelCommands<&DeviceFunctions::CmdBeginDebugUtilsLabelEXT>),
          STALLSCOPE_HOOK_AS(CmdInsertDebugUtilsLabelEXT,
                             LabelCommands<&DeviceFunctions::CmdInsertDebugUtilsLabelEXT>),
          STALLSCOPE_HOOK(CmdExecuteCommands),
          STALLSCOPE_HOOK(QueueBeginDebugUtilsLabelEXT),
          STALLSCOPE_HOOK(QueueEndDebugUtilsLabelEXT),
          STALLSCOPE_HOOK(QueueInsertDebugUtilsLabelEXT)};
}

}  // namespace stallscope::vulkan
