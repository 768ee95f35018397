// Each number that decides how an Android trace is read, with its reason. import/README.md has the rules.
#pragma once

#include "base/time.h"

namespace stallscope::android {

// --- The refresh

// What displays run at, the commonest first.
constexpr double kRefreshRates[] = {60, 90, 120, 144, 165};
// Ticks that are further apart than the slowest refresh (50 Hz) have left some out, up to this many in one.
constexpr Duration kSlowestRefresh = 21 * kMillisecond;
constexpr int kMostRefreshesInGap = 4;
// A shorter gap is a tick that came late, or a frame that caught up.
constexpr Duration kShortestTickGap = 4 * kMillisecond;
// Gaps are of one refresh rate within this share. Rates differ by more, and timers jitter by less.
constexpr double kAlikeGaps = 0.06;
// Where most gaps are not alike, those within this share are averaged. 90 and 120 Hz differ by more.
constexpr double kJitterOfGaps = 0.22;
// On each side of a moment. A phone changes its rate every few seconds.
constexpr size_t kGapsNearby = 16;

// --- Frames

// A thread that is idle at its vsync begins the frame within this time.
constexpr Duration kPromptStart = 2 * kMillisecond;
// A request for a vsync takes up to this long to reach SurfaceFlinger.
constexpr Duration kRequestLatency = kMillisecond;
// No swap chain holds more finished frames than this.
constexpr Duration kMostQueuedFrames = 2;
// A shorter wait for a buffer is not why a frame was late, even if it would just have been in time without
// it.
constexpr double kLeastShareOfQueue = 1.0 / 3;
// RenderThread goes straight on to a frame that was already waiting for it.
constexpr Duration kBackToBack = 200 * kMicrosecond;
// The threads that wait for one fence are woken within this time of one another.
constexpr Duration kFenceLatency = kMillisecond;
// Markers are switched off before the rest, so a frame that has no end hung only if others go on this long.
constexpr Duration kSureHang = kSecond;

// --- The app in front

// The launcher and the system's bars draw around every app, and an app without the focus is behind another.
// Their frames count for this share.
constexpr double kWeightOfBystander = 0.25;
// An app that is none of those and drew this many frames is in front, however many they drew.
constexpr size_t kFewestFramesInFront = 20;

}  // namespace stallscope::android
