// The .NET runtime and the HTTP server, from their manifests. A later version only appends fields, unless it
// has an entry of its own.
#include "formats/etl/builtin_layouts.h"

namespace stallscope::etl {
namespace {

// clang-format off
constexpr BuiltinEvent kDotNet[] = {
    {1, 1, "GC/Start", "Count:u32 Depth:u32 Reason:u32 Type:u32 ClrInstanceID:u16 ClientSequenceNumber:u64"},
    {2, 1, "GC/Stop", "Count:u32 Depth:u32 ClrInstanceID:u16"},
    {3, 0, "GC/RestartEEStop", "ClrInstanceID:u16"}, {7, 0, "GC/RestartEEStart", "=3"}, {8, 0, "GC/SuspendEEStop", "=3"},
    {11, 0, "GC/CreateConcurrentThread", "=3"}, {12, 0, "GC/TerminateConcurrentThread", "=3"}, {14, 0, "GC/FinalizersStart", "=3"},
    {4, 1, "GC/HeapStats", "GenerationSize0:u64 TotalPromotedSize0:u64 GenerationSize1:u64 TotalPromotedSize1:u64 GenerationSize2:u64 "
        "TotalPromotedSize2:u64 GenerationSize3:u64 TotalPromotedSize3:u64 FinalizationPromotedSize:u64 "
        "FinalizationPromotedCount:u64 PinnedObjectCount:u32 SinkBlockCount:u32 GCHandleCount:u32 ClrInstanceID:u16"},
    {5, 0, "GC/CreateSegment", "Address:x64 Size:u64 Type:u32 ClrInstanceID:u16"},
    {6, 0, "GC/FreeSegment", "Address:x64 ClrInstanceID:u16"},
    {9, 1, "GC/SuspendEEStart", "Reason:u32 Count:u32 ClrInstanceID:u16"},
    {10, 0, "GC/AllocationTick", "AllocationAmount:u32 AllocationKind:u32 ClrInstanceID:u16 AllocationAmount64:u64 TypeID:ptr "
        "TypeName:wstr HeapIndex:u32 Address:ptr"},
    {13, 0, "GC/FinalizersStop", "Count:u32 ClrInstanceID:u16"},
    {29, 0, "GC/FinalizeObject", "TypeID:ptr ObjectID:ptr ClrInstanceID:u16"},
    {33, 0, "GC/PinObjectAtGCTime", "HandleID:ptr ObjectID:ptr ObjectSize:u64 TypeName:wstr ClrInstanceID:u16"},
    {35, 0, "GC/Triggered", "Reason:u32 ClrInstanceID:u16"},
    {202, 0, "GC/Mark", "HeapNum:u32 ClrInstanceID:u16 Type:u32 Bytes:u64"},
    {204, 3, "GC/PerHeapHistory", "ClrInstanceID:u16 FreeListAllocated:size FreeListRejected:size EndOfSegAllocated:size "
        "CondemnedAllocated:size PinnedAllocated:size PinnedAllocatedAdvance:size RunningFreeListEfficiency:u32 "
        "CondemnReasons0:x32 CondemnReasons1:x32 CompactMechanisms:x32 ExpandMechanisms:x32 HeapIndex:u32 ExtraGen0Commit:size "
        "Count:u32 Values:size[]"},
    {205, 2, "GC/GlobalHeapHistory", "FinalYoungestDesired:u64 NumHeaps:i32 CondemnedGeneration:u32 Gen0ReductionCount:u32 Reason:u32 "
        "GlobalMechanisms:x32 ClrInstanceID:u16 PauseMode:u32 MemoryPressure:u32"},
    {50, 0, "ThreadPoolWorkerThread/Start", "ActiveWorkerThreadCount:u32 RetiredWorkerThreadCount:u32 ClrInstanceID:u16"},
    {51, 0, "ThreadPoolWorkerThread/Stop", "=50"}, {57, 0, "ThreadPoolWorkerThread/Wait", "=50"},
    {80, 0, "Exception/Start", "ExceptionType:wstr ExceptionMessage:wstr ExceptionEIP:ptr ExceptionHRESULT:x32 ExceptionFlags:u16 "
        "ClrInstanceID:u16"},
    {81, 0, "Contention/Start", "ContentionFlags:u8 ClrInstanceID:u16"}, {91, 0, "Contention/Stop", "=81"},
    {82, 0, "ClrStack/Walk", "ClrInstanceID:u16 Reserved1:u8 Reserved2:u8 FrameCount:u32 Stack:ptr[]"},
    {141, 0, "Method/Load", "MethodID:x64 ModuleID:x64 MethodStartAddress:x64 MethodSize:u32 MethodToken:x32 MethodFlags:x32 "
        "ClrInstanceID:u16 ReJITID:u64"},
    {142, 0, "Method/Unload", "=141"},
    {143, 0, "Method/LoadVerbose", "MethodID:x64 ModuleID:x64 MethodStartAddress:x64 MethodSize:u32 MethodToken:x32 MethodFlags:x32 "
        "MethodNamespace:wstr MethodName:wstr MethodSignature:wstr ClrInstanceID:u16 ReJITID:u64"},
    {144, 0, "Method/UnloadVerbose", "=143"},
    {145, 0, "Method/JittingStarted", "MethodID:x64 ModuleID:x64 MethodToken:x32 MethodILSize:u32 MethodNamespace:wstr MethodName:wstr "
        "MethodSignature:wstr ClrInstanceID:u16"},
    {190, 0, "Method/MethodILToNativeMap", "MethodID:x64 ReJITID:u64 MethodExtent:u8 CountOfMapEntries:u16 "
        "ILOffsets:u32[CountOfMapEntries] NativeOffsets:u32[CountOfMapEntries] ClrInstanceID:u16"},
    {151, 0, "Loader/DomainModuleLoad", "ModuleID:x64 AssemblyID:x64 AppDomainID:x64 ModuleFlags:x32 Reserved1:u32 ModuleILPath:wstr "
        "ModuleNativePath:wstr ClrInstanceID:u16"},
    {152, 0, "Loader/ModuleLoad", "ModuleID:x64 AssemblyID:x64 ModuleFlags:x32 Reserved1:u32 ModuleILPath:wstr ModuleNativePath:wstr "
        "ClrInstanceID:u16 ManagedPdbSignature:guid ManagedPdbAge:u32 ManagedPdbBuildPath:wstr NativePdbSignature:guid "
        "NativePdbAge:u32 NativePdbBuildPath:wstr"},
    {153, 0, "Loader/ModuleUnload", "=152"},
    {154, 1, "Loader/AssemblyLoad", "AssemblyID:x64 AppDomainID:x64 BindingID:x64 AssemblyFlags:x32 FullyQualifiedAssemblyName:wstr "
        "ClrInstanceID:u16"},
    {155, 1, "Loader/AssemblyUnload", "=154"},
    {156, 0, "Loader/AppDomainLoad", "AppDomainID:x64 AppDomainFlags:x32 AppDomainName:wstr AppDomainIndex:u32 ClrInstanceID:u16"},
    {157, 0, "Loader/AppDomainUnload", "=156"},
    {187, 0, "Runtime/Start", "ClrInstanceID:u16 Sku:u16 BclMajorVersion:u16 BclMinorVersion:u16 BclBuildNumber:u16 BclQfeNumber:u16 "
        "VMMajorVersion:u16 VMMinorVersion:u16 VMBuildNumber:u16 VMQfeNumber:u16 StartupFlags:x32 StartupMode:u8 CommandLine:wstr "
        "ComObjectGuid:guid RuntimeDllPath:wstr"},
};

constexpr BuiltinEvent kHttp[] = {
    {1, 0, "RecvReq", "RequestId:x64 ConnectionId:x64 RemoteAddrLength:u32 RemoteAddr:bin(RemoteAddrLength)"},
    {2, 0, "Parse", "RequestObj:ptr HttpVerb:u32 Url:wstr"},
    {3, 0, "Deliver", "RequestObj:ptr RequestId:x64 SiteId:u32 RequestQueueName:wstr Url:wstr Status:x32"},
    {4, 0, "RecvResp", "RequestId:x64 ConnectionId:x64 StatusCode:u16 Verb:str HeaderLength:u32 EntityChunkCount:u16 CachePolicy:u32"},
    {8, 0, "FastResp", "=4"},
    {5, 0, "RecvRespLast", "RequestId:x64"}, {7, 0, "RecvBodyLast", "=5"}, {9, 0, "FastRespLast", "=5"},
    {6, 0, "RecvBody", "RequestId:x64 ConnectionId:x64"},
    {10, 0, "SendComplete", "RequestId:x64 HttpStatus:u16"},
    {11, 0, "CachedAndSend", "=10"}, {12, 0, "FastSend", "=10"}, {13, 0, "ZeroSend", "=10"}, {14, 0, "LastSndError", "=10"},
    {21, 0, "ConnConnect", "ConnectionObj:ptr LocalAddrLength:u32 LocalAddr:bin(LocalAddrLength) RemoteAddrLength:u32 "
        "RemoteAddr:bin(RemoteAddrLength)"},
    {22, 0, "ConnIdAssgn", "RequestId:x64 ConnectionId:x64 ConnectionObj:ptr"},
    {23, 0, "ConnClose", "ConnectionObj:ptr Abortive:u32"},
    {24, 0, "ConnCleanup", "ConnectionObj:ptr"},
    {51, 0, "LogFileWrite", "Status:x32 Handle:ptr Type:u32 Group:u32 Format:u32 ResType:str SiteId:u32"},
};
// clang-format on

}  // namespace

std::span<const BuiltinEvent> DotNetLayouts() { return kDotNet; }
std::span<const BuiltinEvent> HttpServiceLayouts() { return kHttp; }

}  // namespace stallscope::etl
