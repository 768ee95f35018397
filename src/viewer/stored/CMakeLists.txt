target_sources(stallscope_viewer PRIVATE
  last_view.cc
  notes.cc
  recent_files.cc
  sidecar.cc
)
