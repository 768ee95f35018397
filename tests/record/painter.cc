// Loads libxcb only once it has run for a while, and then puts PICTURES pictures, each in four strips.
#include <dlfcn.h>
#include <unistd.h>
#include <xcb/xcb.h>

#include <cstdlib>
#include <string>
#include <vector>

#define LATE(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

int main(int argc, char** argv) {
  constexpr int kWidth = 200;
  constexpr int kStrip = 50;
  usleep(300'000);
  void* library = dlopen("libxcb.so.1", RTLD_NOW);
  if (argc != 2 || library == nullptr) return 2;
  xcb_connection_t* server = LATE(xcb_connect)(nullptr, nullptr);
  if (LATE(xcb_connection_has_error)(server) != 0) return 1;
  const xcb_screen_t* screen = LATE(xcb_setup_roots_iterator)(LATE(xcb_get_setup)(server)).data;
  const xcb_gcontext_t context = LATE(xcb_generate_id)(server);
  LATE(xcb_create_gc)(server, context, screen->root, 0, nullptr);
  for (int picture = 0; picture < std::stoi(argv[1]); ++picture) {
    const std::vector<uint8_t> pixels(4 * kWidth * kStrip, picture);
    for (int16_t y = 0; y < 4 * kStrip; y += kStrip)
      LATE(xcb_put_image)(server, XCB_IMAGE_FORMAT_Z_PIXMAP, screen->root, context, kWidth, kStrip, 0, y, 0,
                          screen->root_depth, pixels.size(), pixels.data());
    LATE(xcb_flush)(server);
    usleep(5000);
  }
}
