stallscope_layer(timeline
  SOURCES
    async_lanes.cc buckets.cc run_lanes.cc
    hit.cc task_label.cc time_text.cc tooltip_gpu.cc tooltip_paths.cc tooltip_threads.cc
    axis.cc canvas.cc chart_lanes.cc event_lines.cc figures.cc frame_chart.cc gpu_lanes.cc item_style.cc lanes.cc
    layout.cc overlay.cc paint.cc paint_frames.cc paint_route.cc picture.cc route.cc ruler.cc search.cc staircase.cc
    draw_list.cc footer.cc lane_geometry.cc loads.cc opening.cc overview_strip.cc paint_margins.cc pointing.cc
    shown_lanes.cc squeeze.cc
    svg.cc theme.cc tooltip.cc track.cc view.cc
    flame_layout.cc flame_picture.cc stack_rows.cc
  USES analysis report)

stallscope_test(timeline SOURCES frames_test.cc layout_test.cc opening_test.cc labels_test.cc timeline_test.cc LINK stallscope::timeline)

add_subdirectory(concurrency)
add_subdirectory(details)
# g++ 12 takes an empty std::optional of a variant for uninitialised (GCC bug 80635).
target_compile_options(stallscope_timeline PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
