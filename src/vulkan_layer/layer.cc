// The layer's place in the loader's chain (the loader's LoaderLayerInterface.md, interface version 2).
#include <algorithm>

#include "vulkan_layer/device.h"

namespace stallscope::vulkan {
namespace {

struct Instance {
  VkInstance handle = nullptr;
  InstanceFunctions next;
};

std::mutex instances_mutex;
std::unordered_map<void*, Instance>& Instances() {
  static auto* const instances =
      new std::unordered_map<void*, Instance>;  // Outlives the program's exit handlers.
  return *instances;
}

// Of an instance or a physical device. Empty if there is none.
Instance InstanceOf(const void* handle) {
  if (handle == nullptr) return {};
  const std::lock_guard lock(instances_mutex);
  const auto found = Instances().find(KeyOf(handle));
  return found == Instances().end() ? Instance{} : found->second;
}

// The loader expects each layer to move its link on.
template <typename Info>
Info* FindLoaderLink(const void* chain, VkStructureType type) {
  const Info* info = FindInChain<Info>(chain, type);
  while (info != nullptr && info->function != VK_LAYER_LINK_INFO) info = FindInChain<Info>(info->pNext, type);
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
  auto* link =
      FindLoaderLink<VkLayerInstanceCreateInfo>(given->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  if (link == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const PFN_vkGetInstanceProcAddr find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  if (create == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  VkInstanceCreateInfo info = *given;
  std::vector<const char*> extensions;
  // Calibrated timestamps need it before Vulkan 1.1.
  if (info.pApplicationInfo == nullptr || info.pApplicationInfo->apiVersion < VK_API_VERSION_1_1)
    AddExtension(info, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME, extensions);
  const VkResult result = create(&info, allocator, handle);
  if (result != VK_SUCCESS) return result;

  // Now or never: after this call, some loaders answer the last layer with the first one's functions.
  Instance instance{*handle};
#define STALLSCOPE_LOAD(name) instance.next.name = reinterpret_cast<PFN_vk##name>(find(*handle, "vk" #name));
  STALLSCOPE_INSTANCE_FUNCTIONS(STALLSCOPE_LOAD)
  STALLSCOPE_LABEL_FUNCTIONS(STALLSCOPE_LOAD)
#undef STALLSCOPE_LOAD
  instance.next.GetInstanceProcAddr = find;
  const std::lock_guard lock(instances_mutex);
  Instances()[KeyOf(*handle)] = instance;
  return result;
}

void DestroyInstance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  const Instance instance = InstanceOf(handle);
  if (instance.handle == nullptr) return;
  {
    const std::lock_guard lock(instances_mutex);
    Instances().erase(KeyOf(handle));
  }
  instance.next.DestroyInstance(handle, allocator);
}

bool CanCalibrate(const Instance& instance, VkPhysicalDevice physical) {
  const auto extensions =
      Enumerate<VkExtensionProperties>(instance.next.EnumerateDeviceExtensionProperties, physical, nullptr);
  const auto list_domains = instance.next.GetPhysicalDeviceCalibrateableTimeDomainsEXT;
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
  auto* link =
      FindLoaderLink<VkLayerDeviceCreateInfo>(given->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const Instance instance = InstanceOf(physical);
  if (link == nullptr || instance.handle == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  // The device has a chain of its own, whose end knows this one function at any time.
  const auto create = reinterpret_cast<PFN_vkCreateDevice>(
      link->u.pLayerInfo->pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
  if (create == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const PFN_vkGetDeviceProcAddr find = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  auto device = std::make_unique<Device>();
  device->has_calibration = CanCalibrate(instance, physical);
  VkDeviceCreateInfo info = *given;
  std::vector<const char*> extensions;
  if (device->has_calibration) AddExtension(info, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, extensions);
  device->hides_calibration = info.enabledExtensionCount != given->enabledExtensionCount;
  const VkResult result = create(physical, &info, allocator, handle);
  if (result != VK_SUCCESS) return result;

#define STALLSCOPE_LOAD(name) device->next.name = reinterpret_cast<PFN_vk##name>(find(*handle, "vk" #name));
  STALLSCOPE_DEVICE_FUNCTIONS(STALLSCOPE_LOAD)
  STALLSCOPE_LABEL_FUNCTIONS(STALLSCOPE_LOAD)
#undef STALLSCOPE_LOAD
#define STALLSCOPE_INHERIT(name) \
  if (instance.next.name != nullptr) device->next.name = instance.next.name;
  STALLSCOPE_LABEL_FUNCTIONS(STALLSCOPE_INHERIT)
#undef STALLSCOPE_INHERIT
  device->next.GetDeviceProcAddr = find;
  device->has_calibration = device->has_calibration && device->next.GetCalibratedTimestampsEXT != nullptr;
  VkPhysicalDeviceProperties properties{};
  instance.next.GetPhysicalDeviceProperties(physical, &properties);
  constexpr size_t kLongestName = 60;  // A message has room for this, the queue's name and the labels.
  device->handle = *handle;
  device->name = std::string(properties.deviceName).substr(0, kLongestName);
  device->tick_ns = properties.limits.timestampPeriod;
  device->families =
      Enumerate<VkQueueFamilyProperties>(instance.next.GetPhysicalDeviceQueueFamilyProperties, physical);
  Device::Add(std::move(device));
  return result;
}

void DestroyDevice(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == nullptr) return;
  // Our thread and objects go first, at the end of this statement.
  const PFN_vkDestroyDevice destroy = Device::Remove(handle)->next.DestroyDevice;
  destroy(handle, allocator);
}

// What the next layer does not offer, neither do we.
PFN_vkVoidFunction InFrontOf(PFN_vkVoidFunction next, std::string_view name) {
  static const auto* const hooks = [] {
    auto* all = new std::vector{STALLSCOPE_HOOK(DestroyDevice)};
    for (const std::vector<Hook>& more : {SubmissionHooks(), WaitHooks(), LabelHooks()})
      all->insert(all->end(), more.begin(), more.end());
    return all;
  }();
  const auto hook = std::ranges::find(*hooks, name, &Hook::name);
  return next == nullptr || hook == hooks->end() ? next : hook->function;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name) {
  if (const Hook hook = STALLSCOPE_HOOK(GetDeviceProcAddr); hook.name == name) return hook.function;
  if (handle == nullptr) return nullptr;
  const Device& device = Device::Of(handle);
  if (device.hides_calibration && std::string_view(name) == "vkGetCalibratedTimestampsEXT") return nullptr;
  return InFrontOf(device.next.GetDeviceProcAddr(handle, name), name);
}

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance handle, const char* name) {
  for (const Hook& hook : {STALLSCOPE_HOOK(GetInstanceProcAddr), STALLSCOPE_HOOK(CreateInstance),
                           STALLSCOPE_HOOK(DestroyInstance), STALLSCOPE_HOOK(CreateDevice),
                           STALLSCOPE_HOOK(GetDeviceProcAddr)}) {
    if (hook.name == name) return hook.function;
  }
  const Instance instance = InstanceOf(handle);
  return instance.handle == nullptr ? nullptr
                                    : InFrontOf(instance.next.GetInstanceProcAddr(handle, name), name);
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
