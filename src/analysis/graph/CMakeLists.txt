target_sources(stallscope_analysis PRIVATE
  flips.cc
)
