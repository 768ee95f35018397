target_sources(stallscope_analysis PRIVATE
  activity.cc segment.cc strip.cc subject.cc)
