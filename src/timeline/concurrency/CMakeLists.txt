target_sources(stallscope_timeline PRIVATE
  board.cc channels.cc details.cc paint_cores.cc paint_strip.cc paint_threads.cc paint_utilization.cc)

stallscope_test(concurrency SOURCES concurrency_test.cc LINK stallscope::timeline)
if(STALLSCOPE_TESTS)
  add_dependencies(concurrency_test stallscope)
endif()
