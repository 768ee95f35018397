stallscope_layer(analysis
  SOURCES
    activities.cc caps.cc cause_text.cc critical_path.cc diff.cc event_cursor.cc explain.cc flips.cc frame_figures.cc
    frame_paths.cc frames.cc growth.cc lateness.cc overview.cc pacing.cc path_story.cc path_target.cc path_text.cc
    pools.cc presumed_joins.cc replay.cc replay_graph.cc run_profile.cc scaling.cc steps.cc usual.cc verdict.cc
    wait_stacks.cc waits.cc walk_calls.cc walk_gpu.cc what_if.cc zone_names.cc
    settling.cc target.cc
  USES model)

stallscope_test(analysis PORTABLE SOURCES critical_path_test.cc diff_test.cc frames_test.cc limiter_test.cc what_if_test.cc)

foreach(part code concurrency listing objects stacks)
  add_subdirectory(${part})
endforeach()
