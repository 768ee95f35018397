target_sources(stallscope_analysis PRIVATE
  activity.cc blocking.cc blocking_calls.cc profile.cc reports.cc segment.cc strip.cc subject.cc)
