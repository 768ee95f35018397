stallscope_layer(import
  SOURCES
    first_look.cc inputs.cc load.cc
    android/apps.cc android/marked_waits.cc android/markers.cc android/pictures.cc android/queued_frames.cc
    android/read.cc android/refresh.cc android/timeline_frames.cc android/ui_frames.cc linux/android_events.cc
    common/cpu_scan.cc common/gpu_tables.cc common/marker_text.cc common/missing.cc common/task_registry.cc
    common/blob_pool.cc common/clocks.cc common/memory_watch.cc common/merge_checks.cc common/pid_claims.cc
    common/merge.cc common/missing_switches.cc common/record_copies.cc
    common/replay.cc common/scanned_stacks.cc common/thread_index.cc common/trace_builder.cc common/zone_builder.cc
    linux/amdgpu.cc linux/block_io.cc linux/drm_scheduler.cc linux/fed_source.cc linux/fences.cc
    linux/gpu_jobs.cc linux/i915.cc linux/import.cc linux/interrupts.cc linux/markers.cc linux/msm.cc
    linux/perf_profile.cc linux/perf_source.cc linux/perf_unwinder.cc linux/text_source.cc linux/waits.cc
    linux/own_markers.cc linux/recording_notes.cc linux/samples.cc linux/scheduler.cc linux/tasks.cc
    linux/record_reader.cc linux/tracedat_source.cc linux/vblanks.cc linux/vulkan.cc
    linux/partings.cc linux/pictures.cc linux/probed_calls.cc linux/sockets.cc linux/swaps.cc
    linux/scheduler_queues.cc linux/time_slices.cc linux/vulkan_batches.cc
    chrome/event_source.cc chrome/import.cc chrome/pairs.cc common/program_threads.cc common/thread_stalls.cc
    chrome/pages.cc chrome/pipeline.cc chrome/profiles.cc
    chrome/samples.cc common/named_frames.cc
    common/ranks.cc cuda/json_events.cc cuda/launches.cc cuda/names.cc nsight/import.cc
    chrome/exported.cc common/exported_rows.cc perfetto/bundles.cc perfetto/frame_timeline.cc perfetto/gpu.cc
    perfetto/import.cc perfetto/listing.cc perfetto/samples.cc perfetto/tasks.cc perfetto/track_events.cc
    windows/compositor.cc windows/coverage.cc windows/disk_io.cc windows/dxgkrnl_display.cc windows/dxgkrnl_fences.cc
    windows/dxgkrnl_calls.cc windows/dxgkrnl_inventory.cc
    windows/dxgkrnl_objects.cc windows/dxgkrnl_packets.cc windows/event_source.cc windows/images.cc
    windows/import.cc windows/input.cc windows/own_events.cc windows/pix.cc windows/presents.cc windows/samples.cc
    windows/record.cc windows/scheduler.cc windows/tasks.cc windows/tracelogging_zones.cc windows/uiforetw.cc
  USES formats model)

stallscope_test(import_json PORTABLE SOURCES chrome/chrome_test.cc cuda/cuda_test.cc cuda/frameworks_test.cc
  cuda/ranks_test.cc LINK stallscope::exercise)
stallscope_test(import PORTABLE SOURCES common/indexes_test.cc common/merge_test.cc linux/linux_test.cc
  common/missing_switches_test.cc windows/presents_test.cc windows/windows_test.cc
  windows/coverage_test.cc)
stallscope_test(perfetto PORTABLE SOURCES perfetto/perfetto_test.cc ${PROJECT_SOURCE_DIR}/tests/perfetto_facts_test.cc
  LINK stallscope::exercise)
stallscope_test(import_part PORTABLE SOURCES part_test.cc)
stallscope_test(import_recording PORTABLE SOURCES linux/recording_test.cc linux/swaps_test.cc
  LINK stallscope::made_recording)
stallscope_test(import_containers PORTABLE SOURCES linux/perf_test.cc linux/text_test.cc load_test.cc
  LINK stallscope::exercise stallscope::made_recording)
