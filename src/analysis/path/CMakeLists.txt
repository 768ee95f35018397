target_sources(stallscope_analysis PRIVATE
  critical_path.cc
  path_target.cc
  walk_calls.cc
  walk_gpu.cc
)
