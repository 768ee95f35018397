target_sources(stallscope_analysis PRIVATE
  activities.cc
  cause.cc
  cause_finder.cc
  circumstances.cc
  command_account.cc
  core_frequencies.cc
  core_use.cc
  explain.cc
  findings.cc
  frame_paths.cc
  growth.cc
  late_rank.cc
  path_account.cc
  platform.cc
  slow_core.cc
  spin.cc
  slowed_code.cc
  stuck_cause.cc
  study.cc
  thread_samples.cc
  unexplained.cc
  unscheduled.cc
  usual.cc
  verdict.cc
  waiter.cc
  where.cc
  whereabouts.cc
)

stallscope_test(causes SOURCES kinds_test.cc requests_test.cc LINK stallscope::made_recording)
