target_sources(stallscope_viewer PRIVATE
  pane_dock.cc
  time_plot.cc
  workspace.cc
  zoom_history.cc
)
