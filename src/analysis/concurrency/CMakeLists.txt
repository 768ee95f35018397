target_sources(stallscope_analysis PRIVATE
  activity.cc profile.cc reports.cc segment.cc strip.cc subject.cc)
