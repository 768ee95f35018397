target_sources(stallscope_analysis PRIVATE
  condition.cc event_filter.cc event_index.cc event_text.cc field_cache.cc glitches.cc row_set.cc)

stallscope_test(listing SOURCES listing_test.cc)
if(STALLSCOPE_TESTS)
  add_dependencies(listing_test stallscope)
endif()
