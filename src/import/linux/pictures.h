// Which of a process's calls showed a picture. One picture passes through several libraries, nested on one
// thread or later on another, and may be put in pieces; it must count once.
#pragma once

#include <vector>

#include "model/gpu.h"

namespace stallscope::linux_import {

// From the program down to the window system. OpenGL is above Vulkan, since a driver may build it on that.
enum class SwapLayer : uint8_t { kOpenGl, kVulkan, kToolkit, kCommit, kImage };

struct SwapCall {
  Present present;
  SwapLayer layer = SwapLayer::kOpenGl;
  uint64_t place = 0;      // Where in its surface an image was put.
  bool is_probed = false;  // Or else the Vulkan layer reported it.
  bool is_timed = false;   // The Vulkan layer saw it, and has given it a zone.
};

// The outermost calls of the layers that count, sorted by surface and then by time.
std::vector<SwapCall> ChooseSwaps(std::vector<SwapCall> calls);

// Of what ChooseSwaps gives: one for each picture, from the first of its pieces to the last.
std::vector<SwapCall> JoinPieces(const std::vector<SwapCall>& calls);

}  // namespace stallscope::linux_import
