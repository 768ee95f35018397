stallscope_layer(analysis
  SOURCES critical_path.cc event_cursor.cc overview.cc path_story.cc path_target.cc path_text.cc waits.cc
  USES model)

stallscope_test(analysis SOURCES critical_path_test.cc)
