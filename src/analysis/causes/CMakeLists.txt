target_sources(stallscope_analysis PRIVATE
  activities.cc
  cause_code.cc
  explain.cc
  frame_paths.cc
  growth.cc
  steps.cc
  usual.cc
  verdict.cc
)
