target_sources(stallscope_analysis PRIVATE
  wait_place.cc
  wait_stacks.cc
  waits.cc
)
