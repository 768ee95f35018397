target_sources(stallscope_viewer PRIVATE
  attach_dialog.cc
  recorder_options.cc
  recorder_window.cc
  trace_list.cc
)
