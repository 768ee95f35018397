// What the numbers in some fields stand for. The graphics kernel's are those of its manifest for build 18990,
// under that manifest's names for the maps.
#include "formats/etl/builtin_layouts.h"
#include "formats/etl/providers.h"

namespace stallscope::etl {
namespace {

// clang-format off
constexpr BuiltinNames kDxgKrnlNames[] = {
    {"WorkerThreadEvent", 1, "DXGKETW_VIDSCH_WAIT_", "SUBMISSION PREEMPTION COMPLETION"},
    {"QuantumStatus", 0, "VIDSCH_QUANTUM_", "READY RUNNING EXPIRED PROCESSED_EXPIRE"},
    {"DmaPacketType", 0, "DXGKETW_", "CLIENT_RENDER_BUFFER CLIENT_PAGING_BUFFER SYSTEM_PAGING_BUFFER SYSTEM_PREEMTION_BUFFER"},
    {"DmaInterruptType", 1, "DXGK_INTERRUPT_DMA_", "COMPLETED PREEMPTED - FAULTED - - - - PAGE_FAULTED"},
    {"QueuePacketType", 0, "DXGKETW_", "RENDER_COMMAND_BUFFER DEFERRED_COMMAND_BUFFER SYSTEM_COMMAND_BUFFER MMIOFLIP_COMMAND_BUFFER "
        "WAIT_COMMAND_BUFFER SIGNAL_COMMAND_BUFFER DEVICE_COMMAND_BUFFER SOFTWARE_COMMAND_BUFFER PAGING_COMMAND_BUFFER"},
    {"FlipmodeType", 0, "DXGKETW_FLIPMODE_", "NO_DEVICE IMMEDIATE VSYNC_HW_FLIP_QUEUE VSYNC_SW_FLIP_QUEUE VSYNC_BUILT_IN_WAIT "
        "IMMEDIATE_SW_FLIP_QUEUE"},
    {"FlipEntryStatus", 5, "FlipWait", "VSync - - - - - Complete - Passive Post HSync"},
    {"PresentModel", 0, "D3DKMT_PM_", "UNINITIALIZED REDIRECTED_GDI REDIRECTED_FLIP REDIRECTED_BLT REDIRECTED_VISTABLT "
        "SCREENCAPTUREFENCE REDIRECTED_GDI_SYSMEM REDIRECTED_COMPOSITION SURFACECOMPLETE"},
    {"D3DKMT_PRESENTFLAGS", 0, "", "Blt ColorFill Flip FlipDoNotFlip FlipWithNoWait - - - - SrcColorKey DstColorKey LinearToSrgb - "
        "Rotate PresentToBitmap RedirectedFlip RedirectedBlt FlipStereo - - - PresentHistoryTokenOnly - - - - CrossAdapter", true},
    {"AllocationFlags", 0, "", "CpuVisible PermanentSysMem Cached Protected ExistingSysMem ExistingKernelSysMem FromEndOfSegment "
        "Swizzled Overlay Capture UseAlternateVA SynchronousPaging LinkMirrored LinkInstanced - - - - - - CrossAdapter "
        "SwapChainBackBuffer SectionSupplied CddCached CddWriteCombined DoDPrimary CddBitmap PinnedBackingStore PagingBuffer "
        "Shareable Primary ManagedPrimary", true},
    {"DeviceClientType", 0, "DXGDEVICECLIENT_", "LEGACYUSER USER CDD"},
    {"TraceReason", 0, "DXGK_TRACE_REASON_", "CREATE DESTROY OPEN CLOSE REPORT"},
    {"YieldPriorityBand", 0, "VIDSCH_YIELD_PRIORITY_", "NORMAL FOCUS DWM"},
    {"VIDMM_PAGING_QUEUE_TYPE", 0, "", "UMD Default Evict Reclaim"},
    {"D3DKMT_MEMORY_SEGMENT_GROUP", 0, "", "Local NonLocal NonBudget"},
    {"PerformanceWarningEvent", 0, "DXGK_PERFORMANCE_", "GDI_BLT MULTIPASS_PRESENT WARNING_SLOW_TRANSFER PROBE_AND_LOCK_FAILURE UNUSED "
        "EXCESSIVE_TRANSFER HIGH_PAGING_LEVEL ROTATION_FAILED NO_WRITE_COMBINED NON_PREFERRED_PAGING EVICTING_SOFTPINNED "
        "NONRETIREDLIMIT ROTATION_WAIT_ON_IO FORCE_ALLOCATION_SWIZZLING MAPPED_VIEW_FAILED TIMEOUT_SYNCOBJECT_WAITER "
        "WAIT_TO_HOLD_EXCLUSIVE PAGE_IN_UNDER_LOCK NO_UM_VA_FOR_RESET PRESENTLIMIT_SEM_TIMEOUT COULD_NOT_PROCESS_OFFER "
        "COULD_NOT_PROCESS_RECLAIM LOCK2_MOVE_TO_APERTURE PROCESS_IDLE_TO_FLUSH_TLB"},
    // The manifest has no map for this. It is D3DKMT_QUERYRESULT_PREEMPTION_ATTEMPT_RESULT of d3dkmthk.h: a real trace has
    // one success for each preemption packet.
    {"PreemptionAttemptResult", 1, "", "Success MissNoCommand MissNotEnabled MissNextFence MissPagingCommand MissSplittedCommand "
        "MissFenceCommand MissRenderPendingFlip MissNotMakingProgress MissLessPriority MissRemainingQuantum "
        "MissRemainingPreemptionQuantum MissAlreadyPreempting MissGlobalBlock MissAlreadyRunning"},

    // The profiled functions, but for those that change a display's mode and those of Miracast.
    {"ProfilerType", 0, "", "DriverEntry DxgkCreateClose DxgkInternalDeviceIoctl"},
    {"ProfilerType", 1000, "Dpi", "AddDevice DispatchClose DispatchCreate DispatchInternalIoctl DispatchIoctl DispatchPnp DispatchPower "
        "DispatchSystemControl DriverUnload"},
    {"ProfilerType", 2000, "Dxgk", "ProcessCallout OpenAdapter CloseAdapter CreateAllocation QueryResourceInfo OpenResource "
        "DestroyAllocation SetAllocationPriority QueryAllocationResidency CreateDevice DestroyDevice Lock Unlock Render "
        "GetRuntimeData QueryAdapterInfo"},
    {"ProfilerType", 2016, "Dxgk", "Escape GetDisplayModeList SetDisplayMode GetMultisampleMethodList Present GetSharedPrimaryHandle "
        "CreateOverlay UpdateOverlay FlipOverlay DestroyOverlay WaitForVerticalBlankEvent SetVidPnSourceOwner GetDeviceState "
        "SetContextSchedulingPriority GetContextSchedulingPriority SetProcessSchedulingPriorityClass"},
    {"ProfilerType", 2032, "Dxgk", "GetProcessSchedulingPriorityClass ReleaseProcessVidPnSourceOwners GetScanLine SetQueuedLimit "
        "PollDisplayChildren InvalidateActiveVidPn CheckOcclusion CreateContext DestroyContext CreateSynchronizationObject "
        "DestroySynchronizationObject WaitForSynchronizationObject SignalSynchronizationObject WaitForIdle "
        "CheckMonitorPowerState CheckExclusiveOwnership"},
    {"ProfilerType", 2048, "Dxgk", "SetDisplayPrivateDriverFormat QueryStatistics OpenSynchronizationObject CreateKeyedMutex "
        "OpenKeyedMutex DestroyKeyedMutex AcquireKeyedMutex ReleaseKeyedMutex ConfigureSharedResource GetOverlayState "
        "CheckVidPnExclusiveOwnership CheckSharedResourceAccess GetPresentHistory CreateOutputDupl DestroyOutputDupl "
        "OutputDuplGetFrameInfo"},
    {"ProfilerType", 2064, "Dxgk", "OutputDuplGetMetaData OutputDuplGetPointerShapeData CreateKeyedMutex2 OpenKeyedMutex2 "
        "AcquireKeyedMutex2 ReleaseKeyedMutex2 OfferAllocations ReclaimAllocations OutputDuplReleaseFrame "
        "QueryResourceInfoFromNtHandle ShareObjects OpenNtHandleFromName OpenResourceFromNtHandle SetVidPnSourceOwner1 "
        "EnumAdapters PinDirectFlipResources"},
    {"ProfilerType", 2080, "Dxgk", "UnpinDirectFlipResources GetPathsModality OpenAdapterFromLuid WaitForVerticalBlankEvent2 "
        "SetContextInProcessSchedulingPriority GetContextInProcessSchedulingPriority OpenSyncObjectFromNtHandle "
        "NotifyProcessFreezeCallout GetSharedResourceAdapterLuid SetStereoEnabled GetCachedHybridQueryValue "
        "CacheHybridQueryValue PresentMultiPlaneOverlay CheckMultiPlaneOverlaySupport SetIndependentFlipMode ConfirmToken"},
    {"ProfilerType", 2096, "Dxgk", "NotifyProcessThawCallout SetPresenterViewMode ReserveGpuVirtualAddress FreeGpuVirtualAddress "
        "MapGpuVirtualAddress CreateContextVirtual SubmitCommand Lock2 Unlock2 DestroyAllocation2 UpdateGpuVirtualAddress "
        "CheckMultiPlaneOverlaySupport2 CreateSwapChain OpenSwapChain DestroySwapChain AcquireSwapChain"},
    {"ProfilerType", 2112, "Dxgk", "ReleaseSwapChain AbandonSwapChain SetDodIndirectSwapchain MakeResident Evict CreatePagingQueue "
        "DestroyPagingQueue QueryVideoMemoryInfo ChangeVideoMemoryReservation GetSwapChainMetadata InvalidateCache "
        "GetResourcePresentPrivateDriverData SetStablePowerState QueryClockCalibration - AdjustFullscreenGamma"},
    {"ProfilerType", 2130, "Dxgk", "SetVidPnSoureHwProtection MarkDeviceAsError UpdateAllocationProperty SetFSEBlock QueryFSEBlock "
        "VmBusCreateChannel VmBusSendSyncMessage VmBusProcessMessage GetAllocationPriority SetYieldPercentage "
        "SetProcessSchedulingPriorityBand SetMemoryBudgetTarget GetYieldPercentage GetProcessSchedulingPriorityBand "
        "GetMemoryBudgetTarget"},
    {"ProfilerType", 2148, "Dxgk", "CreateProtectedSession DestroyProtectedSession QueryProtectedSessionStatus "
        "QueryProtectedSessionInfoFromNtHandle OpenProtectedSessionFromNtHandle CreateHwQueue DestroyHwQueue "
        "SetProcessDeviceRemovalSupport GetProcessDeviceRemovalSupport CreateBundleObject ExtractBundleObject "
        "OpenKeyedMutexFromNtHandle SubmitCommandToHwQueue SubmitSignalSyncObjectsToHwQueue SubmitWaitForSyncObjectsToHwQueue "
        "PresentMultiPlaneOverlay2 PresentMultiPlaneOverlay3"},
    {"ProfilerType", 2174, "Dxgk", "GetDisplayConfigBufferSizes GetDisplayConfigBufferSizes QueryDisplayConfig - - - - DesktopSwitch "
        "IsVidPnSourceOwnerExclusive DisplayOnOff DisplayConfigDeviceInfo GetAdapterDeviceDesc"},
    {"ProfilerType", 2189, "Dxgk", "FlushPresentHistory SignalSynchronizationObjectFromGpu SignalSynchronizationObjectFromGpu2 "
        "GetDWMVerticalBlankEvent GetDpiOverrideForSource ProcessLockScreen StatusChangeNotify SessionConnected "
        "PreSessionDisconnected SessionDisconnected SessionReconnected AddSurfaceToSwapChain RemoveSurfaceFromSwapChain "
        "UnOrderedPresentSwapChain - OpenSyncObjectNtHandleFromName OpenBundleObjectNtHandleFromName CreateTrackedWorkload "
        "DestroyTrackedWorkload"},
    {"ProfilerType", 3000, "DxgkCdd", "Create Destroy Enable Disable GetDisplayModeList GetDriverCaps Lock Unlock Present SetGammaRamp "
        "SetPalette SetPointerPosition SetPointerShape TerminateThread SetOrigin WaitForVerticalBlankEvent SyncGPUAccess "
        "CreateAllocation DestroyAllocation BltToPrimary GdiCommand DrvBitBlt DrvColorFill DrvStrokePath"},
    {"ProfilerType", 3024, "DxgkCdd", "DrvAlphaBlend DrvLineTo DrvFillPath DrvStrokeAndFillPath DrvStretchBltROP DrvPlgBlt DrvStretchBlt "
        "DrvTextOut DrvGradientFill DrvTransparentBlt OpenResource QueryResourceInfo SubmitPresentHistory CreateDeviceBitmap "
        "UpdateGdiMem AddCommand"},
    {"ProfilerType", 3040, "DxgkCdd", "EnableLite AssertModeInternal SetLiteModeChange PresentDisplayOnly SignalGdiContext WaitGdiContext "
        "SignalDxContext WaitDxContext StartDxInterop EndDxInterop AddD3DDirtyRect DxGdiInteropFailed SyncDxAccess "
        "FlushCpuCache LockMdlPages OpenResourceFromNtHandle QueryResourceInfoFromNtHandle UnlockMdlPages TrimStagingSize "
        "ReuseDeviceBitmapEx"},
    {"ProfilerType", 4000, "DpiDxgkDdi", "AddDevice StartDevice StopDevice RemoveDevice DispatchIoRequest QueryChildRelations "
        "QueryChildStatus QueryDeviceDescriptor SetPowerState NotifyAcpiEvent Unload ControlEtwLogging QueryInterface"},
    {"ProfilerType", 4013, "", "DpiDpcForIsr DpiFdoMessageInterruptRoutine VidSchDdiNotifyInterrupt VidSchiCallNotifyInterruptAtISR "
        "DpiDxgkDdiStopDeviceAndReleasePostDisplayOwnership DpiDxgkDdiGetChildContainerId DpiDxgkDdiNotifySurpriseRemoval "
        "DpiFdoThermalActiveCooling DpiFdoThermalPassiveCooling DxgkCbIndicateChildStatus DpiPNPPowerRelated"},
    {"ProfilerType", 5000, "Ddi", "QueryAdapterInfo CreateDevice CreateAllocation DescribeAllocation GetStandardAllocationDriverData "
        "DestroyAllocation AcquireSwizzlingRange ReleaseSwizzlingRange Patch CommitVidPn SetVidPnSourceAddress "
        "SetVidPnSourceVisibility UpdateActiveVidPnPresentPath SubmitCommand PreemptCommand QueryCurrentFence "
        "BuildPagingBuffer SetPalette SetPointerShape SetPointerPosition ResetFromTimeout RestartFromTimeout Escape CollectDbgInfo"},
    {"ProfilerType", 5024, "Ddi", "RecommendFunctionalVidPn IsSupportedVidPn EnumVidPnCofuncModality DestroyDevice OpenAllocation "
        "CloseAllocation Render Present CreateOverlay UpdateOverlay FlipOverlay DestroyOverlay GetScanLine "
        "RecommendMonitorModes ControlInterrupt StopCapture"},
    {"ProfilerType", 5040, "Ddi", "RecommendVidPnTopology CreateContext DestroyContext NotifyDpc SetDisplayPrivateDriverFormat RenderKm "
        "AddTargetMode QueryVidPnHWCapability PresentDisplayOnly QueryDependentEngineGroup QueryEngineStatus ResetEngine "
        "CancelCommand GetNodeMetadata ControlInterrupt2 CheckMultiPlaneOverlaySupport"},
    {"ProfilerType", 5056, "Ddi", "CalibrateGpuClock FormatHistoryBuffer GetRootPageTableSize SetRootPageTable - MapCpuHostAperture "
        "UnmapCpuHostAperture SubmitCommandVirtual CreateProcess DestroyProcess RenderGdi CheckMultiPlaneOverlaySupport2 "
        "SetStablePowerState SetVideoProtectedRegion CheckMultiPlaneOverlaySupport3 ControlModeBehavior"},
    {"ProfilerType", 5072, "Ddi", "UpdateMonitorLinkInfo ValidateUpdateAllocationProperty CreatePeriodicFrameNotification "
        "DestroyPeriodicFrameNotification SetTimingsFromVidPn SetTargetGamma SetTargetContentType SetTargetAnalogCopyProtection "
        "SetTargetAdjustedColorimetry DisplayDetectControl QueryConnectionChange ExchangePreStartInfo GetMultiPlaneOverlayCaps "
        "GetPostCompositionCaps"},
    {"ProfilerType", 5108, "Ddi", "CreateProtectedSession DestroyProtectedSession CreateHwQueue DestroyHwQueue SubmitCommandToHwQueue "
        "SetVirtualMachineData SetSchedulingLogBuffer SetupPriorityBands NotifyFocusPresent SetContextSchedulingProperties "
        "SuspendContext ResumeContext"},
    {"ProfilerType", 5120, "Ddi", "SetVidPnSourceAddressWithMultiPlaneOverlay SetVidPnSourceAddressWithMultiPlaneOverlay2 "
        "SetVidPnSourceAddressWithMultiPlaneOverlay3 PostMultiPlaneOverlayPresent SetPowerComponentFState SetPowerPState "
        "PowerRuntimeControlRequest PowerRuntimeSetDeviceHandle QueryDiagnosticTypesSupport ControlDiagnosticReporting - - "
        "ResetHwEngine ResumeHwEngine SignalMonitoredFence PresentToHwQueue ValidateSubmitCommand GetBackingResource "
        "GetMmioRangeCount GetMmioRanges SetTrackedWorkloadPowerLevel ControlInterrupt3"},
    {"ProfilerType", 8000, "", "ProbeAndLockPages UnlockPages MapViewOfAllocation UnmapViewOfAllocation ProcessHeapAllocate "
        "ProcessHeapRotate BootInt10ModeChange ResumeInt10ModeChange FlushAllocationCache NotifyVSync MakeProcessIdleToFlushTlb "
        "UpdateGpuVirtualAddressSystemCommand GdiRenderDuringCS WakeUpAdapter CsExitInitiated BlockListProcessing "
        "HoldAdapterLockThread PowerStateD3Transition VirtualCopyExclusiveAccess"},
    {"ProfilerType", 12000, "", "BLTQUEUE::Present"},
    {"ProfilerType", 14000, "", "ProcessOperations RecalculateBudgets"},
    {"ProfilerType", 16000, "DxgkShared", "AllocationObDeleteProcedure KeyedMutexObjectObDeleteProcedure SyncObjectObDeleteProcedure "
        "ProtectedSessionObDeleteProcedure BundleObjectObDeleteProcedure"},
};

// KWAIT_REASON and KTHREAD_STATE.
constexpr BuiltinNames kThreadNames[] = {
    {"WaitReason", 0, "", "Executive FreePage PageIn PoolAllocation DelayExecution Suspended UserRequest"},
    {"WaitReason", 7, "Wr", "Executive FreePage PageIn PoolAllocation DelayExecution Suspended UserRequest EventPair Queue LpcReceive "
        "LpcReply VirtualMemory PageOut Rendezvous KeyedEvent Terminated ProcessInSwap CpuRateControl CalloutStack Kernel "
        "Resource PushLock Mutex QuantumEnd DispatchInt Preempted YieldExecution FastMutex GuardedMutex Rundown "
        "AlertByThreadId DeferredPreempt PhysicalFault IoRing MdlCache Rcu"},
    {"State", 0, "", "Initialized Ready Running Standby Terminated Waiting Transition DeferredReady GateWait WaitingForProcessInSwap"},
};
// clang-format on

constexpr std::pair<Guid, std::span<const BuiltinNames>> kNamesByProvider[] = {
    {kDxgKrnl, kDxgKrnlNames}, {kGuidOfGroup[kThreadGroup], kThreadNames}};

}  // namespace

std::span<const std::pair<Guid, std::span<const BuiltinNames>>> NamesOfNumbers() { return kNamesByProvider; }

}  // namespace stallscope::etl
