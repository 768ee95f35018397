#include "analysis/code/use.h"

#include <array>

#include "analysis/basics/names.h"
#include "analysis/code/function_names.h"

namespace stallscope::code {
namespace {

bool AsksWithoutWaiting(std::string_view name) {
  return IsListed(
      "pthread_mutex_trylock pthread_spin_trylock pthread_tryjoin_np sem_trywait poll ppoll select "
      "epoll_wait "
      "vkGetFenceStatus vkGetSemaphoreCounterValue glClientWaitSync RtlTryEnterCriticalSection "
      "NtWaitForSingleObject",
      name);
}

bool ManagesMemory(std::string_view kernel_function) {
  return Mentions(kernel_function,
                  {"page_fault", "PageFault", "mm_fault", "MmAccessFault", "do_mem_abort", "try_to_free_",
                   "try_to_compact_pages", "get_user_pages", "mm_populate"}) ||
         IsListed("munmap madvise brk mremap", SystemCallEnteredBy(kernel_function));
}

// Of a function in a library or a driver.
bool IsOfShaderCompiler(const Routine& routine) {
  const auto starts = [&](std::string_view lead) { return routine.name.starts_with(lead); };
  return CompilesShaders(routine.name) ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{"_mesa_glsl_", "nir_", "spirv_to_nir", "aco::"}, starts);
}

bool IsShaderCompiler(std::string_view module) {
  return Mentions(module, {"d3dcompiler", "dxcompiler", "glslang", "shaderc", "glvkspirv", "gpucomp",
                           "libigc", "igc32", "igc64"});
}

bool IsGraphicsDriver(std::string_view module) {
  return Mentions(module, {"_dri.so", "libgallium", "libvulkan_", "swiftshader"});
}

}  // namespace

bool Yields(std::string_view name) {
  return IsListed(
      "sched_yield pthread_yield thrd_yield pthread_spin_lock SwitchToThread NtYieldExecution "
      "ZwYieldExecution "
      "RtlBackoff runtime.procyield runtime.osyield",
      name);
}

bool CompilesShaders(std::string_view name) {
  return IsListed(
             "glCompileShader glLinkProgram glSpecializeShader vkCreateShaderModule vkCreateShadersEXT "
             "vkCreateGraphicsPipelines vkCreateComputePipelines vkCreateRayTracingPipelinesKHR",
             name) ||
         IsListed("shader_compile driver_compile_shader driver_link_program linkProgram",
                  name) ||  // Android's zones.
         name.ends_with("::CreateGraphicsPipelineState") ||
         name.ends_with("::CreateComputePipelineState");
}

bool CallsCudaOrHip(std::string_view name) {
  return std::ranges::any_of(std::array<std::string_view, 3>{"cuda", "cu", "hip"}, [&](std::string_view api) {
    return name.size() > api.size() && name.starts_with(api) && name[api.size()] >= 'A' &&
           name[api.size()] <= 'Z';
  });
}

// The outermost that tells: a compiler's page faults are the compiler's.
Use UseOf(const CallChain& chain) {
  bool is_in_driver = false;
  std::string_view module;
  for (const Routine* routine : chain.calls) {
    if (routine->owner == Owner::kKernel) {
      if (Yields(SystemCallEnteredBy(routine->name)) || Yields(routine->name)) return Use::kYielding;
      if (ManagesMemory(routine->name)) return Use::kMemory;
      continue;
    }
    if (Yields(routine->name)) return Use::kYielding;
    if (AsksWithoutWaiting(routine->name)) return Use::kAsking;
    // LLVM compiles shaders only where a graphics driver called it.
    if (IsOfShaderCompiler(*routine) || (is_in_driver && routine->module.starts_with("libLLVM")))
      return Use::kShader;
    if (routine->module == module) continue;
    module = routine->module;
    if (IsShaderCompiler(module)) return Use::kShader;
    is_in_driver = is_in_driver || IsGraphicsDriver(module);
  }
  return !chain.calls.empty() && chain.calls.back()->owner == Owner::kKernel ? Use::kKernel : Use::kWork;
}

}  // namespace stallscope::code
