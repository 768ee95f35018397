// The layer's place in the loader's chain (the loader's LoaderLayerInterface.md, interface version 2).
#include <algorithm>

#include "vulkan_layer/device.h"

namespace stallscope::vulkan {
namespace {

struct Instance {
  VkInstance handle = nullptr;
  PFN_vkGetInstanceProcAddr next = nullptr;
};

#define STALLSCOPE_NEXT(instance, name) \
  reinterpret_cast<PFN_vk##name>((instance).next((instance).handle, "vk" #name))

std::mutex instances_mutex;
std::unordered_map<void*, Instance>& Instances() {
  static auto* const instances =
      new std::unordered_map<void*, Instance>;  // Outlives the program's exit handlers.
  return *instances;
}

Instance InstanceOf(const void* handle) {
  const std::lock_guard lock(instances_mutex);
  return Instances()[KeyOf(handle)];
}

// The loader expects each layer to move its link on.
template <typename Info>
Info* FindLoaderInfo(const void* chain, VkStructureType type, VkLayerFunction function) {
  const Info* info = FindInChain<Info>(chain, type);
  while (info != nullptr && info->function != function) info = FindInChain<Info>(info->pNext, type);
  return const_cast<Info*>(info);
}

// `names` must live for as long as `info` is used.
template <typename Info>
void AddExtension(Info& info, const char* extension, std::vector<const char*>& names) {
  names.assign(info.ppEnabledExtensionNames, info.ppEnabledExtensionNames + info.enabledExtensionCount);
  if (std::ranges::find(names, std::string_view(extension)) == names.end()) names.push_back(extension);
  info.ppEnabledExtensionNames = names.data();
  info.enabledExtensionCount = names.size();
}

template <typename Item, typename Call, typename... Arguments>
std::vector<Item> Enumerate(Call call, Arguments... arguments) {
  uint32_t count = 0;
  call(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  call(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

VkResult CreateInstance(const VkInstanceCreateInfo* given, const VkAllocationCallbacks* allocator,
                        VkInstance* handle) {
  auto* link = FindLoaderInfo<VkLayerInstanceCreateInfo>(
      given->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
  if (link == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  Instance instance{nullptr, link->u.pLayerInfo->pfnNextGetInstanceProcAddr};
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  VkInstanceCreateInfo info = *given;
  std::vector<const char*> extensions;
  // Calibrated timestamps need it before Vulkan 1.1.
  if (info.pApplicationInfo == nullptr || info.pApplicationInfo->apiVersion < VK_API_VERSION_1_1)
    AddExtension(info, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME, extensions);
  const VkResult result = STALLSCOPE_NEXT(instance, CreateInstance)(&info, allocator, handle);
  if (result != VK_SUCCESS) return result;
  instance.handle = *handle;
  const std::lock_guard lock(instances_mutex);
  Instances()[KeyOf(*handle)] = instance;
  return result;
}

void DestroyInstance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  const Instance instance = InstanceOf(handle);
  {
    const std::lock_guard lock(instances_mutex);
    Instances().erase(KeyOf(handle));
  }
  STALLSCOPE_NEXT(instance, DestroyInstance)(handle, allocator);
}

bool CanCalibrate(const Instance& instance, VkPhysicalDevice physical) {
  const auto extensions = Enumerate<VkExtensionProperties>(
      STALLSCOPE_NEXT(instance, EnumerateDeviceExtensionProperties), physical, nullptr);
  const auto list_domains = STALLSCOPE_NEXT(instance, GetPhysicalDeviceCalibrateableTimeDomainsEXT);
  if (list_domains == nullptr || std::ranges::none_of(extensions, [](const VkExtensionProperties& extension) {
        return std::string_view(extension.extensionName) == VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
      })) {
    return false;
  }
  const auto domains = Enumerate<VkTimeDomainEXT>(list_domains, physical);
  return std::ranges::count(domains, VK_TIME_DOMAIN_DEVICE_EXT) > 0 &&
         std::ranges::count(domains, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT) > 0;
}

VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* given,
                      const VkAllocationCallbacks* allocator, VkDevice* handle) {
  constexpr VkStructureType kType = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
  auto* link = FindLoaderInfo<VkLayerDeviceCreateInfo>(given->pNext, kType, VK_LAYER_LINK_INFO);
  const auto* callback =
      FindLoaderInfo<VkLayerDeviceCreateInfo>(given->pNext, kType, VK_LOADER_DATA_CALLBACK);
  if (link == nullptr || callback == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const Instance instance = InstanceOf(physical);
  const Instance for_device{instance.handle, link->u.pLayerInfo->pfnNextGetInstanceProcAddr};
  const PFN_vkGetDeviceProcAddr next = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  auto device = std::make_unique<Device>();
  device->has_calibration = CanCalibrate(instance, physical);
  VkDeviceCreateInfo info = *given;
  std::vector<const char*> extensions;
  if (device->has_calibration) AddExtension(info, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, extensions);
  const VkResult result = STALLSCOPE_NEXT(for_device, CreateDevice)(physical, &info, allocator, handle);
  if (result != VK_SUCCESS) return result;

#define STALLSCOPE_LOAD(name) device->next.name = reinterpret_cast<PFN_vk##name>(next(*handle, "vk" #name));
  STALLSCOPE_DEVICE_FUNCTIONS(STALLSCOPE_LOAD)
#define STALLSCOPE_LOAD_LABEL(name) device->next.name = STALLSCOPE_NEXT(instance, name);
  STALLSCOPE_LABEL_FUNCTIONS(STALLSCOPE_LOAD_LABEL)
  device->next.GetDeviceProcAddr = next;
  device->next.SetLoaderData = callback->u.pfnSetDeviceLoaderData;
  device->has_calibration = device->has_calibration && device->next.GetCalibratedTimestampsEXT != nullptr;
  VkPhysicalDeviceProperties properties{};
  STALLSCOPE_NEXT(instance, GetPhysicalDeviceProperties)(physical, &properties);
  constexpr size_t kLongestName = 60;  // A message has room for this, the queue's name and the labels.
  device->handle = *handle;
  device->name = std::string(properties.deviceName).substr(0, kLongestName);
  device->tick_ns = properties.limits.timestampPeriod;
  device->families = Enumerate<VkQueueFamilyProperties>(
      STALLSCOPE_NEXT(instance, GetPhysicalDeviceQueueFamilyProperties), physical);
  Device::Add(std::move(device));
  return result;
}

void DestroyDevice(VkDevice handle, const VkAllocationCallbacks* allocator) {
  const PFN_vkDestroyDevice destroy = Device::Remove(handle)->next.DestroyDevice;
  destroy(handle, allocator);
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name);

// What the next layer does not offer, neither do we.
PFN_vkVoidFunction InFrontOf(PFN_vkVoidFunction next, std::string_view name) {
  static const auto* const hooks = [] {
    auto* all = new std::vector{STALLSCOPE_HOOK(GetDeviceProcAddr), STALLSCOPE_HOOK(DestroyDevice)};
    for (const std::vector<Hook>& more : {SubmissionHooks(), WaitHooks(), LabelHooks()})
      all->insert(all->end(), more.begin(), more.end());
    return all;
  }();
  const auto hook = std::ranges::find(*hooks, name, &Hook::name);
  return next == nullptr || hook == hooks->end() ? next : hook->function;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name) {
  return InFrontOf(Device::Of(handle).next.GetDeviceProcAddr(handle, name), name);
}

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance handle, const char* name) {
  for (const Hook& hook : {STALLSCOPE_HOOK(GetInstanceProcAddr), STALLSCOPE_HOOK(CreateInstance),
                           STALLSCOPE_HOOK(DestroyInstance), STALLSCOPE_HOOK(CreateDevice)}) {
    if (hook.name == name) return hook.function;
  }
  const Instance instance = handle == nullptr ? Instance{} : InstanceOf(handle);
  return instance.next == nullptr ? nullptr : InFrontOf(instance.next(handle, name), name);
}

}  // namespace
}  // namespace stallscope::vulkan

// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* interface) {
  if (interface->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = stallscope::vulkan::GetInstanceProcAddr;
  interface->pfnGetDeviceProcAddr = stallscope::vulkan::GetDeviceProcAddr;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
