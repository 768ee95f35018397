stallscope_layer(timeline
  SOURCES
    canvas.cc figures.cc gpu_lanes.cc item_style.cc lanes.cc layout.cc overlay.cc paint.cc picture.cc ruler.cc
    staircase.cc svg.cc theme.cc tooltip.cc track.cc view.cc
  USES analysis)

stallscope_test(timeline SOURCES timeline_test.cc LINK stallscope::timeline)
