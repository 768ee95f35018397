#include "record/helper/input_devices.h"

#include <gmock/gmock.h>

namespace stallscope::record {
namespace {

using Action = InputEvent::Action;

input_event Raw(uint16_t type, uint16_t code, int32_t value) {
  input_event raw{.type = type, .code = code, .value = value};
  raw.input_event_sec = 2;
  raw.input_event_usec = 3;
  return raw;
}

uint16_t Recorded(Input mode, uint16_t code) {
  return InputTranslator(mode).Translate(Raw(EV_KEY, code, 1))->code;
}

TEST(InputMasking, EveryKeyThatWritesIsAOrZero) {
  for (const uint16_t code :
       {KEY_Q,       KEY_P,         KEY_L,         KEY_Z,          KEY_M,       KEY_MINUS,
        KEY_EQUAL,   KEY_LEFTBRACE, KEY_SEMICOLON, KEY_APOSTROPHE, KEY_GRAVE,   KEY_BACKSLASH,
        KEY_COMMA,   KEY_DOT,       KEY_SLASH,     KEY_102ND,      KEY_RO,      KEY_YEN,
        KEY_KPMINUS, KEY_KPPLUS,    KEY_KPDOT,     KEY_EURO,       KEY_BRL_DOT1})
    EXPECT_EQ(Recorded(Input::kPrivate, code), KEY_A) << code;
  for (const uint16_t code : {KEY_1, KEY_5, KEY_9, KEY_0, KEY_KP0, KEY_KP1, KEY_KP2, KEY_KP3, KEY_KP4,
                              KEY_KP5, KEY_KP6, KEY_KP7, KEY_KP8, KEY_KP9, KEY_NUMERIC_7})
    EXPECT_EQ(Recorded(Input::kPrivate, code), KEY_0) << code;
}

TEST(InputMasking, KeysThatWriteNothingAndButtonsAreKept) {
  for (const uint16_t code :
       {KEY_ESC, KEY_ENTER, KEY_LEFTSHIFT, KEY_F5, KEY_UP, KEY_PAGEDOWN, BTN_LEFT, BTN_SOUTH})
    EXPECT_EQ(Recorded(Input::kPrivate, code), code);
}

TEST(InputMasking, OnlyFullKeepsEveryKey) {
  for (uint16_t code = 1; code <= KEY_MAX; ++code) ASSERT_EQ(Recorded(Input::kFull, code), code);
}

TEST(InputMasking, AReleaseAScanCodeOrARepeatGivesNoKeyAway) {
  InputTranslator translator(Input::kPrivate);
  const InputEvent release = *translator.Translate(Raw(EV_KEY, KEY_X, 0));
  EXPECT_EQ(std::tuple(release.ts, release.action, release.code),
            std::tuple(2'000'003'000, Action::kKeyUp, KEY_A));
  EXPECT_FALSE(translator.Translate(Raw(EV_MSC, MSC_SCAN, 45)));
  EXPECT_FALSE(translator.Translate(Raw(EV_KEY, KEY_X, 2)));
  EXPECT_FALSE(translator.Translate(Raw(EV_SYN, SYN_REPORT, 0)));
}

TEST(InputMovement, BothAxesMakeOneMoveAndATouchHasNoPlace) {
  InputTranslator translator(Input::kFull);
  for (const auto& [type, x, y] : {std::tuple(EV_REL, 3, -4), {EV_ABS, 0, 0}}) {
    EXPECT_FALSE(translator.Translate(Raw(type, REL_X, 3)));
    EXPECT_FALSE(translator.Translate(Raw(type, REL_Y, -4)));
    const InputEvent move = *translator.Translate(Raw(EV_SYN, SYN_REPORT, 0));
    EXPECT_EQ(std::tuple(move.action, move.x, move.y), std::tuple(Action::kMove, x, y));
  }
  EXPECT_EQ(translator.Translate(Raw(EV_REL, REL_WHEEL, -1))->y, -1);
  EXPECT_EQ(translator.Translate(Raw(EV_SYN, SYN_DROPPED, 0))->action, Action::kLost);
}

}  // namespace
}  // namespace stallscope::record
