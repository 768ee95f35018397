#include "timeline/theme.h"

#include <algorithm>
#include <cmath>

namespace stallscope::timeline {
namespace {

constexpr Theme kLight{
    .dark = false,
    .background = 0xFFFFFFFF,
    .panel = 0xFFF6F7F9,
    .line = 0xFFDDE1E7,
    .text = 0xFF1C2128,
    .faint_text = 0xFF5A6473,
    .lifetime = 0xFFE2E6EA,
    .dense = 0xFF2B6655,
    .selection = 0xFF2F6FEB,
    .picked = 0xFFD1187C,
    .alert = 0xFFD61F26,
    .preemption = 0xFF000000,
    .tints = {0xFF3B82F6, 0xFFE5B010, 0xFF2FA866, 0xFF8B5CF6, 0xFF1F9BB0},
    .cpus = {0xFF58AC84, 0xFF4BA6AE, 0xFF8DB062, 0xFF7FA593, 0xFF2A7D5F, 0xFF6DBDAC, 0xFFA9AB6A, 0xFF357C80}};

constexpr Theme kDark{
    .dark = true,
    .background = 0xFF14171C,
    .panel = 0xFF1B1F26,
    .line = 0xFF2E343E,
    .text = 0xFFE4E8EE,
    .faint_text = 0xFF9CA6B5,
    .lifetime = 0xFF282F36,
    .dense = 0xFF8FD0B8,
    .selection = 0xFF5C9BFF,
    .picked = 0xFFFF5CB0,
    .alert = 0xFFFF5F5C,
    .preemption = 0xFFF2F4F8,
    .tints = {0xFF5C9BFF, 0xFFE8BC30, 0xFF3FBF7A, 0xFFA684FF, 0xFF3DB8CC},
    .cpus = {0xFF52A67E, 0xFF459FA8, 0xFF86A85C, 0xFF7A9F8E, 0xFF2C7D60, 0xFF67B5A5, 0xFFA1A364, 0xFF357C80}};

constexpr Color kSeries[] = {0xFF5590DE, 0xFFDDA04E, 0xFF47A887, 0xFF9C82D9, 0xFF43A9C4,
                             0xFFA3A84A, 0xFFA8906F, 0xFF5A68B8, 0xFF78B563, 0xFF8496AB};
constexpr Color kZones[] = {0xFF5B9BE6, 0xFF58B894, 0xFFD9A95E, 0xFFA08AE0, 0xFF52B3C9, 0xFF9DB857,
                            0xFF8FA3B8, 0xFF7F93DB, 0xFFBFA078, 0xFF6FB873, 0xFFB98FD1};

float Channel(Color color, int shift) { return static_cast<float>((color >> shift) & 0xFF); }

float LuminanceOf(Color color) {
  const auto linear = [&](int shift) {
    const float value = Channel(color, shift) / 255;
    return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
  };
  return 0.2126F * linear(16) + 0.7152F * linear(8) + 0.0722F * linear(0);
}

}  // namespace

Color Theme::LaneBackground(Tint tint) const {
  return Mix(background, AccentOf(tint), dark ? 0.04F : 0.035F);
}
Color Theme::HeadingBackground(Tint tint) const { return Mix(panel, AccentOf(tint), 0.13F); }
Color Theme::RulerBackground() const { return Mix(panel, line, 0.45F); }

const Theme& ThemeFor(bool dark) { return dark ? kDark : kLight; }

Color Mix(Color from, Color to, float share) {
  Color mixed = 0xFF000000;
  for (const int shift : {0, 8, 16}) {
    mixed |= static_cast<Color>(Channel(from, shift) + (Channel(to, shift) - Channel(from, shift)) * share)
             << shift;
  }
  return mixed;
}

float ContrastOf(Color one, Color other) {
  const float ratio = (LuminanceOf(one) + 0.05F) / (LuminanceOf(other) + 0.05F);
  return std::max(ratio, 1 / ratio);
}

Color ReadableOn(Color background) {
  constexpr Color kWhite = 0xFFFFFFFF;
  return ContrastOf(background, kWhite) >= 4.5F ? kWhite : 0xFF020304;
}

Color HatchOn(Color background) { return WithAlpha(ReadableOn(ReadableOn(background)), 0.4F); }

Color SeriesColor(size_t index) { return kSeries[index % std::size(kSeries)]; }

Color ZoneColor(std::string_view name, const Theme& theme) {
  // Digits are skipped, so that "Frame 17" and "Frame 18" look alike.
  uint32_t hash = 2166136261;
  for (const char c : name.substr(0, 64))
    hash = c >= '0' && c <= '9' ? hash : (hash ^ static_cast<uint8_t>(c)) * 16777619;
  // Dark enough for white text, or light enough for black, which then also reads where a zone is stalled.
  return Mix(kZones[hash % std::size(kZones)], theme.background, theme.dark ? 0.42F : 0.25F);
}

Color VsyncColor(size_t display) {
  constexpr Color kColors[] = {0xFF2F7BF5, 0xFF1FAE55, 0xFFE08A1E, 0xFF9B5DE5};
  return kColors[display % std::size(kColors)];
}

}  // namespace stallscope::timeline
