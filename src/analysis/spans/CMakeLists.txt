target_sources(stallscope_analysis PRIVATE
  frame_figures.cc
  frames.cc
  lateness.cc
  settling.cc
)
