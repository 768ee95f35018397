// Types and clicks through the kernel's uinput. For the guest only: on a desktop it would really type.
#include <fcntl.h>
#include <linux/uinput.h>
#include <unistd.h>

#include <initializer_list>

int main() {
  const int device = open("/dev/uinput", O_WRONLY | O_CLOEXEC);
  const std::initializer_list<__u16> keys{KEY_P, KEY_W, KEY_7, KEY_ENTER, BTN_LEFT};
  for (const int type : {EV_KEY, EV_REL}) ioctl(device, UI_SET_EVBIT, type);
  for (const int key : keys) ioctl(device, UI_SET_KEYBIT, key);
  for (const int axis : {REL_X, REL_Y}) ioctl(device, UI_SET_RELBIT, axis);
  const uinput_setup setup{.id = {.bustype = BUS_VIRTUAL}, .name = "typist"};
  if (ioctl(device, UI_DEV_SETUP, &setup) != 0 || ioctl(device, UI_DEV_CREATE) != 0) return 1;
  usleep(1'200'000);  // The recorder looks for new devices twice a second, on the guest's steady clock.
  bool sent = true;
  const auto send = [&](__u16 type, __u16 code, int value) {
    const input_event event{.type = type, .code = code, .value = value};
    sent = sent && write(device, &event, sizeof event) == sizeof event;
  };
  for (const __u16 key : keys) {
    for (const int is_down : {1, 0}) {
      send(EV_KEY, key, is_down);
      send(EV_SYN, SYN_REPORT, 0);
      usleep(1000);
    }
  }
  send(EV_REL, REL_X, 3);
  send(EV_REL, REL_Y, -4);
  send(EV_SYN, SYN_REPORT, 0);
  usleep(100'000);
  return sent ? 0 : 1;
}
