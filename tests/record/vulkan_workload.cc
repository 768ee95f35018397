// The ways to submit and wait that vkcube does not use. It needs no display.
#include <dlfcn.h>
#include <vulkan/vulkan.h>

#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace {

void Check(VkResult result) {
  if (result != VK_SUCCESS) std::exit(1);
}

VkInstance MakeInstance() {
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  VkInstance instance = nullptr;
  Check(vkCreateInstance(&info, nullptr, &instance));
  return instance;
}

VkDevice MakeDevice(VkInstance instance) {
  uint32_t count = 1;
  VkPhysicalDevice physical = nullptr;
  if (vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 || count == 0) std::exit(1);
  VkPhysicalDeviceVulkan13Features newer{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                         .synchronization2 = VK_TRUE};
  const VkPhysicalDeviceVulkan12Features features{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = &newer,
      .timelineSemaphore = VK_TRUE};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue};
  VkDevice device = nullptr;
  Check(vkCreateDevice(physical, &info, nullptr, &device));
  // The layer turns this extension on for itself, which must not show.
  if (vkGetDeviceProcAddr(device, "vkGetCalibratedTimestampsEXT") != nullptr) std::exit(2);
  return device;
}

class Work {
 public:
  explicit Work(VkInstance instance) : instance_(instance), device_(MakeDevice(instance)) {
    vkGetDeviceQueue(device_, 0, 0, &queue_);
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    Check(vkCreateCommandPool(device_, &pool, nullptr, &pool_));
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphore{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    Check(vkCreateSemaphore(device_, &semaphore, nullptr, &timeline_));
  }
  Work(const Work&) = delete;
  ~Work() {
    // Mesa 22's queue thread still writes to a semaphore just after signalling it.
    vkDeviceWaitIdle(device_);
    vkDestroySemaphore(device_, timeline_, nullptr);
    vkDestroyCommandPool(device_, pool_, nullptr);
    vkDestroyDevice(device_, nullptr);
  }

  // Two batches in one call. The second waits for the first, and the thread for the second.
  void SubmitAChain() {
    const VkCommandBufferSubmitInfo commands[] = {Commands("Shadows"), Commands("Scene")};
    const VkSemaphoreSubmitInfo points[] = {Point(1), Point(2)};
    const VkSubmitInfo2 batches[] = {
        {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 0, nullptr, 1, &commands[0], 1, &points[0]},
        {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, &points[0], 1, &commands[1], 1, &points[1]}};
    const VkDebugUtilsLabelEXT label = Label("Frame");
    Find<PFN_vkQueueBeginDebugUtilsLabelEXT>("vkQueueBeginDebugUtilsLabelEXT")(queue_, &label);
    Check(vkQueueSubmit2(queue_, 2, batches, VK_NULL_HANDLE));
    Find<PFN_vkQueueEndDebugUtilsLabelEXT>("vkQueueEndDebugUtilsLabelEXT")(queue_);
    const VkSemaphoreWaitInfo wait{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline_, &points[1].value};
    Check(vkWaitSemaphores(device_, &wait, UINT64_MAX));
  }

  // It can start only after the call has returned, so a layer that waited for it would hang.
  void SubmitWhatTheHostReleases() {
    const VkCommandBufferSubmitInfo commands = Commands("Held");
    const VkSemaphoreSubmitInfo point = Point(3);
    const VkSubmitInfo2 batch{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, &point, 1, &commands};
    Check(vkQueueSubmit2(queue_, 1, &batch, VK_NULL_HANDLE));
    Check(vkQueueSubmit(queue_, 0, nullptr, VK_NULL_HANDLE));
    const VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline_, 3};
    Check(vkSignalSemaphore(device_, &signal));
    Check(vkQueueWaitIdle(queue_));
  }

 private:
  template <typename Function>
  Function Find(const char* name) const {
    return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance_, name));
  }

  static VkDebugUtilsLabelEXT Label(const char* name) {
    return {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name};
  }

  VkSemaphoreSubmitInfo Point(uint64_t value) const {
    return {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, timeline_, value,
            VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  }

  VkCommandBufferSubmitInfo Commands(const char* name) const {
    const VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = pool_,
                                                 .commandBufferCount = 1};
    VkCommandBuffer commands = nullptr;
    Check(vkAllocateCommandBuffers(device_, &allocation, &commands));
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    Check(vkBeginCommandBuffer(commands, &begin));
    const VkDebugUtilsLabelEXT label = Label(name);
    Find<PFN_vkCmdInsertDebugUtilsLabelEXT>("vkCmdInsertDebugUtilsLabelEXT")(commands, &label);
    Check(vkEndCommandBuffer(commands));
    return {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands};
  }

  VkInstance instance_;
  VkDevice device_;
  VkQueue queue_ = nullptr;
  VkCommandPool pool_{};
  VkSemaphore timeline_{};
};

// Each of four threads has an instance with two devices, three times over, while the others come and go.
void UseManyAtOnce() {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int round = 0; round < 3; ++round) {
        VkInstance instance = MakeInstance();
        {
          Work older(instance);
          Work(instance).SubmitAChain();
          older.SubmitAChain();
        }
        vkDestroyDevice(nullptr, nullptr);
        vkDestroyInstance(instance, nullptr);
        vkDestroyInstance(nullptr, nullptr);
      }
    });
  }
}

}  // namespace

int main(int count, char** words) {
  // On AMD's processors the driver leaks a table. The sanitizer can tell whose it is only while that is
  // loaded.
  dlopen("libvulkan_lvp.so", RTLD_LAZY);
  if (count > 1 && std::string_view(words[1]) == "many") {
    VkInstance lasting = MakeInstance();
    UseManyAtOnce();
    Work(lasting).SubmitAChain();
    vkDestroyInstance(lasting, nullptr);
    return 0;
  }
  VkInstance first = MakeInstance();
  Work(first).SubmitAChain();
  vkDestroyInstance(first, nullptr);
  // Many programs exit with their device alive.
  Work work(MakeInstance());
  work.SubmitWhatTheHostReleases();
  std::exit(0);
}
