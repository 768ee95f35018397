#include "record/linux/probes/probed_function.h"

namespace stallscope::record {
namespace {

// A single colon ends FILE, unless it lies in the function's own name, as in "f[abi:cxx11]".
ProbedFunction AskedFor(const std::string& text) {
  for (size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 2)) {
    if (text[colon + 1] == ':' || text.substr(0, colon).ends_with("[abi")) continue;
    return {.name = text.substr(colon + 1), .file = text.substr(0, colon), .is_asked_for = true};
  }
  return {.name = text, .is_asked_for = true};
}

}  // namespace

std::vector<ProbedFunction> FunctionsToProbe(const std::vector<std::string>& asked_for) {
  using enum SwapLayer;
  std::vector<ProbedFunction> functions{
      {},
      {.name = asked_for.empty() ? "" : "__cxa_begin_catch", .entry = kCatchSite},
      {"glXSwapBuffers", "libGLX.so", kGraphicsApi, 2},
      {"glXSwapBuffers", "libGL.so", kGraphicsApi, 2},
      {"eglSwapBuffers", "libEGL.so", kGraphicsApi, 2},
      {"eglSwapBuffersWithDamageKHR", "libEGL.so", kGraphicsApi, 2},
      {"eglSwapBuffersWithDamageEXT", "libEGL.so", kGraphicsApi, 2},
      {"vkQueuePresentKHR", "libvulkan.so", kGraphicsApi, 1},
      {"SDL_GL_SwapWindow", "libSDL", kToolkit, 1},
      {"SDL_RenderPresent", "libSDL", kToolkit, 1},
      {"SDL_UpdateWindowSurface", "libSDL", kToolkit, 1},
      {"SDL_UpdateWindowSurfaceRects", "libSDL", kToolkit, 1},
      {"SDL_GL_SwapBuffers", "libSDL", kToolkit},
      {"SDL_Flip", "libSDL", kToolkit},
      {"SDL_UpdateRects", "libSDL", kToolkit},
      {"wl_proxy_marshal_array_flags", "libwayland-client.so", kCommit, 1, 0, kWaylandRequestSite},
      {"xcb_present_pixmap", "libxcb-present.so", kCommit, 2},
      {"xcb_present_pixmap_checked", "libxcb-present.so", kCommit, 2},
      {"xcb_present_pixmap_synced", "libxcb-present.so", kCommit, 2},
      {"xcb_present_pixmap_synced_checked", "libxcb-present.so", kCommit, 2},
      {"XPutImage", "libX11.so", kImage, 2, 7},
      {"XShmPutImage", "libXext.so", kImage, 2, 7},
      {"xcb_put_image", "libxcb.so", kImage, 3, 7},
      {"xcb_put_image_checked", "libxcb.so", kImage, 3, 7},
      {"xcb_shm_put_image", "libxcb-shm.so", kImage, 2, 10},
      {"xcb_shm_put_image_checked", "libxcb-shm.so", kImage, 2, 10},
      // OpenGL's like of these are stubs that NVIDIA's driver copies and restores, with any breakpoint in
      // them.
      {"vkCreateGraphicsPipelines", "libvulkan.so"},
      {"vkCreateComputePipelines", "libvulkan.so"},
      // After one of these, swaps that stop coming are no hang.
      {.name = "XDestroyWindow", .file = "libX11.so", .entry = kCloseSite},
      {.name = "XCloseDisplay", .file = "libX11.so", .entry = kCloseSite},
      {.name = "xcb_destroy_window", .file = "libxcb.so", .entry = kCloseSite},
      {.name = "wl_display_disconnect", .file = "libwayland-client.so", .entry = kCloseSite},
      {.name = "eglDestroySurface", .file = "libEGL.so", .entry = kCloseSite},
      {.name = "vkDestroySurfaceKHR", .file = "libvulkan.so", .entry = kCloseSite},
  };
  for (const std::string& text : asked_for)
    functions.insert(functions.end(), {{.entry = kAfterCallSite}, AskedFor(text)});
  return functions;
}

}  // namespace stallscope::record
