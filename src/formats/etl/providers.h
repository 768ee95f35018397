// The providers and kernel classes that Stallscope knows by heart.
#pragma once

#include <array>

#include "formats/etl/guid.h"

namespace stallscope::etl {

// Kernel records name their class by a group number in place of a GUID.
enum Group : uint8_t {
  kHeaderGroup = 0,
  kDiskGroup = 1,
  kMemoryGroup = 2,
  kProcessGroup = 3,
  kFileGroup = 4,
  kThreadGroup = 5,
  kTcpGroup = 6,
  kRegistryGroup = 9,
  kUdpGroup = 8,
  kConfigGroup = 11,
  kPerfInfoGroup = 15,
  kImageGroup = 20,
  kStackGroup = 24,
};

struct KernelClass {
  uint8_t group;
  std::string_view name;
  Guid guid;
};

inline constexpr std::array<KernelClass, 13> kKernelClasses{{
    {kHeaderGroup, "EventTrace", Guid::Parse("68fdd900-4a3e-11d1-84f4-0000f80464e3")},
    {kDiskGroup, "DiskIo", Guid::Parse("3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c")},
    {kMemoryGroup, "PageFault", Guid::Parse("3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c")},
    {kProcessGroup, "Process", Guid::Parse("3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c")},
    {kFileGroup, "FileIo", Guid::Parse("90cbdc39-4a3e-11d1-84f4-0000f80464e3")},
    {kThreadGroup, "Thread", Guid::Parse("3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c")},
    {kTcpGroup, "TcpIp", Guid::Parse("9a280ac0-c8e0-11d1-84e2-00c04fb998a2")},
    {kUdpGroup, "UdpIp", Guid::Parse("bf3a50c5-a9c9-4988-a005-2df0b7c80f80")},
    {kRegistryGroup, "Registry", Guid::Parse("ae53722e-c863-11d2-8659-00c04fa321a1")},
    {kConfigGroup, "SystemConfig", Guid::Parse("01853a65-418f-4f36-aefc-dc0f1d2fd235")},
    {kPerfInfoGroup, "PerfInfo", Guid::Parse("ce1dbfb4-137e-4da6-87b0-3f59aa102cbc")},
    {kImageGroup, "Image", Guid::Parse("2cb15d1d-5fc1-11d2-abe1-00a0c911f518")},
    {kStackGroup, "StackWalk", Guid::Parse("def2fe46-7bd6-4b80-bd94-f57fe20d0ce3")},
}};

// A group without a known GUID gets one that holds just its number.
inline constexpr std::array<Guid, 256> kGuidOfGroup = [] {
  std::array<Guid, 256> guids;
  for (size_t group = 0; group < guids.size(); ++group) guids[group].low = group;
  for (const KernelClass& known : kKernelClasses) guids[known.group] = known.guid;
  return guids;
}();

inline constexpr Guid kSchemaClass = Guid::Parse("bbccf6c1-6cd1-48c4-80ff-839482e37671");
inline constexpr Guid kImageIdClass = Guid::Parse("b3e675d7-2554-4f18-830b-2762732560de");
inline constexpr Guid kSystemFactsClass = Guid::Parse("9b79ee91-b5fd-41c0-a243-4248e266e9d0");
inline constexpr Guid kWinSatClass = Guid::Parse("ed54dff8-c409-4cf6-bf83-05e1e61a09c4");
inline constexpr Guid kDotNetRuntime = Guid::Parse("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4");
inline constexpr Guid kDotNetRundown = Guid::Parse("a669021c-c450-4609-a035-5af59af4df18");
inline constexpr Guid kDotNetPrivate = Guid::Parse("763fd754-7086-4dfe-95eb-c01a46faf4ca");
inline constexpr Guid kHttpService = Guid::Parse("dd5ef90a-6398-47a4-ad34-4dcecdef795f");
inline constexpr Guid kDxgKrnl = Guid::Parse("802ec45a-1e99-4b83-9920-87c98277ba9d");
inline constexpr Guid kDxgi = Guid::Parse("ca11c036-0102-4a2d-a6ad-f03cfed5d3c9");
inline constexpr Guid kD3d9 = Guid::Parse("783aca0a-790e-4d7f-8451-aa850511c6b9");
inline constexpr Guid kDwmCore = Guid::Parse("9e9bba3c-2e38-40cb-99f4-9e8281425164");
inline constexpr Guid kDwmCoreOfWindows7 = Guid::Parse("8c9dd1ad-e6e5-4b07-b455-684a9d879900");
inline constexpr Guid kWin32k = Guid::Parse("8c416c79-d49b-4f01-a467-e56d3aa8234c");
inline constexpr Guid kWin32kOfWindows7 = Guid::Parse("e7ef96be-969f-414f-97d7-3ddb7b558ccc");
inline constexpr Guid kNvidiaDisplay = Guid::Parse("ae4f8626-8265-40d1-a70b-11b64240e8e9");
inline constexpr Guid kKernelProcess = Guid::Parse("22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716");
inline constexpr Guid kSteamVr = Guid::Parse("8f8f13b1-60eb-4b6a-a433-de86104115ac");
inline constexpr Guid kPix = Guid::Parse("8819ca17-7faa-4184-afb7-a4120ca793cd");
inline constexpr Guid kMultiMain = Guid::Parse("231cf54b-22a0-49e4-a59a-47052a30ffed");
inline constexpr Guid kMultiWorker = Guid::Parse("e9c3da11-e2a5-48fd-9cd3-17e7c764d303");
inline constexpr Guid kMultiFrameRate = Guid::Parse("2b25961d-ba6e-4d79-bec7-3605366e2e09");
inline constexpr Guid kMultiInput = Guid::Parse("70e2503b-c6f3-4780-b323-bd8ed0c61bf8");

}  // namespace stallscope::etl
