#include "timeline/theme.h"

namespace stallscope::timeline {
namespace {

constexpr Theme kLight{
    .dark = false,
    .background = 0xFFFFFFFF,
    .panel = 0xFFF6F7F9,
    .line = 0xFFDDE1E7,
    .text = 0xFF1C2128,
    .faint_text = 0xFF667080,
    .lifetime = 0xFFE2E6EA,
    .dense = 0xFF2F3B4A,
    .selection = 0xFF2F6FEB,
    .alert = 0xFFE0202A,
    .preemption = 0xFF000000,
    .tints = {0xFF3B82F6, 0xFFE5B010, 0xFF2FA866, 0xFF8B5CF6, 0xFF1F9BB0},
    .cpus = {0xFF9AA7B8, 0xFF3FC463, 0xFF4C9BE8, 0xFFF0A030, 0xFFA782E8, 0xFF26B8B8, 0xFFE07FB0, 0xFFB5B53A}};

constexpr Theme kDark{
    .dark = true,
    .background = 0xFF14171C,
    .panel = 0xFF1B1F26,
    .line = 0xFF2E343E,
    .text = 0xFFE4E8EE,
    .faint_text = 0xFF939DAC,
    .lifetime = 0xFF282F36,
    .dense = 0xFFC5D0DE,
    .selection = 0xFF5C9BFF,
    .alert = 0xFFFF5560,
    .preemption = 0xFF000000,
    .tints = {0xFF5C9BFF, 0xFFE8BC30, 0xFF3FBF7A, 0xFFA684FF, 0xFF3DB8CC},
    .cpus = {0xFFE4E8EE, 0xFF4AD970, 0xFF5AA9F5, 0xFFF5AC45, 0xFFB594F2, 0xFF35C9C9, 0xFFEB8FBE, 0xFFC6C64A}};

constexpr Color kSeries[] = {0xFF3D7FE0, 0xFFF09A3E, 0xFF2FA97C, 0xFF9470DC, 0xFF25A9C9,
                             0xFFA3A82E, 0xFFB0764A, 0xFF5F6FC4, 0xFF6FBF4F, 0xFF7D92A8};
constexpr Color kZones[] = {0xFF5B9BE6, 0xFF58B894, 0xFFE0A458, 0xFFA08AE0, 0xFF52B3C9, 0xFF9DB857,
                            0xFFD98CA8, 0xFF7F93DB, 0xFFCF9670, 0xFF6FB873, 0xFFC48BD1};

float Channel(Color color, int shift) { return static_cast<float>((color >> shift) & 0xFF); }

}  // namespace

Color Theme::LaneBackground(Tint tint) const { return Mix(background, AccentOf(tint), dark ? 0.07F : 0.06F); }
Color Theme::HeadingBackground(Tint tint) const { return Mix(panel, AccentOf(tint), 0.16F); }

const Theme& ThemeFor(bool dark) { return dark ? kDark : kLight; }

Color Mix(Color from, Color to, float share) {
  Color mixed = 0xFF000000;
  for (const int shift : {0, 8, 16}) {
    mixed |= static_cast<Color>(Channel(from, shift) + (Channel(to, shift) - Channel(from, shift)) * share)
             << shift;
  }
  return mixed;
}

Color ReadableOn(Color background) {
  const float brightness =
      0.299F * Channel(background, 16) + 0.587F * Channel(background, 8) + 0.114F * Channel(background, 0);
  return brightness > 135 ? 0xFF11161C : 0xFFFFFFFF;
}

Color SeriesColor(size_t index) { return kSeries[index % std::size(kSeries)]; }

Color ZoneColor(std::string_view name, const Theme& theme) {
  // Digits are skipped, so that "Frame 17" and "Frame 18" look alike.
  uint32_t hash = 2166136261;
  for (const char c : name.substr(0, 64))
    hash = c >= '0' && c <= '9' ? hash : (hash ^ static_cast<uint8_t>(c)) * 16777619;
  return Mix(kZones[hash % std::size(kZones)], 0xFFFFFFFF, theme.dark ? 0 : 0.18F);
}

Color VsyncColor(size_t display) {
  constexpr Color kColors[] = {0xFF2F7BF5, 0xFF1FAE55, 0xFFE08A1E, 0xFF9B5DE5};
  return kColors[display % std::size(kColors)];
}

}  // namespace stallscope::timeline
