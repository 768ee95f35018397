target_sources(stallscope_viewer PRIVATE
  appearance.cc
  flame_widget.cc
  job_indicator.cc
  rasterizer.cc
  rich_text.cc
  time_input.cc
  timeline_strips.cc
  timeline_widget.cc
)
