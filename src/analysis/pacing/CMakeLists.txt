target_sources(stallscope_analysis PRIVATE
  caps.cc
  pacing.cc
)
