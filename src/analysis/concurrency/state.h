#pragma once

#include <array>
#include <cstdint>

#include "analysis/waits/states.h"

namespace stallscope::concurrency {

// What a thread is doing, or why it is not running.
enum class State : uint8_t {
  kExecution,
  kSynchronization,
  kIo,
  kSleep,
  kMemory,
  kUi,
  kGpu,  // A GPU job, a flip or a vsync.
  kPreemption,
  kReady,  // Woken, but not yet on a core.
  kUnknown,
};

// The views' categories are coarser than the kinds of wait.
constexpr State StateOf(WaitKind kind) {
  using enum WaitKind;
  switch (kind) {
    case kPreempted:
    case kThrottled:
      return State::kPreemption;
    case kYield:
    case kStopped:
    case kSleep:
      return State::kSleep;
    case kLock:
    case kCondition:
    case kThread:
      return State::kSynchronization;
    case kPeer:
    case kFile:
    case kDevice:
      return State::kIo;
    case kPageFault:
    case kReclaim:
      return State::kMemory;
    case kWindowMessage:
      return State::kUi;
    case kGpu:
    case kDisplay:
      return State::kGpu;
    case kUnknown:
      break;
  }
  return State::kUnknown;
}

struct StateName {
  State state;
  const char* key;  // For scripts.
  const char* title;
};

inline constexpr std::array<StateName, 10> kStates{{
    {State::kExecution, "execution", "Execution"},
    {State::kSynchronization, "synchronization", "Synchronization"},
    {State::kIo, "io", "I/O"},
    {State::kSleep, "sleep", "Sleep"},
    {State::kMemory, "memory", "Memory Management"},
    {State::kUi, "ui", "UI Processing"},
    {State::kGpu, "gpu", "GPU or Display"},
    {State::kPreemption, "preemption", "Preemption"},
    {State::kReady, "ready", "Ready"},
    {State::kUnknown, "unknown", "Unknown"},
}};

constexpr const char* TitleOf(State state) { return kStates[static_cast<uint8_t>(state)].title; }
constexpr const char* KeyOf(State state) { return kStates[static_cast<uint8_t>(state)].key; }

// Who has a core, a GPU engine or a disk. Only a core can be the system's.
enum class User : uint8_t { kSubject, kSystem, kOther, kUnknown, kIdle };

}  // namespace stallscope::concurrency
