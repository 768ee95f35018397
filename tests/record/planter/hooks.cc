// A library to preload into a program that nobody changed. It hooks the program's swaps, and makes trouble
// before some of them by its plan (plan.h). It tells the recorder nothing.
#include <dlfcn.h>

#include <cstdint>
#include <utility>

#include "plan.h"

// NOLINTBEGIN(performance-no-int-to-ptr, readability-identifier-naming)
namespace {

// Every hooked function takes only integers and pointers, so a hook can pass on more than it was given.
using Word = uintptr_t;
using Function = Word (*)(Word, Word, ...);

planter::Plan plan;

Function Next(const char* name) { return reinterpret_cast<Function>(dlsym(RTLD_NEXT, name)); }

template <typename... Words>
Word Pass(std::string_view name, Function next, Words... words) {
  if (!plan.Counts(name)) return next(words...);
  plan.BeforeSwap();
  const Word result = next(words...);
  plan.AfterSwap();
  return result;
}

// Vulkan programs ask for their functions by name.
Function next_present;
Function next_device_lookup;
Word Present(Word queue, Word info) { return Pass("vkQueuePresentKHR", next_present, queue, info); }
Word LookUpInDevice(Word device, Word name);

Word LookUp(Function next, Word owner, Word name) {
  const Word found = next(owner, name);
  const auto replace = [found](Function& kept, Word (*hook)(Word, Word)) {
    kept = reinterpret_cast<Function>(found);
    return found == 0 ? 0 : reinterpret_cast<Word>(hook);
  };
  const std::string_view wanted = reinterpret_cast<const char*>(name);
  if (wanted == "vkQueuePresentKHR") return replace(next_present, Present);
  return wanted == "vkGetDeviceProcAddr" ? replace(next_device_lookup, LookUpInDevice) : found;
}

Word LookUpInDevice(Word device, Word name) { return LookUp(next_device_lookup, device, name); }

bool CommitsPicture(Word proxy, uint32_t opcode) {
  constexpr uint32_t kAttach = 1;
  constexpr uint32_t kCommit = 6;
  static const Function class_of = Next("wl_proxy_get_class");
  static thread_local Word attached = 0;
  if (std::string_view(reinterpret_cast<const char*>(class_of(proxy, 0))) != "wl_surface") return false;
  if (opcode == kAttach) attached = proxy;
  return opcode == kCommit && std::exchange(attached, 0) == proxy;
}

}  // namespace

#define PLANTER_HOOK(function, counted_as)                                                                 \
  extern "C" Word function(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, \
                           Word k, Word l, Word m, Word n) {                                               \
    static const Function next = Next(#function);                                                          \
    return Pass(counted_as, next, a, b, c, d, e, f, g, h, i, j, k, l, m, n);                               \
  }

PLANTER_HOOK(glXSwapBuffers, "glXSwapBuffers")
PLANTER_HOOK(eglSwapBuffers, "eglSwapBuffers")
PLANTER_HOOK(SDL_GL_SwapWindow, "SDL_GL_SwapWindow")
PLANTER_HOOK(SDL_RenderPresent, "SDL_RenderPresent")
PLANTER_HOOK(SDL_Flip, "SDL_Flip")
PLANTER_HOOK(XPutImage, "XPutImage")
PLANTER_HOOK(XShmPutImage, "XShmPutImage")
PLANTER_HOOK(wl_proxy_marshal_flags, CommitsPicture(a, b) ? "wl_surface_commit" : "another request")

extern "C" Word vkGetInstanceProcAddr(Word instance, Word name) {
  return LookUp(Next("vkGetInstanceProcAddr"), instance, name);
}
// NOLINTEND(performance-no-int-to-ptr, readability-identifier-naming)
