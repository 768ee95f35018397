target_sources(stallscope_analysis PRIVATE
  activities.cc
  cause.cc
  cause_finder.cc
  circumstances.cc
  explain.cc
  findings.cc
  frame_paths.cc
  growth.cc
  steps.cc
  study.cc
  thread_samples.cc
  usual.cc
  verdict.cc
  waiter.cc
  where.cc
)
