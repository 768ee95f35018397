target_sources(stallscope_analysis PRIVATE
  event_cursor.cc
  gpu_use.cc
  overview.cc
  process_labels.cc
  target.cc
  task_labels.cc
  zone_names.cc
)
