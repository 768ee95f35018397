// Microsoft-Windows-DxgKrnl, from the provider's manifests for Windows 10 and 11.
#include "formats/etl/builtin_layouts.h"

namespace stallscope::etl {
namespace {

// clang-format off
constexpr BuiltinEvent kEvents[] = {
    // Packets.
    {175, 0, "DmaPacket/Start", "hContext:ptr PacketType:u32#DmaPacketType uliSubmissionId:u64 ulQueueSubmitSequence:u32 pDmaBuffer:ptr"},
    {175, 1, "DmaPacket/Start", "hContext:ptr hQueuePacketContext:ptr PacketType:u32#DmaPacketType uliSubmissionId:u64 "
        "ulQueueSubmitSequence:u32 pDmaBuffer:ptr QuantumStatus:u32#QuantumStatus"},
    {176, 0, "DmaPacket/Stop", "hContext:ptr PacketType:u32#DmaPacketType uliCompletionId:u64 ulQueueSubmitSequence:u32 bPreempted:bool"},
    {177, 0, "DmaPacket", "hContext:ptr PacketType:u32#DmaPacketType uliCompletionId:u64 ulQueueSubmitSequence:u32 InterruptType:u32#DmaInterruptType "
        "QuantumStatus:u32#QuantumStatus FaultedVirtualAddress:x64 PageFaultFlags:x32 FaultedProcessHandle:ptr"},
    {178, 0, "QueuePacket/Start", "hContext:ptr PacketType:u32#QueuePacketType SubmitSequence:u32 DmaBufferSize:u64 AllocationListSize:u32 "
        "PatchLocationListSize:u32 bPresent:bool hDmaBuffer:ptr pQueuePacket:ptr ProgressFenceValue:u64"},
    {179, 0, "QueuePacket", "hContext:ptr PacketType:u32#QueuePacketType SubmitSequence:u32"},
    {180, 0, "QueuePacket/Stop", "hContext:ptr PacketType:u32#QueuePacketType SubmitSequence:u32 bPreempted:bool bTimeouted:bool pQueuePacket:ptr"},
    {244, 0, "WaitPacket/Start", "hContext:ptr SubmitSequence:u32 Flags:x32 hSyncObject:ptr FenceValue:u64 pQueuePacket:ptr"},
    {245, 0, "SignalPacket/Start", "hContext:ptr SubmitSequence:u32 Flags:x32 ObjectCount:u32 ObjectArray:ptr[ObjectCount] "
        "FenceValue:u64[ObjectCount] pQueuePacket:ptr"},
    {450, 0, "HwQueueDmaPacket/Start", "hHwQueue:ptr ProgressFenceValue:u64 pDmaBuffer:ptr ntStatus:x32 NumberOfQueuedPendingFlip:u32"},
    {451, 0, "HwQueueDmaPacket/Stop", "hHwQueue:ptr ProgressFenceValue:u64"},
    {238, 0, "UnwaitQueuePacket", "QueuePacket:ptr hContext:ptr"},
    {297, 0, "WaitForSynchronizationObjectFromCpu", "hDevice:ptr ObjectCount:u32 ObjectArray:ptr[ObjectCount] "
        "MonitoredFenceValue:u64[ObjectCount] hAsyncEvent:ptr Flags:x32"},
    {300, 0, "UnwaitCpuWaiter", "Event:ptr WaitConditionCount:u32 FenceValues:u64[WaitConditionCount] "
        "SyncObjects:ptr[WaitConditionCount] Flags:x32"},
    // Displays.
    {17, 0, "VSyncDPC", "pDxgAdapter:ptr VidPnTargetId:u32 ScannedPhysicalAddress:x64 VidPnSourceId:u32 FrameNumber:u32 "
        "FrameQPCTime:i64 hFlipDevice:ptr FlipType:u32#FlipmodeType FlipFenceId:x64"},
    {181, 0, "VSyncInterrupt", "pDxgAdapter:ptr VidPnTargetId:u32 ScannedPhysicalAddress:x64"},
    {273, 0, "VSyncDPCMultiPlane", "pDxgAdapter:ptr PlaneCount:u32 PresentIdOrPhysicalAddress:x64[PlaneCount] VidPnSourceId:u32 "
        "FrameNumber:u32 FlipEntryCount:u32 FlipSubmitSequence:x64[FlipEntryCount]"},
    {382, 0, "HSyncDPCMultiPlane", "=273"},
    {168, 0, "Flip", "pDmaBuffer:ptr VidPnSourceId:u32 FlipToAllocation:ptr FlipInterval:u32 FlipWithNoWait:bool MMIOFlip:bool"},
    {116, 0, "MMIOFlip", "pDxgAdapter:ptr VidPnSourceId:u32 FlipSubmitSequence:u32 FlipToDriverAllocation:ptr "
        "FlipToPhysicalAddress:x64 FlipToSegmentId:u32 FlipPresentId:u32 FlipPhysicalAdapterMask:u32 Flags:x32"},
    {252, 0, "FlipMultiPlaneOverlay", "VidPnSourceId:u32 LayerIndex:u32 Enabled:u32 hAllocation:ptr Flags:x32 SrcRect:i32[4] "
        "DstRect:i32[4] ClipRect:i32[4] Rotation:u32 Blend:u32 NumFilters:u32 ColorSpace:u32 HDRMetaDataType:u32 SDRWhiteLevel:u32"},
    {259, 0, "MMIOFlipMultiPlaneOverlay", "pDxgAdapter:ptr VidPnSourceId:u32 LayerIndex:u32 FlipSubmitSequence:x64 "
        "FlipToDriverAllocation:ptr FlipToPhysicalAddress:x64"},
    {259, 2, "MMIOFlipMultiPlaneOverlay", "pDxgAdapter:ptr VidPnSourceId:u32 LayerIndex:u32 FlipSubmitSequence:x64 "
        "FlipToDriverAllocation:ptr FlipToPhysicalAddress:x64 FlipToSegmentId:u32 FlipPresentId:u32 FlipPhysicalAdapterMask:u32 "
        "SrcRect:i32[4] DstRect:i32[4] ClipRect:i32[4] ColorSpace:u32 FlipEntryStatusAfterFlip:u32#FlipEntryStatus Enabled:bool SDRWhiteLevel:u32"},
    {266, 1, "IndependentFlip", "hContext:ptr SubmitSequence:u32 VidPnSourceId:u32 FlipToAllocation:ptr FlipInterval:u32 "
        "PlaneIndex:u32 SwapChainIndex:u32 CompositionSurfaceLuid:x64 BindId:u64 PresentCount:u32"},
    {386, 0, "MMIOFlipMultiPlaneOverlay3", ""},
    {386, 2, "MMIOFlipMultiPlaneOverlay3", "pDxgAdapter:ptr VidPnSourceId:u32 PlaneCount:u32 PresentId:u64[PlaneCount] "
        "InputFlags:x32 OutputFlags:x32 PostCompositionSrcRect:i32[4] PostCompositionDstRect:i32[4] HDRMetaDataSpecified:bool "
        "HDRMetaDataType:u32"},
    {386, 8, "MMIOFlipMultiPlaneOverlay3", "pDxgAdapter:ptr VidPnSourceId:u32 PlaneCount:u32 PresentId:u64[PlaneCount] "
        "InputFlags:x32 OutputFlags:x32 PostCompositionSrcRect:i32[4] PostCompositionDstRect:i32[4] HDRMetaDataSpecified:bool "
        "HDRMetaDataType:u32 FlipDoNotFlip:bool FlipIntervalTarget:i32 Duration:u32 ThisFlipEarliestIdealTimeQpc:x64 "
        "TargetFlipTimeQpc:x64 TargetFlipTimeDeltaMs:u32 LayerIndex:u32[PlaneCount] FlipSubmitSequence:u32"},
    {505, 0, "VSyncHwFlipQueueLogUpdate", ""},
    {505, 1, "VSyncHwFlipQueueLogUpdate", "pDxgAdapter:ptr VidPnSourceId:u32 PlaneId:u32 FrameNumber:u32 FlipsCompletedCount:u32 "
        "PresentId:u64[FlipsCompletedCount] CompletionTimeStamp:u64[FlipsCompletedCount]"},
    {318, 0, "DWMVsyncCountWait", "DWMCount:u32 VsyncCount:u32 VsyncFlag:u32 VsyncWaiters:u32"},
    {319, 0, "DWMVsyncSignal", "=318"},
    {109, 0, "SetPointerPosition", "DxgAdapter:ptr VidPnSourceId:u32 X:u32 Y:u32 Flags:x32"},
    {247, 0, "VSync/Start", "hAdapter:ptr"}, {248, 0, "VSync/Stop", "=247"},
    {381, 0, "HSyncInterrupt", "=181"},
    // Presents.
    {184, 0, "Present", "hContext:x32 hWindow:ptr VidPnSourceId:u32 Flags:x32#D3DKMT_PRESENTFLAGS ReturnStatus:x32 hSrcAllocHandle:ptr hDstAllocHandle:ptr"},
    {184, 1, "Present", "hContext:x32 hWindow:ptr VidPnSourceId:u32 FlipInterval:u32 Flags:x32#D3DKMT_PRESENTFLAGS ReturnStatus:x32 "
        "hSrcAllocHandle:ptr hDstAllocHandle:ptr"},
    {251, 0, "PresentMultiPlaneOverlay", "hContext:x32 VidPnSourceId:u32 PresentCount:u32 FlipInterval:u32 Flags:x32 "
        "PresentPlaneCount:u32 ReturnStatus:x32"},
    {251, 2, "PresentMultiPlaneOverlay", "hContext:x32 VidPnSourceId:u32 PresentCount:u32 FlipInterval:u32 Flags:x32 "
        "PresentPlaneCount:u32 Duration:u32 ReturnStatus:x32"},
    {501, 0, "BlitCancel", "hwnd:ptr"},
    {166, 0, "Blit", "hwnd:ptr pDmaBuffer:ptr PresentHistoryToken:x64 hSourceAllocation:ptr hDestAllocation:ptr bSubmit:bool "
        "bRedirectedPresent:bool Flags:x32 SourceRect:i32[4] DestRect:i32[4] SubRectCount:u32"},
    {171, 0, "PresentHistory/Start", "hAdapter:ptr Token:ptr Model:u32#PresentModel TokenSize:u32 TokenData:x64"},
    {172, 0, "PresentHistory", "=171"},
    {173, 0, "PresentHistory/Stop", "=171"},
    {215, 0, "PresentHistoryDetailed/Start", "hAdapter:ptr Token:ptr Model:u32#PresentModel TokenSize:u32 TokenData:x64 "
        "ScrollRect:u32[4] ScrollOffset:u32[2] DirtyRectCount:u32 Left:i32[DirtyRectCount] Right:i32[DirtyRectCount] "
        "Top:i32[DirtyRectCount] Bottom:i32[DirtyRectCount] SourceRect:u32[4] DestWidth:u32 DestHeight:u32 TargetRect:u32[4]"},
    {215, 1, "PresentHistoryDetailed/Start", "hAdapter:ptr Token:ptr Model:u32#PresentModel TokenSize:u32 TokenData:x64"},
    {167, 0, "BlitRect", "pDmaBuffer:ptr FinalEvent:bool RectCount:u32 Left:i32[RectCount] Right:i32[RectCount] Top:i32[RectCount] "
        "Bottom:i32[RectCount]"},
    {169, 0, "Render", "pDmaBuffer:ptr"}, {170, 0, "RenderKm", "=169"},
    {182, 0, "GetDeviceState", "hDevice:ptr DeviceState:u32"},
    // Objects: create, destroy and rundown.
    {24, 0, "Adapter/Start", "pDeviceObject:ptr pDxgAdapter:ptr NbVidPnSources:u32"},
    {25, 0, "Adapter/Stop", "=24"}, {26, 0, "Adapter/DCStart", "=24"},
    {27, 0, "Device/Start", "hProcessId:ptr pDxgAdapter:ptr ClientType:u32#DeviceClientType hDevice:ptr RequestVSync:bool DisableGpuTimeout:bool"},
    {28, 0, "Device/Stop", "=27"}, {29, 0, "Device/DCStart", "=27"},
    {30, 0, "Context/Start", "hDevice:ptr NodeOrdinal:u32 EngineAffinity:u32 DmaBufferSize:u32 DmaBufferSegmentSet:u32 "
        "DmaBufferPrivateDataSize:u32 AllocationListSize:u32 PatchLocationListSize:u32 Flags:x32 hContext:ptr "
        "ContextHandle:ptr ParentDxgContext:ptr"},
    {31, 0, "Context/Stop", "=30"}, {32, 0, "Context/DCStart", "=30"},
    {33, 3, "AdapterAllocation/Start", "hProcessId:ptr hDevice:ptr pDxgAdapter:ptr Flags:x32#AllocationFlags allocSize:u64 ulAlignment:u32 "
        "dwReadSegment:x32 dwWriteSegment:x32 PreferredSegment:x32 HintedBank:x32 dwEvictionSegment:x32 Priority:x32 "
        "hVidMmGlobalAlloc:ptr hDxgGlobalAlloc:ptr hDxgSharedResource:ptr UsageVersion:u32 UsageFlags:x32 Format:u32 "
        "SwizzledFormat:u32 ByteOffset:u32 Width:u32 Height:u32 Pitch:u32 Depth:u32 SlicePitch:u32 BackingStoreWasPinned:bool "
        "pSectionObject:ptr PhysicalAdapterIndex:u16 PageTableOrDirectory:bool"},
    {34, 3, "AdapterAllocation/Stop", "=33"}, {35, 3, "AdapterAllocation/DCStart", "=33"},
    {36, 0, "DeviceAllocation/Start", ""},
    {36, 1, "DeviceAllocation/Start", "hProcessId:ptr hDevice:ptr pDxgAdapter:ptr hVidMmAlloc:ptr hVidMmGlobalAlloc:ptr "
        "hDxgResource:ptr hDxgSharedResource:ptr hThunkAllocation:ptr hThunkResource:ptr PrivateRuntimeResourceHandle:ptr "
        "pVirtualAddress:ptr hProcessAllocDetails:ptr"},
    {37, 0, "DeviceAllocation/Stop", "=36"}, {38, 0, "DeviceAllocation/DCStart", "=36"},
    {422, 0, "HwQueue/Start", "hContext:ptr hHwQueue:ptr ParentDxgHwQueue:ptr"},
    {423, 0, "HwQueue/Stop", "=422"}, {424, 0, "HwQueue/DCStart", "=422"},
    {110, 1, "DpiReportAdapter", "pDxgAdapter:ptr ConfigSpaceSize:u32 ConfigSpace:bin(ConfigSpaceSize) ChainUid:u32 "
        "NumberOfLinksInChain:u32 LeadLink:bool BusType:u32 VendorID:x32 DeviceID:x32 SubVendorID:x32 SubSystemID:x32 "
        "RevisionID:u32 AdapterLuid:x64"},
    {250, 0, "NodeMetadata", "pDxgAdapter:ptr NodeOrdinal:u32 EngineType:u32 FriendlyName:wstr"},
    {105, 0, "Profiler/Start", "Function:u32#ProfilerType"}, {106, 0, "Profiler/Stop", "=105"}, {343, 0, "Profiler", "=105"},
    // Real ones are longer than the manifest says, so what follows the function is not known.
    {107, 0, "ExtendedProfiler/Start", "=105"}, {108, 0, "ExtendedProfiler/Stop", "=105"}, {344, 0, "ExtendedProfiler", "=105"},
    // Memory.
    {39, 0, "TerminateAllocation", "hVidMmAlloc:ptr"},
    {43, 0, "ReferenceAllocations", "hContext:ptr pDmaBuffer:ptr uiNbAllocations:u32 Allocations:ptr[uiNbAllocations] "
        "Write:bool[uiNbAllocations]"},
    {50, 0, "MemoryTransfer", "hProcessId:ptr hAllocationGlobalHandle:ptr pDmaBuffer:ptr offset:x64 size:u64 uiType:u32"},
    {53, 0, "PagingOpTransfer", "pDxgAdapter:ptr hDmaBuffer:ptr ContinueNextBuffer:bool hAllocationGlobalHandle:ptr "
        "TransferOffset:u32 TransferSize:u64 SourceSegmentId:u32 SourceSegmentOffset:x64 DestinationSegmentId:u32 "
        "DestinationSegmentOffset:x64 Flags:x32"},
    {54, 0, "PagingOpFill", "pDxgAdapter:ptr hDmaBuffer:ptr ContinueNextBuffer:bool hAllocationGlobalHandle:ptr FillSize:u64 "
        "FillPattern:x32 SegmentId:u32 SegmentOffset:x64"},
    {55, 0, "PagingOpDiscard", "pDxgAdapter:ptr hDmaBuffer:ptr ContinueNextBuffer:bool hAllocationGlobalHandle:ptr Flags:x32 "
        "SegmentId:u32 SegmentOffset:x64"},
    {71, 0, "AllocationFault", "hAllocationHandle:ptr Reason:u32 Write:bool"},
    {71, 2, "AllocationFault", "hGlobalAllocationHandle:ptr Reason:u32"},
    {72, 0, "MarkAllocation", "hAllocationHandle:ptr"},
    {73, 0, "PageInAllocation", "hAllocationHandle:ptr uiSegmentId:u32 uliOffset:x64"},
    {73, 2, "PageInAllocation", "hAllocationHandle:x64"},
    {74, 0, "EvictAllocation", "hGlobalAllocationHandle:ptr"},
    {78, 1, "ReportSegment", "ulSegmentId:u32 pDxgAdapter:ptr BaseAddress:x64 CpuTranslatedAddress:x64 Size:u64 NbOfBanks:u32 "
        "Flags:x32 CommitLimit:u64 SystemMemoryEndAddress:ptr MemorySegmentGroup:u8#D3DKMT_MEMORY_SEGMENT_GROUP"},
    {274, 0, "TotalBytesResidentInSegment", "DxgAdapter:ptr SegmentId:u32 TotalBytesResident:u64"},
    {367, 0, "VidMmProcessUsageChange", "NewUsage:u64 OldUsage:u64 pDxgAdapter:ptr ProcessId:u32 PhysicalAdapterIndex:u16 "
        "MemorySegmentGroup:u8#D3DKMT_MEMORY_SEGMENT_GROUP"},
    {40, 0, "ProcessTerminateAllocation", "=39"},
    {41, 0, "Lock", "hDevice:ptr hAllocationHandle:ptr dwFlags:x32 uiLockStatus:u32"},
    {42, 0, "Unlock", "hDevice:ptr hAllocationHandle:ptr dwFlags:x32"},
    {340, 0, "Lock2", "pAlloc:ptr Flags:x32 Location:u32 bFallbackToSystemMemory:bool"}, {341, 0, "Unlock2", "pAlloc:ptr"},
    {45, 0, "PatchLocationList", "hContext:ptr pDmaBuffer:ptr PatchLocationCount:u32"},
    {67, 0, "ReserveResource/Start", "SegmentId:u32 hAllocationGlobalHandle:ptr MinAddress:x64 MaxAddress:x64 NoEvict:bool "
        "TrimmingPriorityLimit:x32 Restriction:u32 ProcessCommittedState:u32"},
    {68, 0, "ReserveResource/Stop", "Status:x32"},
    {242, 0, "ResetBackingStore", "hGlobalAllocationHandle:ptr cPages:u32 RemoveFromWorkingSet:bool Succeeded:bool"},
    {277, 0, "VidMmDereferenceObjectAsync/Start", "Object:ptr"}, {278, 0, "VidMmDereferenceObjectAsync/Stop", "=277"},
    {281, 0, "PagingPreparation/Start", "=169"}, {282, 0, "PagingPreparation/Stop", "=169"},
    {288, 0, "ProcessAllocationDetails/Start", "ProcessId:u32 Handle:ptr Size:u64 hProcessAlloc:ptr"},
    {289, 0, "ProcessAllocationDetails/Stop", "=288"},
    {301, 0, "RecycleRangeCreation", "EProcess:ptr Range:ptr Block:ptr Section:ptr Heap:ptr StartAddress:ptr EndAddress:ptr "
        "HeapType:u32 CreationState:u32"},
    {302, 0, "RecycleRangeTransition", "Range:ptr PreviousState:u32 NewState:u32"},
    {303, 0, "RecycleRangeDestruction", "Range:ptr"},
    {305, 1, "ReferenceWrittenPrimaries", "hContext:ptr SubmitSequence:u32 uiNbWrittenPrimaries:u32 "
        "WrittenPrimaries:ptr[uiNbWrittenPrimaries] pQueuePacket:ptr"},
    {320, 0, "VidMmMakeResident", "pVidMmAlloc:ptr ResidencyCount:u32"},
    {321, 0, "VidMmEvict", "=320"}, {374, 0, "VidMmMakeResident/DCStart", "=320"},
    {338, 0, "MakeResident/Start", "pPagingQueue:ptr pSyncObject:ptr NumAllocations:u32 Flags:x32"},
    {339, 0, "MakeResident/Stop", "Status:x32 NumBytesToTrim:u64 PagingFenceValue:u64"},
    {364, 0, "LockAllocationBackingStore", "hProcessId:u64 hVidMmGlobalAlloc:x64 PageCount:u32 Pages:x64[PageCount]"},
    {365, 0, "UnlockAllocationBackingStore", "hVidMmGlobalAlloc:x64"},
    {366, 0, "VidMmProcessBudgetChange", "NewBudget:u64 OldBudget:u64 pDxgAdapter:ptr ProcessId:u32 PhysicalAdapterIndex:u16 "
        "NewPriorityBand:u8 OldPriorityBand:u8 NewVisibilityState:u8 OldVisibilityState:u8 "
        "MemorySegmentGroup:u8#D3DKMT_MEMORY_SEGMENT_GROUP"},
    {371, 0, "VidMmProcessCommitmentChange", "Commitment:u64 OldCommitment:u64 pDxgAdapter:ptr ProcessId:u32 "
        "PhysicalAdapterIndex:u16 MemorySegmentGroup:u8#D3DKMT_MEMORY_SEGMENT_GROUP"},
    {373, 0, "TransferAllocationOwnership", "hVidmmGlobalAlloc:ptr OldOwnerPid:u32 NewOwnerPid:u32"},
    // Paging, and the GPU's address space.
    {306, 1, "PagingOpVirtualTransfer", "pDxgAdapter:ptr hDmaBuffer:ptr ContinueNextBuffer:bool hAllocationGlobalHandle:ptr "
        "AllocationOffset:x64 TransferSize:u64 SourceSegmentId:u32 DestinationSegmentId:u32 SourceVirtualAddress:x64 "
        "DestinationVirtualAddress:x64 SourcePageTable:x64 TransferDirection:u32 TransferFlags:x32 DestinationPageTable:x64 "
        "SourceSegmentOffset:x64 DestinationSegmentOffset:x64"},
    {307, 1, "PagingOpVirtualFill", "pDxgAdapter:ptr hDmaBuffer:ptr ContinueNextBuffer:bool hAllocationGlobalHandle:ptr "
        "AllocationOffset:x64 FillSize:u64 FillPattern:x32 SegmentId:u32 DestinationVirtualAddress:x64 SegmentOffset:x64"},
    {309, 0, "PagingOpUpdatePageTable", "pDxgAdapter:ptr hDmaBuffer:ptr ContinueNextBuffer:bool hAllocationGlobalHandle:ptr "
        "PageTableLevel:u32 PageTableAddress:x64 SegmentId:u32 NumPageTableUpdateEntries:u32 PageTableEntries:ptr "
        "PageTableEntries64KB:ptr StartIndex:u32 Flags:x32 DriverProtection:x64 AllocationOffsetInBytes:u64 hProcess:ptr "
        "UpdateMode:u32 FirstPteVirtualAddress:x64"},
    {310, 0, "PagingOpFlushTlb", "pDxgAdapter:ptr hDmaBuffer:ptr ContinueNextBuffer:bool hAllocationGlobalHandle:ptr "
        "RootPageTableSegmentId:u32 RootPageTableSegmentOffset:x64 hProcess:ptr StartVirtualAddress:x64 EndVirtualAddress:x64"},
    {313, 0, "PagingOpSysmemCommit", "pDxgAdapter:ptr hAllocationGlobalHandle:ptr SegmentId:u32"},
    {314, 0, "PagingOpSysmemUncommit", "=313"},
    {322, 1, "PagingQueuePacket/Start", "DxgDevice:ptr PagingQueue:ptr PagingQueuePacket:ptr SequenceId:u64 VidMmOpType:u32 Alloc:ptr "
        "PagingQueueType:u32#VIDMM_PAGING_QUEUE_TYPE"},
    {323, 1, "AdapterPagingQueuePacket/Start", "DxgAdapter:ptr PagingQueue:ptr PagingQueuePacket:ptr SequenceId:u64 VidMmOpType:u32 "
        "PagingQueueType:u32#VIDMM_PAGING_QUEUE_TYPE"},
    {324, 0, "PagingQueuePacket", "PagingQueue:ptr PagingQueuePacket:ptr SequenceId:u64"},
    {325, 0, "PagingQueuePacket/Stop", "PagingQueue:ptr PagingQueuePacket:ptr SequenceId:u64 ExecutionTime100ns:u64"},
    {346, 0, "VidMmSelectOperation", "VidMmDevice:ptr PagingQueue:ptr PagingQueuePacket:ptr"},
    {347, 0, "VidMmTryOperation", "Status:x32 PageInPass:u32 OverBudget:bool PriorityBandRestriction:u32 PageInPreferredOnly:bool "
        "Recoverable:bool FailedVidMmAlloc:ptr"},
    {362, 0, "VidMmWorkerThreadWake", "Timeout:i64 WakeReason:u32"},
    {327, 0, "CommitVirtualAddress/Start", "Owner:ptr OwnerType:u32 VaRangeStart:x64 VaRangeSize:u64"},
    {328, 0, "CommitVirtualAddress/Stop", "VidMmAlloc:ptr"},
    {331, 1, "GpuVirtualAddressRange/Start", "pVaAllocator:ptr Flags:x32 StartAddress:x64 EndAddress:x64"},
    {332, 1, "GpuVirtualAddressRange/Stop", "=331"}, {330, 1, "GpuVirtualAddressRange/DCStart", "=331"},
    {334, 1, "GpuVirtualAddressRangeMapping/Start", "pVaAllocator:ptr pOwner:ptr OwnerOffset:x64 StartAddress:x64 EndAddress:x64 "
        "Protection:x64 DriverProtection:x64 Flags:x32 MappedAllocationBase:x64 MappedAllocationSize:u64"},
    {435, 1, "GpuVirtualAddressRangeMapping/Stop", "=334"}, {333, 1, "GpuVirtualAddressRangeMapping/DCStart", "=334"},
    // The scheduler.
    {18, 0, "WorkerThread/Start", "pDxgAdapter:ptr EventId:u32#WorkerThreadEvent"}, {19, 0, "WorkerThread/Stop", "=18"},
    {20, 0, "UpdateContextStatus", "hContext:ptr Status:u32 Line:u32"},
    {21, 0, "ChangePriority", "hContext:ptr PublicPriority:u32 SchedulingPriority:u32"},
    {22, 0, "AttemptPreemption", "hContext:ptr AttemptResult:u32#PreemptionAttemptResult"},
    {23, 0, "SelectContext", "pDxgAdapter:ptr hContext:ptr NodeOrdinal:u32 ReadyContextPriorityMapBits:x32 ReadyNodeSwMapBits:x64 "
        "ReadyNodeHwMapBits:x64"},
    {436, 0, "SelectContext2", "pDxgAdapter:ptr hContext:ptr NodeOrdinal:u32 ReadyContextPriorityMapBits:x32 "
        "NumberOfULongPtrsInNodeMask:u32 ReadyNodeSwMapBits:ptr[NumberOfULongPtrsInNodeMask] "
        "ReadyNodeHwMapBits:ptr[NumberOfULongPtrsInNodeMask]"},
    {113, 0, "UpdateContextRunningTime", "hContext:ptr RunningTime:i64 RemainingQuantum:i64 RemainingYieldBudget:u64 "
        "QuantumStatus:u32#QuantumStatus Reason:u32"},
    {246, 0, "GpuWork", "hContext:ptr RecordCount:u32 RecordTime:x64[RecordCount]"},
    {359, 0, "YieldConditionEvaluation", "pDxgAdapter:ptr YieldCondition:u32 Parameters:u64[4]"},
    {363, 0, "YieldAccumulateRunningTime", "pDxgAdapter:ptr YieldPriorityBand:u32#YieldPriorityBand RunningTime:u64 NodeOrdinal:u32"},
    {360, 0, "FlushScheduler", "pDxgAdapter:ptr FlushSchedulerReason:u32 VidPnSourceId:u32"},
    {361, 0, "AbortQueuePacket", "=238"},
    {262, 0, "CalibrateGpuClockTask", "hAdapter:ptr NodeOrdinal:u32 EngineOrdinal:u32 GpuFrequency:u64 GpuClock:u64 CpuClock:u64 Flags:x32"},
    {431, 0, "CalibrateGpuClockTask2", "=262"},
    {103, 0, "BlockThread", "Reason:u32"},
    {104, 0, "PerformanceWarning", "Event:u32#PerformanceWarningEvent"},
    {165, 0, "ExternalEvent", "EventGuid:guid EventType:u8 BufferSize:u16 Buffer:bin(BufferSize)"},
    // Fences.
    {92, 0, "Fence/Start", "hAdapter:ptr hSyncObject:ptr Reason:u32#TraceReason Flags:x32 SharedHandle:ptr InitialValue:u64"},
    {93, 0, "Fence", "=92"}, {94, 0, "Fence/Stop", "=92"}, {95, 0, "Fence/DCStart", "=92"},
    {290, 0, "MonitoredFence/Start", "=92"}, {291, 0, "MonitoredFence", "=92"},
    {292, 0, "MonitoredFence/Stop", "=92"}, {293, 0, "MonitoredFence/DCStart", "=92"},
    {230, 0, "SignalSynchronizationObject", "ContextCount:u32 hContext:ptr[ContextCount] ObjectCount:u32 ObjectArray:ptr[ObjectCount] "
        "Flags:x32 FenceValue:u64 InternalFlags:x32"},
    {231, 0, "WaitForSynchronizationObject", "hContext:ptr ObjectCount:u32 ObjectArray:ptr[ObjectCount] FenceValue:u64"},
    {294, 0, "SignalSynchronizationObjectFromGpu", "ContextCount:u32 hContext:ptr[ContextCount] Flags:x32 ObjectCount:u32 "
        "ObjectArray:ptr[ObjectCount] MonitoredFenceValue:u64[ObjectCount] InternalFlags:x32"},
    {295, 0, "WaitForSynchronizationObjectFromGpu", "hContext:ptr ObjectCount:u32 ObjectArray:ptr[ObjectCount] "
        "MonitoredFenceValue:u64[ObjectCount]"},
    {296, 0, "SignalSynchronizationObjectFromCpu", "hDevice:ptr ObjectCount:u32 ObjectArray:ptr[ObjectCount] "
        "MonitoredFenceValue:u64[ObjectCount]"},
    // Power. All are of one task, so each has the name of its message.
    {203, 0, "SetPowerComponentFState/Start", "AdapterHandle:ptr ComponentIndex:u32 State:u32"},
    {204, 0, "SetPowerComponentFState/Stop", "=203"},
    {205, 0, "SetPowerComponentActiveCB/Start", "=203"}, {206, 0, "SetPowerComponentActiveCB/Stop", "=203"},
    {207, 0, "SetPowerComponentIdleCB/Start", "=203"}, {208, 0, "SetPowerComponentIdleCB/Stop", "=203"},
    {209, 0, "ComponentActiveCallback", "=203"}, {257, 0, "ReportPowerComponentState", "=203"},
    {232, 0, "LatencyToleranceTimer/Start", ""}, {233, 0, "LatencyToleranceTimer/Stop", ""},
    {234, 0, "LatencyToleranceTimerEnable", ""}, {235, 0, "LatencyToleranceTimerDisable", ""},
    {258, 0, "ProcessComponentIdleList", ""},
};
// clang-format on

}  // namespace

std::span<const BuiltinEvent> DxgKrnlLayouts() { return kEvents; }

}  // namespace stallscope::etl
