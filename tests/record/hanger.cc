// Puts 60 pictures in a window, prints "done", and then stops drawing in the way that its argument names.
#include <pthread.h>
#include <unistd.h>
#include <xcb/xcb.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#if __has_attribute(noipa)
#define CALLED extern "C" [[gnu::noipa]]
#else
#define CALLED extern "C" [[gnu::noinline]]
#endif

namespace {

volatile long sink = 0;  // Keeps each call from being its function's last act.
pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t assets = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t never = PTHREAD_COND_INITIALIZER;

// It has `held` by the time that this returns.
template <typename Act>
std::thread StartHolder(pthread_mutex_t* held, Act act) {
  static volatile bool holds = false;
  std::thread thread([=] {
    pthread_setname_np(pthread_self(), "streamer");
    pthread_mutex_lock(held);
    holds = true;
    act();
  });
  while (!holds) usleep(1000);
  return thread;
}

// A child of the recorded command gets its breakpoints only once the recorder has read its libraries.
void AwaitBreakpoint() {
  constexpr uint8_t kBreakpoint = 0xcc;
  const auto* first_byte = reinterpret_cast<const volatile uint8_t*>(&xcb_put_image);
  for (int tries = 0; tries < 10'000 && *first_byte != kBreakpoint; ++tries) usleep(1000);
}

}  // namespace

CALLED void SleepLong() { sink = sleep(600); }
CALLED void Doze() {
  while (sink >= 0) sink = usleep(50'000);
}
CALLED void Simulate() {
  while (sink >= 0) sink = 1;
}
CALLED void TakeWorld() { sink = pthread_mutex_lock(&world); }
CALLED void TakeAssets() { sink = pthread_mutex_lock(&assets); }
CALLED void AwaitSignal() { sink = pthread_cond_wait(&never, &world); }

int main(int argc, char** argv) {
  constexpr int kSide = 50;
  xcb_connection_t* server = xcb_connect(nullptr, nullptr);
  if (argc != 2 || xcb_connection_has_error(server) != 0) return 2;
  const std::string way = argv[1];
  const xcb_screen_t* screen = xcb_setup_roots_iterator(xcb_get_setup(server)).data;
  const xcb_window_t window = xcb_generate_id(server);
  xcb_create_window(server, XCB_COPY_FROM_PARENT, window, screen->root, 0, 0, kSide, kSide, 0,
                    XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, nullptr);
  const xcb_gcontext_t context = xcb_generate_id(server);
  xcb_create_gc(server, context, window, 0, nullptr);
  AwaitBreakpoint();
  for (int picture = 0; picture < 60 || way == "draw"; ++picture) {
    if (picture == 60) std::puts("done"), std::fflush(stdout);
    usleep(10'000);
    const std::vector<uint8_t> pixels(4 * kSide * kSide, picture);
    xcb_put_image(server, XCB_IMAGE_FORMAT_Z_PIXMAP, window, context, kSide, kSide, 0, 0, 0,
                  screen->root_depth, pixels.size(), pixels.data());
    xcb_flush(server);
  }
  std::puts("done");
  std::fflush(stdout);

  if (way == "loop") Simulate();
  if (way == "doze") Doze();
  if (way == "stop") raise(SIGSTOP);
  if (way == "idle") std::free(xcb_wait_for_event(server));
  if (way == "close") xcb_destroy_window(server, window);
  if (way == "quit") return usleep(1'500'000);
  if (way == "obey") std::signal(SIGTERM, [](int) {}), raise(SIGTERM);
  if (way == "held") StartHolder(&assets, Simulate).detach(), TakeAssets();
  TakeWorld();
  if (way == "condition") AwaitSignal();
  if (way == "twice") TakeWorld();
  if (way == "deadlock") StartHolder(&assets, TakeWorld).detach(), TakeAssets();
  if (way == "join") StartHolder(&assets, TakeWorld).join();
  SleepLong();
}
