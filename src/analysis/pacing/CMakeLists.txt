target_sources(stallscope_analysis PRIVATE
  cadence.cc
  caps.cc
  pacing.cc
  pauses.cc
  rhythm.cc
  spins.cc
)

stallscope_test(pacing SOURCES limiter_kinds_test.cc LINK stallscope::made_recording)
