target_sources(stallscope_analysis PRIVATE
  diff.cc
  run_profile.cc
)
