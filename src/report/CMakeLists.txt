stallscope_layer(report
  SOURCES
    cause_text.cc
    path_story.cc
    path_text.cc
    place_text.cc
  USES analysis query)
