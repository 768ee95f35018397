target_sources(stallscope_viewer PRIVATE
  notes.cc
  recent_files.cc
  sidecar.cc
)
