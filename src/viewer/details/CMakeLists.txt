target_sources(stallscope_viewer PRIVATE
  part.cc
)
