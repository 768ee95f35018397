// The kernel's classes (their MOF definitions), and the records that merging adds. The id is the opcode.
#include "formats/etl/builtin_layouts.h"
#include "formats/etl/providers.h"

namespace stallscope::etl {
namespace {

// clang-format off
constexpr BuiltinEvent kHeader[] = {
    {0, 0, "Header", "BufferSize:u32 Version:x32 ProviderVersion:u32 NumberOfProcessors:u32 EndTime:time "
        "TimerResolution:u32 MaxFileSize:u32 LogFileMode:x32 BuffersWritten:u32 StartBuffers:u32 PointerSize:u32 "
        "EventsLost:u32 CPUSpeed:u32 LoggerName:ptr LogFileName:ptr TimeZoneInformation:bin(176) BootTime:time "
        "PerfFreq:u64 StartTime:time ReservedFlags:u32 BuffersLost:u32 SessionNameString:wstr LogFileNameString:wstr"},
    {5, 0, "Extension", "GroupMasks:x32[8] KernelEventVersion:u32"},
    {8, 0, "RundownComplete", ""},
    {32, 0, "EndExtension", "=5"},
    {80, 0, "PartitionInfo", ""},
};
constexpr BuiltinEvent kDisk[] = {
    {10, 2, "Read", "DiskNumber:u32 IrpFlags:x32 TransferSize:u32 Reserved:u32 ByteOffset:u64 FileObject:ptr Irp:ptr HighResResponseTime:u64"},
    {10, 3, "Read", "DiskNumber:u32 IrpFlags:x32 TransferSize:u32 Reserved:u32 ByteOffset:u64 FileObject:ptr Irp:ptr HighResResponseTime:u64 IssuingThreadId:u32"},
    {11, 2, "Write", "=10"},
    {12, 2, "ReadInit", "Irp:ptr IssuingThreadId:u32"},
    {13, 2, "WriteInit", "=12"},
    {14, 2, "FlushBuffers", "DiskNumber:u32 IrpFlags:x32 HighResResponseTime:u64 Irp:ptr IssuingThreadId:u32"},
    {15, 2, "FlushInit", "=12"},
};
constexpr BuiltinEvent kMemory[] = {
    {32, 2, "HardFault", "InitialTime:i64 ReadOffset:u64 VirtualAddress:ptr FileObject:ptr TThreadId:u32 ByteCount:u32"},
};
constexpr std::string_view kImageFields =
    "ImageBase:ptr ImageSize:ptr ProcessId:u32 ImageCheckSum:x32 TimeDateStamp:x32 Signature:x32 DefaultBase:ptr "
    "Reserved:bin(16) FileName:wstr";
constexpr BuiltinEvent kProcess[] = {
    {1, 2, "Start", "UniqueProcessKey:ptr ProcessId:u32 ParentId:u32 SessionId:i32 ExitStatus:i32 UserSID:user "
        "ImageFileName:str CommandLine:wstr"},
    {1, 3, "Start", "UniqueProcessKey:ptr ProcessId:u32 ParentId:u32 SessionId:i32 ExitStatus:i32 "
        "DirectoryTableBase:ptr UserSID:user ImageFileName:str CommandLine:wstr"},
    {1, 4, "Start", "UniqueProcessKey:ptr ProcessId:u32 ParentId:u32 SessionId:i32 ExitStatus:i32 "
        "DirectoryTableBase:ptr Flags:x32 UserSID:user ImageFileName:str CommandLine:wstr PackageFullName:wstr "
        "ApplicationId:wstr ExitTime:time"},
    {2, 2, "End", "=1"},
    {3, 2, "DCStart", "=1"},
    {4, 2, "DCEnd", "=1"},
    {10, 2, "ImageLoad", kImageFields},
    {11, 2, "Terminate", "ProcessId:u32"},
    {32, 2, "PerfCtr", "ProcessId:u32 PageFaultCount:u32 HandleCount:u32"},
    {33, 2, "PerfCtrRundown", "=32"},
    {39, 2, "Defunct", "=1"},
};
constexpr BuiltinEvent kFile[] = {
    {0, 2, "Name", "FileObject:ptr FileName:wstr"},
    {32, 2, "FileCreate", "=0"},
    {35, 2, "FileDelete", "=0"},
    {36, 2, "FileRundown", "=0"},
};
constexpr BuiltinEvent kThread[] = {
    {1, 2, "Start", "ProcessId:u32 TThreadId:u32 StackBase:ptr StackLimit:ptr UserStackBase:ptr UserStackLimit:ptr "
        "StartAddr:ptr Win32StartAddr:ptr TebBase:ptr SubProcessTag:u32"},
    {1, 3, "Start", "ProcessId:u32 TThreadId:u32 StackBase:ptr StackLimit:ptr UserStackBase:ptr UserStackLimit:ptr "
        "Affinity:ptr Win32StartAddr:ptr TebBase:ptr SubProcessTag:u32 BasePriority:u8 PagePriority:u8 IoPriority:u8 "
        "ThreadFlags:u8 ThreadName:wstr"},
    {2, 2, "End", "=1"},
    {3, 2, "DCStart", "=1"},
    {4, 2, "DCEnd", "=1"},
    {36, 2, "CSwitch", "NewThreadId:u32 OldThreadId:u32 NewThreadPriority:i8 OldThreadPriority:i8 PreviousCState:u8 "
        "SpareByte:i8 OldThreadWaitReason:u8 OldThreadWaitMode:u8 OldThreadState:u8 OldThreadWaitIdealProcessor:u8 "
        "NewThreadWaitTime:u32 OldThreadRemainingQuantum:i32"},
    {37, 2, "CompactCSwitch", "FirstTimeStamp:i64 ThreadIds:u32[16] BasePriorities:i8[16]"},
    {50, 2, "ReadyThread", "TThreadId:u32 AdjustReason:i8 AdjustIncrement:i8 Flag:u8 Reserved:u8"},
    {72, 2, "SetName", "ProcessId:u32 ThreadId:u32 ThreadName:wstr"},
};
constexpr BuiltinEvent kConfig[] = {
    {10, 0, "CPU", "MHz:u32 NumberOfProcessors:u32 MemSize:u32 PageSize:u32 AllocationGranularity:u32 ComputerName:wstr(256)"},
    {11, 0, "PhyDisk", ""}, {12, 0, "LogDisk", ""}, {13, 0, "NIC", ""}, {14, 0, "Video", ""},
    {15, 0, "Services", ""}, {16, 0, "Power", ""}, {21, 0, "IRQ", ""}, {22, 0, "PnP", ""},
};
constexpr BuiltinEvent kPerfInfo[] = {
    {34, 0, "Mark", "Message:str"},
    {46, 2, "SampleProfile", "InstructionPointer:ptr ThreadId:u32 Count:u16 Flags:u8 Rank:u8"},
    {50, 2, "ISR-MSI", "InitialTime:i64 Routine:ptr ReturnValue:u8 Vector:u16 Reserved:u8 MessageNumber:u32"},
    {66, 2, "ThreadedDPC", "=68"},
    {67, 2, "ISR", "InitialTime:i64 Routine:ptr ReturnValue:u8 Vector:u16 Reserved:u8"},
    {68, 2, "DPC", "InitialTime:i64 Routine:ptr"},
    {69, 2, "TimerDPC", "=68"},
    {73, 2, "CollectionStart", "Source:u32 NewInterval:u32 OldInterval:u32 SourceName:wstr"},
    {74, 2, "CollectionEnd", "=73"},
};
constexpr BuiltinEvent kImage[] = {
    {2, 2, "Unload", kImageFields}, {3, 2, "DCStart", "=2"}, {4, 2, "DCEnd", "=2"}, {10, 2, "Load", "=2"},
    {33, 0, "KernelBase", "ImageBase:ptr"},
};
constexpr BuiltinEvent kStack[] = {
    {32, 0, "Stack", "EventTimeStamp:i64 StackProcess:u32 StackThread:u32 Frames:ptr[]"},
    {35, 0, "KeyDelete", "StackKey:ptr Frames:ptr[]"},
    {36, 0, "KeyRundown", "=35"},
    {37, 0, "KeyKernel", "EventTimeStamp:i64 StackProcess:u32 StackThread:u32 StackKey:ptr"},
    {38, 0, "KeyUser", "=37"},
};
constexpr BuiltinEvent kImageId[] = {
    {0, 0, "ImageID", "ImageBase:ptr ImageSize:ptr ProcessId:u32 TimeDateStamp:x32 OriginalFileName:wstr"},
    {36, 0, "DbgID_RSDS", "ImageBase:ptr ProcessId:u32 GuidSig:guid Age:u32 PdbFileName:str"},
    {37, 0, "DbgID_ILRSDS", "=36"},
    {64, 0, "FileVersion", "ImageSize:u32 TimeDateStamp:x32 OrigFileName:wstr FileDescription:wstr FileVersion:wstr "
        "BinFileVersion:wstr VerLanguage:wstr ProductName:wstr CompanyName:wstr ProductVersion:wstr FileId:wstr ProgramId:wstr"},
};
constexpr BuiltinEvent kSystemFacts[] = {
    {32, 0, "BuildInfo", "InstallDate:time BuildLab:wstr ProductName:wstr"},
    {33, 0, "SystemPaths", "SystemDirectory:wstr SystemWindowsDirectory:wstr"},
    {35, 0, "VolumeMapping", "NtPath:wstr DosPath:wstr"},
};
constexpr BuiltinEvent kSchema[] = {
    {32, 0, "EventInfo", "ProviderGuid:guid EventGuid:guid Id:u16 Version:u8"},
    {33, 0, "EventMapInfo", "ProviderGuid:guid"},
};

constexpr BuiltinProvider kProviders[] = {
    {kGuidOfGroup[kHeaderGroup], "", kHeader}, {kGuidOfGroup[kDiskGroup], "", kDisk},
    {kGuidOfGroup[kMemoryGroup], "", kMemory}, {kGuidOfGroup[kProcessGroup], "", kProcess},
    {kGuidOfGroup[kFileGroup], "", kFile}, {kGuidOfGroup[kThreadGroup], "", kThread},
    {kGuidOfGroup[kConfigGroup], "", kConfig}, {kGuidOfGroup[kPerfInfoGroup], "", kPerfInfo},
    {kGuidOfGroup[kImageGroup], "", kImage}, {kGuidOfGroup[kStackGroup], "", kStack},
    {kImageIdClass, "ImageID", kImageId}, {kSystemFactsClass, "SysConfigEx", kSystemFacts},
    {kSchemaClass, "MetaData", kSchema},
};
// clang-format on

}  // namespace

std::span<const BuiltinProvider> KernelLayouts() { return kProviders; }

}  // namespace stallscope::etl
