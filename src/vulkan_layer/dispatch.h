// The next layer's functions, and ours that stand in front of them.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan.h>

#include <string_view>
#include <vector>

namespace stallscope::vulkan {

// clang-format off
#define STALLSCOPE_INSTANCE_FUNCTIONS(X)                                                                          \
  X(DestroyInstance) X(EnumerateDeviceExtensionProperties) X(GetPhysicalDeviceCalibrateableTimeDomainsEXT)        \
  X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceQueueFamilyProperties)
#define STALLSCOPE_DEVICE_FUNCTIONS(X)                                                                            \
  X(AcquireNextImage2KHR) X(AcquireNextImageKHR) X(AllocateCommandBuffers) X(BeginCommandBuffer)                  \
  X(CmdExecuteCommands) X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CreateCommandPool) X(CreateFence)             \
  X(CreateQueryPool) X(CreateSemaphore) X(DestroyCommandPool) X(DestroyDevice) X(DestroyFence)                    \
  X(DestroyQueryPool) X(DestroySemaphore) X(DeviceWaitIdle) X(EndCommandBuffer) X(FreeCommandBuffers)             \
  X(GetCalibratedTimestampsEXT) X(GetDeviceProcAddr) X(GetDeviceQueue) X(GetDeviceQueue2) X(GetFenceStatus)       \
  X(GetQueryPoolResults) X(QueuePresentKHR) X(QueueSubmit) X(QueueSubmit2) X(QueueSubmit2KHR) X(QueueWaitIdle)    \
  X(ResetFences) X(WaitForFences) X(WaitForPresentKHR) X(WaitSemaphores) X(WaitSemaphoresKHR)
// These belong to an extension of the instance, so the loader looks them up there.
#define STALLSCOPE_LABEL_FUNCTIONS(X)                                                                             \
  X(CmdBeginDebugUtilsLabelEXT) X(CmdInsertDebugUtilsLabelEXT) X(QueueBeginDebugUtilsLabelEXT)                    \
  X(QueueEndDebugUtilsLabelEXT) X(QueueInsertDebugUtilsLabelEXT)
// clang-format on

#define STALLSCOPE_DECLARE(name) PFN_vk##name name = nullptr;
struct InstanceFunctions {
  STALLSCOPE_INSTANCE_FUNCTIONS(STALLSCOPE_DECLARE)
  STALLSCOPE_LABEL_FUNCTIONS(STALLSCOPE_DECLARE)
  PFN_vkGetInstanceProcAddr GetInstanceProcAddr = nullptr;
};

struct DeviceFunctions {
  STALLSCOPE_DEVICE_FUNCTIONS(STALLSCOPE_DECLARE)
  STALLSCOPE_LABEL_FUNCTIONS(STALLSCOPE_DECLARE)
};
#undef STALLSCOPE_DECLARE

struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};
// The inner cast checks the function's type.
#define STALLSCOPE_HOOK_AS(name, ...) \
  Hook { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_vk##name>(__VA_ARGS__)) }
#define STALLSCOPE_HOOK(name) STALLSCOPE_HOOK_AS(name, name)

std::vector<Hook> SubmissionHooks();
std::vector<Hook> WaitHooks();
std::vector<Hook> LabelHooks();

template <typename Structure>
const Structure* FindInChain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Structure*>(link);
}

// The loader puts one table's address first in an instance and its physical devices, and another's in a
// device, its queues and its command buffers.
inline void* KeyOf(const void* handle) { return *static_cast<void* const*>(handle); }
// For an object of our own. The loader's callback for this searches all devices without a lock, and so can
// crash a program that destroys one on another thread.
inline void CopyKey(const void* parent, void* handle) { *static_cast<void**>(handle) = KeyOf(parent); }

}  // namespace stallscope::vulkan
