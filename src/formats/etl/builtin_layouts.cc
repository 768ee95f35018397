#include "formats/etl/builtin_layouts.h"

#include <cassert>
#include <tuple>

#include "base/text.h"
#include "formats/etl/providers.h"
#include "formats/etl/schema_sources.h"

namespace stallscope::etl {
namespace {

// clang-format off
constexpr BuiltinEvent kDxgiEvents[] = {
    {42, 0, "Present/Start", "pIDXGISwapChain:ptr Flags:x32 SyncInterval:u32"},
    {43, 0, "Present/Stop", "Result:x32"},
    {55, 0, "PresentMultiplaneOverlay/Start", "=42"},
    {56, 0, "PresentMultiplaneOverlay/Stop", "=43"},
};
constexpr BuiltinEvent kD3d9Events[] = {
    {1, 0, "Present/Start", "pSwapchain:ptr Flags:x32"},
    {2, 0, "Present/Stop", "Result:x32"},
};
constexpr BuiltinEvent kWin32kEvents[] = {
    {2, 0, "FocusChange", "OldThreadId:u32 NewThreadId:u32"},
    {26, 0, "FocusedProcessChange", "SessionId:u32 OldProcessId:u32 NewProcessId:u32"},
    // Windows 7 has only the two above.
    {63, 0, "RetrieveInputMessage", "CallbackCount:i8 hwnd:ptr WParam:ptr LParam:ptr message:u32 inputReadyTimeMs:u32 flags:x32"},
    {73, 0, "InputDeviceRead/Stop", "DeviceType:i32 dwFlags:x32"},
    {201, 0, "TokenCompositionSurfaceObject", "pToken:ptr pCompositionSurfaceObject:ptr SwapChainIndex:u32 PresentCount:u64 "
        "CompositionSurfaceLuid:x64 BindId:u64"},
    {201, 1, "TokenCompositionSurfaceObject", "pToken:ptr pCompositionSurfaceObject:ptr SwapChainIndex:u32 PresentCount:u64 "
        "CompositionSurfaceLuid:x64 BindId:u64 FlipInterval:u32 DestWidth:u32 DestHeight:u32"},
    {301, 0, "TokenStateChanged", "pCompositionSurfaceObject:ptr SwapChainIndex:u32 PresentCount:u32 FenceValue:u64 NewState:u32 "
        "IndependentFlip:bool SkipIndependentFlip:bool CompositionSurfaceLuid:x64 BindId:u64"},
};
constexpr BuiltinEvent kDwmCoreEvents[] = {
    {15, 0, "SchedulePresent/Start", ""},
    {64, 0, "GetPresentHistory", ""},
    // Windows 7 has only the two above.
    {69, 0, "FlipChain/Pending", "ulFlipChain:x64 hwnd:x64 ulSerialNumber:u64"},
    {70, 0, "FlipChain/Complete", "=69"},
    {101, 0, "FlipChain/Dirty", "=69"},
    {196, 0, "ScheduleSurfaceUpdate", "luidSurface:x64 bindId:u64 PresentCount:u64 fenceValue:u64"},
    {466, 0, "Windowed_Dx_Blt_Consumed", "hWnd:x64 displayAdapterLuid:x64 renderAdapterLuid:x64 vidPnSourceId:u32 "
        "vidPnTargetId:u32 uniqueId:u32"},
    {467, 0, "Windowed_Dx_Flip_Consumed", "hWnd:x64 displayAdapterLuid:x64 renderAdapterLuid:x64 vidPnSourceId:u32 "
        "vidPnTargetId:u32 uniqueId:u32 surfaceLuid:x64 bindId:u64 presentCount:u32"},
    {468, 0, "Dx_Flip_Consumed", "displayAdapterLuid:x64 renderAdapterLuid:x64 vidPnSourceId:u32 vidPnTargetId:u32 "
        "uniqueId:u32 surfaceLuid:x64 bindId:u64 presentCount:u32"},
};
// The driver registers no manifest. The names are PresentMon's, which does not read the second field.
constexpr BuiltinEvent kNvidiaDisplayEvents[] = {{1, 0, "FlipRequest", "alloc:x64 unknown:x64 ts:u64 vidPnSourceId:u32 token:u32"}};
constexpr BuiltinEvent kKernelProcessEvents[] = {
    {1, 0, "ProcessStart/Start", "ProcessID:u32 CreateTime:time ParentProcessID:u32 SessionID:u32 ImageName:wstr"},
    {1, 1, "ProcessStart/Start", "ProcessID:u32 CreateTime:time ParentProcessID:u32 SessionID:u32 Flags:x32 ImageName:wstr"},
    {1, 3, "ProcessStart/Start", "ProcessID:u32 ProcessSequenceNumber:u64 CreateTime:time ParentProcessID:u32 "
        "ParentProcessSequenceNumber:u64 SessionID:u32 Flags:x32 ProcessTokenElevationType:u32 "
        "ProcessTokenIsElevated:u32 MandatoryLabel:sid ImageName:wstr"},
    {2, 0, "ProcessStop/Stop", "ProcessID:u32 CreateTime:time ExitTime:time ExitCode:x32 TokenElevationType:u32 HandleCount:u32 "
        "CommitCharge:u64 CommitPeak:u64 ImageName:str"},
    {2, 1, "ProcessStop/Stop", "ProcessID:u32 CreateTime:time ExitTime:time ExitCode:x32 TokenElevationType:u32 HandleCount:u32 "
        "CommitCharge:u64 CommitPeak:u64 CPUCycleCount:u64 ReadOperationCount:u32 WriteOperationCount:u32 "
        "ReadTransferKiloBytes:u32 WriteTransferKiloBytes:u32 HardFaultCount:u32 ImageName:str"},
    {2, 2, "ProcessStop/Stop", "ProcessID:u32 ProcessSequenceNumber:u64 CreateTime:time ExitTime:time ExitCode:x32 "
        "TokenElevationType:u32 HandleCount:u32 CommitCharge:u64 CommitPeak:u64 CPUCycleCount:u64 ReadOperationCount:u32 "
        "WriteOperationCount:u32 ReadTransferKiloBytes:u32 WriteTransferKiloBytes:u32 HardFaultCount:u32 ImageName:str"},
    {3, 0, "ThreadStart/Start", "ProcessID:u32 ThreadID:u32 StackBase:ptr StackLimit:ptr UserStackBase:ptr "
        "UserStackLimit:ptr StartAddr:ptr Win32StartAddr:ptr TebBase:ptr SubProcessTag:u32 CycleTime:u64"},
    {4, 0, "ThreadStop/Stop", "=3"},
    {5, 0, "ImageLoad", "ImageBase:ptr ImageSize:ptr ProcessID:u32 ImageCheckSum:x32 TimeDateStamp:x32 DefaultBase:ptr ImageName:wstr"},
    {6, 0, "ImageUnload", "=5"},
    {7, 0, "CpuBasePriorityChange", "ProcessID:u32 ThreadID:u32 OldPriority:u8 NewPriority:u8"},
    {8, 0, "CpuPriorityChange", "=7"},
    {9, 0, "PagePriorityChange", "=7"},
    {10, 0, "IoPriorityChange", "=7"},
    {15, 0, "ProcessRundown", "ProcessID:u32 CreateTime:time ParentProcessID:u32 SessionID:u32 Flags:x32 ImageName:wstr"},
    {15, 1, "ProcessRundown", "ProcessID:u32 ProcessSequenceNumber:u64 CreateTime:time ParentProcessID:u32 "
        "ParentProcessSequenceNumber:u64 SessionID:u32 Flags:x32 ProcessTokenElevationType:u32 "
        "ProcessTokenIsElevated:u32 MandatoryLabel:sid ImageName:wstr"},
};
constexpr BuiltinEvent kSteamVrEvents[] = {{0, 0, "Message", "Text:str"}};
constexpr BuiltinEvent kPixEvents[] = {
    {16, 0, "Allocation", "AllocatorId:u16 BaseAddress:ptr Size:u64 Metadata:u64"},
    {17, 0, "Free", "=16"},
    {18, 0, "TimingBlock", "ExtraData:u32 BufferSize:u32 Buffer:bin(BufferSize)"},
    {19, 0, "TimingHeader", "Version:u32 BufferSize:u32 Buffer:bin(BufferSize)"},
    {20, 0, "Counter", "Value:f32 Name:wstr"},
    {21, 0, "WakeFromFenceSignal", "EventHandle:x64"},
    {22, 0, "TimingBlock", "=18"},
};
constexpr BuiltinEvent kMultiMainEvents[] = {
    {100, 0, "Block/Begin", "Description:str Depth:i32"},
    {101, 0, "Block/End", "Description:str Depth:i32 DurationMs:f32"},
    {102, 0, "Mark", "Description:str"},
    {103, 0, "ThreadID", "ThreadID:i32 ThreadName:str"},
    {104, 0, "Mark1I", "Description:str Data1:i32"},
    {105, 0, "Mark2I", "Description:str Data1:i32 Data2:i32"},
    {106, 0, "Mark1F", "Description:str Data1:f32"},
    {107, 0, "Mark2F", "Description:str Data1:f32 Data2:f32"},
    {108, 0, "WorkingSet", "Name:wstr Process:wstr Counter:u32 PrivateKiB:u32 ProportionalKiB:u32 TotalKiB:u32"},
    {109, 0, "Battery", "PowerState:str Percent:f32 Rate:str"},
    {110, 0, "Frequency", "Name:wstr MHz:f64"},
    {111, 0, "Power", "Name:wstr Watts:f64 MilliwattHours:f64"},
    {112, 0, "Temperature", "Name:wstr Celsius:f64 MaximumCelsius:f64"},
    {113, 0, "TimerInterval", "Milliseconds:f64"},
    {114, 0, "MarkW", "Description:wstr"},
    {115, 0, "Throttling", "MaximumMHz:f32 MeasuredMHz:f32 PromisedMHz:f32 Percent:f32 Status:wstr"},
    {116, 0, "Mark3F", "Description:str Data1:f32 Data2:f32 Data3:f32"},
    {117, 0, "Mark4F", "Description:str Data1:f32 Data2:f32 Data3:f32 Data4:f32"},
    {118, 0, "Mark3I", "Description:str Data1:i32 Data2:i32 Data3:i32"},
    {119, 0, "Mark4I", "Description:str Data1:i32 Data2:i32 Data3:i32 Data4:i32"},
    {120, 0, "Counter", "Sample:u32 Name:wstr Value:f64"},
};
constexpr BuiltinEvent kMultiFrameRateEvents[] = {{200, 0, "Frame", "Frame:i32 DurationMs:f32"}};
constexpr BuiltinEvent kMultiInputEvents[] = {
    {400, 0, "MouseDown", "Button:i32 Flags:x32 x:i32 y:i32"},
    {401, 0, "MouseUp", "=400"},
    {402, 0, "MouseMove", "Flags:x32 x:i32 y:i32"},
    {403, 0, "MouseWheel", "Flags:x32 Delta:i32 x:i32 y:i32"},
    {404, 0, "KeyDown", "VirtualKey:u32 KeyName:str RepeatCount:u32 Flags:x32"},
};

constexpr std::pair<std::string_view, InType> kTypeNames[] = {
    {"wstr", InType::kWideText}, {"str", InType::kText}, {"i8", InType::kI8}, {"u8", InType::kU8},
    {"u16", InType::kU16}, {"i32", InType::kI32}, {"u32", InType::kU32}, {"i64", InType::kI64},
    {"u64", InType::kU64}, {"f32", InType::kFloat}, {"f64", InType::kDouble}, {"bool", InType::kBool32},
    {"bin", InType::kBinary}, {"guid", InType::kGuid}, {"ptr", InType::kPointer}, {"time", InType::kFileTime},
    {"sid", InType::kSid}, {"x32", InType::kHex32}, {"x64", InType::kHex64}, {"user", InType::kUserSid},
    {"i16", InType::kI16}, {"size", InType::kSize}, {"ip4", InType::kIpV4}, {"ip6", InType::kIpV6}, {"port", InType::kPort},
};
// clang-format on

Extent ExtentOf(std::string_view text) {
  if (text.empty()) return {Extent::From::kRest};
  if (const auto fixed = ParseNumber<uint32_t>(text)) return {Extent::From::kLayout, *fixed};
  return {.from = Extent::From::kField, .field = std::string(text)};
}

std::vector<Property> ParseFields(std::string_view fields) {
  std::vector<Property> properties;
  std::string_view field;
  while (!fields.empty()) {
    std::tie(field, fields) = SplitOnce(fields, ' ');
    const auto [name, typed] = SplitOnce(field, ':');
    const auto [declared, map] = SplitOnce(typed, '#');
    const std::string_view type = declared.substr(0, declared.find_first_of("[("));
    const auto* known = std::ranges::find(kTypeNames, type, [](const auto& entry) { return entry.first; });
    assert(known != std::end(kTypeNames));
    Property& property = properties.emplace_back(Property{std::string(name), known->second});
    property.map = map;
    if (type.size() == declared.size()) continue;
    (declared.ends_with(']') ? property.count : property.length) =
        ExtentOf(declared.substr(type.size() + 1, declared.size() - type.size() - 2));
  }
  return properties;
}

void AddProvider(const BuiltinProvider& provider, Schemas& schemas) {
  const std::string& name = schemas.provider_names.emplace(provider.guid, provider.name).first->second;
  for (const BuiltinEvent& event : provider.events) {
    const bool is_alias = event.fields.starts_with('=');
    for (const BuiltinEvent& source : provider.events) {
      if (is_alias ? source.id != ParseNumber<uint16_t>(event.fields.substr(1)) : &source != &event) continue;
      schemas.layouts[{provider.guid, event.id, source.first_version}] = {name, std::string(event.name),
                                                                          ParseFields(source.fields)};
    }
  }
}

void AddNames(Guid provider, const BuiltinNames& run, Schemas& schemas) {
  ValueMap& map = schemas.maps[{provider, std::string(run.map)}];
  map.is_bit_flags = run.is_bit_flags;
  std::string_view name;
  std::string_view rest = run.names;
  for (uint32_t number = run.first; !rest.empty(); ++number) {
    std::tie(name, rest) = SplitOnce(rest, ' ');
    if (name != "-")
      map.names[run.is_bit_flags ? 1U << number : number] = std::string(run.prefix).append(name);
  }
}

const Schemas& Builtins() {
  static const Schemas builtins = [] {
    const BuiltinProvider providers[] = {
        {kDxgKrnl, "Microsoft-Windows-DxgKrnl", DxgKrnlLayouts()},
        {kDxgi, "Microsoft-Windows-DXGI", kDxgiEvents},
        {kD3d9, "Microsoft-Windows-D3D9", kD3d9Events},
        {kWin32k, "Microsoft-Windows-Win32k", kWin32kEvents},
        {kWin32kOfWindows7, "Microsoft-Windows-Win32k", std::span(kWin32kEvents).first(2)},
        {kDwmCore, "Microsoft-Windows-Dwm-Core", kDwmCoreEvents},
        {kDwmCoreOfWindows7, "Microsoft-Windows-Dwm-Core", std::span(kDwmCoreEvents).first(2)},
        {kNvidiaDisplay, "NVIDIA-DisplayDriver", kNvidiaDisplayEvents},
        {kKernelProcess, "Microsoft-Windows-Kernel-Process", kKernelProcessEvents},
        {kSteamVr, "SteamVR", kSteamVrEvents},
        {kPix, "Microsoft-Graphics-Tools-PixMarkers", kPixEvents},
        {kMultiMain, "Multi-Main", kMultiMainEvents},
        {kMultiWorker, "Multi-Worker", std::span(kMultiMainEvents).first(3)},
        {kMultiFrameRate, "Multi-FrameRate", kMultiFrameRateEvents},
        {kMultiInput, "Multi-Input", kMultiInputEvents},
        {kDotNetRuntime, "Microsoft-Windows-DotNETRuntime", DotNetLayouts()},
        {kDotNetRundown, "Microsoft-Windows-DotNETRuntimeRundown", {}},
        {kDotNetPrivate, "Microsoft-Windows-DotNETRuntimePrivate", {}},
        {kHttpService, "Microsoft-Windows-HttpService", HttpServiceLayouts()},
    };
    Schemas schemas;
    for (const KernelClass& known : kKernelClasses) schemas.provider_names.emplace(known.guid, known.name);
    for (const BuiltinProvider& provider : KernelLayouts()) AddProvider(provider, schemas);
    for (const BuiltinProvider& provider : providers) AddProvider(provider, schemas);
    for (const auto& [provider, runs] : NamesOfNumbers()) {
      for (const BuiltinNames& run : runs) AddNames(provider, run, schemas);
    }
    return schemas;
  }();
  return builtins;
}

}  // namespace

const Layout* FindBuiltinLayout(const Schemas::Key& key) {
  thread_local std::array<std::pair<Schemas::Key, const Layout*>, 127> recent{};
  auto& [known, layout] = recent[(key.provider.low + key.id) % recent.size()];
  if (known == key) return layout;
  known = key;
  const auto after = Builtins().layouts.upper_bound(key);
  if (after == Builtins().layouts.begin()) return layout = nullptr;
  const auto& [found, its_layout] = *std::prev(after);
  return layout = found.provider == key.provider && found.id == key.id ? &its_layout : nullptr;
}

const ValueMap* FindBuiltinMap(Guid provider, const std::string& name) {
  const auto found = Builtins().maps.find({provider, name});
  return found == Builtins().maps.end() ? nullptr : &found->second;
}

std::string_view BuiltinProviderName(Guid provider) {
  const auto found = Builtins().provider_names.find(provider);
  return found == Builtins().provider_names.end() ? std::string_view() : found->second;
}

}  // namespace stallscope::etl
