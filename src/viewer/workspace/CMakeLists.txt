target_sources(stallscope_viewer PRIVATE
  time_plot.cc
  workspace.cc
  zoom_history.cc
)
