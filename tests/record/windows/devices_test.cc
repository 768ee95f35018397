#include <fmt/core.h>

// clang-format off: the last needs the others.
#include "record/windows/raw_input.h"
#include "record/windows/sensors.h"
#include <pdhmsg.h>
// clang-format on

#include "record/hotkey.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using record::Note;

std::string NoteText(const Note& note) {
  ByteReader reader(AsBytes(note.payload));
  const std::string first(reader.Text());
  if (note.event == etl::kReadingNote) return fmt::format("{} = {}; ", first, reader.Read<double>());
  if (note.event == etl::kMissingNote) return fmt::format("no {}; ", first);
  const std::string name(reader.Text());
  const auto [x, y] = reader.Read<std::array<int32_t, 2>>();
  return name.empty() ? fmt::format("{} {} {}; ", first, x, y) : fmt::format("{} {}; ", first, name);
}

std::string Translated(record::InputTranslator& translator, const RAWINPUT& raw) {
  std::string text;
  for (const Note& note : translator.Translate(raw)) text += NoteText(note);
  return text;
}

RAWINPUT KeyInput(USHORT key, USHORT flags = 0, USHORT place = 0) {
  RAWINPUT raw{.header = {.dwType = RIM_TYPEKEYBOARD}};
  raw.data.keyboard = {.MakeCode = place, .Flags = flags, .VKey = key};
  return raw;
}

TEST(RawInput, PrivateTellsNoKeyThatWritesFromAnother) {
  record::InputTranslator translator(record::Input::kPrivate);
  // Letters, the pad's signs, punctuation, and text that a program types.
  for (const auto& [first, last] : {std::pair<USHORT, USHORT>('A', 'Z'), {0x6A, 0x6F}, {0xBA, 0xE7}}) {
    for (USHORT key = first; key <= last; ++key)
      EXPECT_EQ(Translated(translator, KeyInput(key)), "key down A; ");
  }
  for (const RAWINPUT& digit : {KeyInput('7'), KeyInput(VK_NUMPAD3), KeyInput(VK_HOME, 0, 0x47)})
    EXPECT_EQ(Translated(translator, digit), "key down 0; ");
  EXPECT_EQ(Translated(translator, KeyInput(VK_HOME, RI_KEY_E0, 0x47)), "key down HOME; ");
  EXPECT_EQ(Translated(translator, KeyInput(VK_CONTROL, RI_KEY_E0)), "key down RIGHTCTRL; ");
  EXPECT_EQ(Translated(translator, KeyInput(VK_F11)), "key down F11; ");
}

TEST(RawInput, FullHasTheKeysWithoutTheirRepeatsAndTheMouse) {
  record::InputTranslator translator(record::Input::kFull);
  RAWINPUT mouse{.header = {.dwType = RIM_TYPEMOUSE}};
  mouse.data.mouse.lLastX = -3;
  mouse.data.mouse.usButtonFlags = RI_MOUSE_RIGHT_BUTTON_UP | RI_MOUSE_WHEEL;
  mouse.data.mouse.usButtonData = static_cast<USHORT>(-240);
  RAWINPUT touch{.header = {.dwType = RIM_TYPEMOUSE}};
  touch.data.mouse.usFlags = MOUSE_MOVE_ABSOLUTE;
  touch.data.mouse.lLastY = 500;
  std::string text;
  for (const RAWINPUT& raw : {KeyInput('Q'), KeyInput('Q'), KeyInput('Q', RI_KEY_BREAK), mouse, touch})
    text += Translated(translator, raw);
  EXPECT_EQ(text, "key down Q; key up Q; move -3 0; button up RIGHT; wheel 0 -2; move 0 0; ");
}

// A machine with one thermal zone, one energy meter and a battery.
PDH_STATUS WINAPI AddFakeCounter(PDH_HQUERY, const wchar_t* path, DWORD_PTR, PDH_HCOUNTER* counter) {
  *counter = const_cast<wchar_t*>(path);
  return std::wstring_view(path).starts_with(LR"(\Processor)") ? PDH_CSTATUS_NO_OBJECT : ERROR_SUCCESS;
}

PDH_STATUS WINAPI GetFakeValues(PDH_HCOUNTER counter, DWORD, DWORD* size, DWORD* count,
                                PDH_FMT_COUNTERVALUE_ITEM_W* items) {
  const std::wstring_view path(static_cast<const wchar_t*>(counter));
  std::vector<std::pair<const wchar_t*, double>> values{{L"_Total", 99'000}};
  if (path == LR"(\Energy Meter(*)\Power)") values.emplace_back(L"RAPL_Package0_PKG", 12'500);
  if (path == LR"(\Thermal Zone Information(*)\Temperature)") values = {{L"TZ00", 318}};
  *count = static_cast<DWORD>(values.size());
  const auto needed = static_cast<DWORD>(values.size() * sizeof *items + 64);
  if (std::exchange(*size, needed) < needed) return PDH_MORE_DATA;
  for (const auto& [name, value] : values) *items++ = {const_cast<wchar_t*>(name), {.doubleValue = value}};
  return ERROR_SUCCESS;
}

PDH_STATUS WINAPI CollectNothing(PDH_HQUERY) { return ERROR_SUCCESS; }

LONG WINAPI GetFakeBattery(POWER_INFORMATION_LEVEL, void*, ULONG, void* state, ULONG) {
  *static_cast<SYSTEM_BATTERY_STATE*>(state) = {.BatteryPresent = TRUE,
                                                .MaxCapacity = 50'000,
                                                .RemainingCapacity = 40'000,
                                                .Rate = static_cast<DWORD>(-9500)};
  return 0;
}

TEST(EtwSensors, GiveWattsAndDegreesAndSayWhatIsMissing) {
  std::string text;
  record::Sensors sensors([&](const Note& note) { text += NoteText(note); },
                          {AddFakeCounter, CollectNothing, GetFakeValues, GetFakeBattery});
  EXPECT_THAT(std::exchange(text, {}), ::testing::StartsWith("no CPU speed; Battery"));
  sensors.Read();
  EXPECT_EQ(text,
            "Battery charge (%) = 80; Battery power (W) = 9.5; RAPL_Package0_PKG power (W) = 12.5; TZ00 (°C) "
            "= 44.85; ");
}

TEST(EtwHotkey, HasOneOwnerAtATime) {
  std::optional<record::Hotkey> first(std::in_place);
  const Status grabbed = *first->Grabbed();
  ASSERT_TRUE(grabbed) << grabbed.error().message;
  EXPECT_EQ(record::Hotkey().Grabbed()->error().message, "another program has it");
  first.reset();
  EXPECT_TRUE(*record::Hotkey().Grabbed());
}

}  // namespace
}  // namespace stallscope::testing
