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
    {32, 2, "PerfCtr", "ProcessId:u32 PageFaultCount:u32 HandleCount:u32 Reserved:u32 PeakVirtualSize:size "
        "PeakWorkingSetSize:size PeakPagefileUsage:size QuotaPeakPagedPoolUsage:size QuotaPeakNonPagedPoolUsage:size "
        "VirtualSize:size WorkingSetSize:size PagefileUsage:size QuotaPagedPoolUsage:size QuotaNonPagedPoolUsage:size "
        "PrivatePageCount:size"},
    {33, 2, "PerfCtrRundown", "=32"},
    {39, 2, "Defunct", "=1"},
};
constexpr BuiltinEvent kFile[] = {
    {0, 2, "Name", "FileObject:ptr FileName:wstr"},
    {32, 2, "FileCreate", "=0"},
    {35, 2, "FileDelete", "=0"},
    {36, 2, "FileRundown", "=0"},
    {64, 2, "Create", "IrpPtr:ptr TTID:size FileObject:ptr CreateOptions:x32 FileAttributes:x32 ShareAccess:x32 OpenPath:wstr"},
    {64, 3, "Create", "IrpPtr:ptr FileObject:ptr TTID:u32 CreateOptions:x32 FileAttributes:x32 ShareAccess:x32 OpenPath:wstr"},
    {65, 2, "Cleanup", "IrpPtr:ptr TTID:size FileObject:ptr FileKey:ptr"},
    {65, 3, "Cleanup", "IrpPtr:ptr FileObject:ptr FileKey:ptr TTID:u32"},
    {66, 2, "Close", "=65"}, {73, 2, "Flush", "=65"},
    {67, 2, "Read", "Offset:u64 IrpPtr:ptr TTID:size FileObject:ptr FileKey:ptr IoSize:u32 IoFlags:x32"},
    {67, 3, "Read", "Offset:u64 IrpPtr:ptr FileObject:ptr FileKey:ptr TTID:u32 IoSize:u32 IoFlags:x32"},
    {68, 2, "Write", "=67"},
    {76, 2, "OperationEnd", "IrpPtr:ptr ExtraInfo:size NtStatus:x32"},
};
constexpr std::string_view kIpV4Fields = "PID:u32 size:u32 daddr:ip4 saddr:ip4 dport:port sport:port seqnum:u32 connid:ptr";
constexpr std::string_view kIpV6Fields = "PID:u32 size:u32 daddr:ip6 saddr:ip6 dport:port sport:port seqnum:u32 connid:ptr";
constexpr BuiltinEvent kTcp[] = {
    {10, 2, "SendIPV4", "PID:u32 size:u32 daddr:ip4 saddr:ip4 dport:port sport:port startime:u32 endtime:u32 seqnum:u32 connid:ptr"},
    {11, 2, "RecvIPV4", kIpV4Fields},
    {13, 2, "DisconnectIPV4", "=11"}, {14, 2, "RetransmitIPV4", "=11"}, {16, 2, "ReconnectIPV4", "=11"}, {18, 2, "TCPCopyIPV4", "=11"},
    {12, 2, "ConnectIPV4", "PID:u32 size:u32 daddr:ip4 saddr:ip4 dport:port sport:port mss:u16 sackopt:u16 tsopt:u16 wsopt:u16 "
        "rcvwin:u32 rcvwinscale:i16 sndwinscale:i16 seqnum:u32 connid:ptr"},
    {15, 2, "AcceptIPV4", "=12"},
    {26, 2, "SendIPV6", "PID:u32 size:u32 daddr:ip6 saddr:ip6 dport:port sport:port startime:u32 endtime:u32 seqnum:u32 connid:ptr"},
    {27, 2, "RecvIPV6", kIpV6Fields},
    {29, 2, "DisconnectIPV6", "=27"}, {30, 2, "RetransmitIPV6", "=27"}, {32, 2, "ReconnectIPV6", "=27"}, {34, 2, "TCPCopyIPV6", "=27"},
    {28, 2, "ConnectIPV6", "PID:u32 size:u32 daddr:ip6 saddr:ip6 dport:port sport:port mss:u16 sackopt:u16 tsopt:u16 wsopt:u16 "
        "rcvwin:u32 rcvwinscale:i16 sndwinscale:i16 seqnum:u32 connid:ptr"},
    {31, 2, "AcceptIPV6", "=28"},
};
constexpr BuiltinEvent kUdp[] = {
    {10, 2, "SendIPV4", kIpV4Fields}, {11, 2, "RecvIPV4", "=10"}, {26, 2, "SendIPV6", kIpV6Fields}, {27, 2, "RecvIPV6", "=26"},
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
        "SpareByte:i8 OldThreadWaitReason:u8#WaitReason OldThreadWaitMode:u8 OldThreadState:u8#State OldThreadWaitIdealProcessor:u8 "
        "NewThreadWaitTime:u32 OldThreadRemainingQuantum:i32"},
    {37, 2, "CompactCSwitch", "FirstTimeStamp:i64 ThreadIds:u32[16] BasePriorities:i8[16]"},
    {50, 2, "ReadyThread", "TThreadId:u32 AdjustReason:i8 AdjustIncrement:i8 Flag:u8 Reserved:u8"},
    {72, 2, "SetName", "ProcessId:u32 ThreadId:u32 ThreadName:wstr"},
};
constexpr BuiltinEvent kConfig[] = {
    {10, 0, "CPU", "MHz:u32 NumberOfProcessors:u32 MemSize:u32 PageSize:u32 AllocationGranularity:u32 ComputerName:wstr(256) "
        "DomainName:wstr(132)"},
    {11, 0, "PhyDisk", "DiskNumber:u32 BytesPerSector:u32 SectorsPerTrack:u32 TracksPerCylinder:u32 Cylinders:u64 SCSIPort:u32 "
        "SCSIPath:u32 SCSITarget:u32 SCSILun:u32 Manufacturer:wstr(256) PartitionCount:u32 WriteCacheEnabled:u8 Pad:u8 "
        "BootDriveLetter:wstr(3) Spare:wstr(2)"},
    {12, 0, "LogDisk", "StartOffset:u64 PartitionSize:u64 DiskNumber:u32 Size:u32 DriveType:u32 DriveLetterString:wstr(4) Pad1:u32 "
        "PartitionNumber:u32 SectorsPerCluster:u32 BytesPerSector:u32 Pad2:u32 NumberOfFreeClusters:i64 TotalNumberOfClusters:i64 "
        "FileSystem:wstr(16) VolumeExt:u32 Pad3:u32"},
    {13, 0, "NIC", ""},
    {13, 2, "NIC", "PhysicalAddr:x64 PhysicalAddrLen:u32 Ipv4Index:u32 Ipv6Index:u32 NICDescription:wstr IpAddresses:wstr "
        "DnsServerAddresses:wstr"},
    {14, 0, "Video", "MemorySize:u32 XResolution:u32 YResolution:u32 BitsPerPixel:u32 VRefresh:u32 ChipType:wstr(256) DACType:wstr(256) "
        "AdapterString:wstr(256) BiosString:wstr(256) DeviceId:wstr(256) StateFlags:x32"},
    {15, 0, "Services", ""},
    {15, 2, "Services", "ProcessId:u32 ServiceState:u32 SubProcessTag:u32 ServiceName:wstr DisplayName:wstr ProcessName:wstr "
        "LoadOrderGroup:wstr SvchostGroup:wstr"},
    {16, 0, "Power", "S1:u8 S2:u8 S3:u8 S4:u8 S5:u8 Pad:u8[3]"},
    {17, 2, "Network", "TcbTablePartitions:u32 MaxHashTableSize:u32 MaxUserPort:u32 TcpTimedWaitDelay:u32"},
    {18, 2, "OpticalDisk", "DiskNumber:u16 BusType:u16 DeviceType:u16 MediaType:u16 StartingOffset:u64 Size:u64 NumberOfFreeBlocks:u64 "
        "TotalNumberOfBlocks:u64 NextWritableAddress:u64 NumberOfSessions:u32 NumberOfTracks:u32 BytesPerSector:u32 DiscStatus:u16 "
        "LastSessionStatus:u16 DriveLetter:wstr FileSystemName:wstr DeviceName:wstr ManufacturerName:wstr"},
    {21, 0, "IRQ", "IRQAffinity:x64 IRQNum:u32 DeviceDescriptionLen:u32 DeviceDescription:wstr"},
    {21, 3, "IRQ", "IRQAffinity:x64 IRQGroup:u16 Reserved:u16 IRQNum:u32 DeviceDescriptionLen:u32 DeviceDescription:wstr"},
    {22, 0, "PnP", "IDLength:u32 DescriptionLength:u32 FriendlyNameLength:u32 DeviceID:wstr DeviceDescription:wstr FriendlyName:wstr "
        "PdoName:wstr"},
    {22, 4, "PnP", "ClassGuid:guid UpperFiltersCount:u32 LowerFiltersCount:u32 DeviceID:wstr DeviceDescription:wstr FriendlyName:wstr "
        "PdoName:wstr ServiceName:wstr UpperFilters:wstr[UpperFiltersCount] LowerFilters:wstr[LowerFiltersCount]"},
    {22, 5, "PnP", "ClassGuid:guid UpperFiltersCount:u32 LowerFiltersCount:u32 DevStatus:x32 DevProblem:u32 DeviceID:wstr "
        "DeviceDescription:wstr FriendlyName:wstr PdoName:wstr ServiceName:wstr UpperFilters:wstr[UpperFiltersCount] "
        "LowerFilters:wstr[LowerFiltersCount]"},
    {23, 2, "IDEChannel", "TargetId:u32 DeviceType:u32 DeviceTimingMode:u32 LocationInformationLen:u32 LocationInformation:wstr"},
    {24, 2, "NumaNode", "NodeCount:u32 NodeMap:x64[]"},
    {25, 2, "Platform", "SystemManufacturer:wstr SystemProductName:wstr BiosDate:wstr BiosVersion:wstr"},
    {26, 2, "ProcessorGroup", "GroupCount:u32 Affinity:ptr[GroupCount]"},
    {27, 2, "ProcessorNumber", "ProcessorCount:u32 ProcessorNumber:x32[ProcessorCount]"},
    {28, 2, "DPI", "MachineDPI:u32 UserDPI:u32"},
    {29, 2, "CodeIntegrity", "CodeIntegrityInfo:x32"},
    {30, 2, "TelemetryConfiguration", "MachineId:guid"},
    {31, 2, "Defragmentation", ""},
    {33, 2, "DeviceFamily", "UAPInfo:x64 DeviceFamily:u32 DeviceForm:u32"},
    {34, 2, "FlightIds", "UpdateId:wstr FlightIdList:wstr"},
    {35, 2, "Processors", "ProcessorIndex:u32 FeatureSet:x32 ProcessorSpeed:u32 ProcessorName:wstr(64) ProcessorIdentifier:wstr(128) "
        "VendorIdentifier:wstr(16)"},
    {36, 2, "Virtualization", "VbsEnabled:u8 HvciEnabled:u8 HyperVisorEnabled:u8 Reserved:u8"},
    {37, 2, "Boot", "BootFlags:x64 FirmwareType:u32 SecureBootEnabled:u8 SecureBootCapable:u8 Reserved:u8[2]"},
};
constexpr BuiltinEvent kPerfInfo[] = {
    {34, 0, "Mark", "Message:str"},
    {46, 2, "SampleProfile", "InstructionPointer:ptr ThreadId:u32 Count:u16 Flags:u8 Rank:u8"},
    {50, 2, "ISR-MSI", "InitialTime:i64 Routine:ptr ReturnValue:u8 Vector:u16 Reserved:u8 MessageNumber:u32"},
    {51, 2, "SysClEnter", "SysCallAddress:ptr"},
    {52, 2, "SysClExit", "SysCallNtStatus:x32"},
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
    {32, 0, "None", "ImageBase:ptr ProcessId:u32"},
    {36, 0, "DbgID_RSDS", "ImageBase:ptr ProcessId:u32 GuidSig:guid Age:u32 PdbFileName:str"},
    {37, 0, "DbgID_ILRSDS", "=36"},
    {38, 0, "DbgPPDB", "ImageBase:ptr ProcessId:u32 TimeDateStamp:x32 MajorVersion:u16 MinorVersion:u16"},
    {40, 0, "DbgDeterm", "=32"},
    {64, 0, "FileVersion", "ImageSize:u32 TimeDateStamp:x32 OrigFileName:wstr FileDescription:wstr FileVersion:wstr "
        "BinFileVersion:wstr VerLanguage:wstr ProductName:wstr CompanyName:wstr ProductVersion:wstr FileId:wstr ProgramId:wstr"},
};
constexpr BuiltinEvent kSystemFacts[] = {
    {32, 0, "BuildInfo", "InstallDate:time BuildLab:wstr ProductName:wstr"},
    {33, 0, "SystemPaths", "SystemDirectory:wstr SystemWindowsDirectory:wstr"},
    {35, 0, "VolumeMapping", "NtPath:wstr DosPath:wstr"},
};
// Each holds compressed XML.
constexpr BuiltinEvent kWinSat[] = {{33, 0, "WinSPR", ""}, {35, 0, "Metrics", ""}, {37, 0, "SystemConfig", ""}};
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
    {kGuidOfGroup[kTcpGroup], "", kTcp}, {kGuidOfGroup[kUdpGroup], "", kUdp},
    {kWinSatClass, "WinSat", kWinSat}, {kSchemaClass, "MetaData", kSchema},
};
// clang-format on

}  // namespace

std::span<const BuiltinProvider> KernelLayouts() { return kProviders; }

}  // namespace stallscope::etl
