target_sources(stallscope_viewer PRIVATE
  cores_page.cc lane_plot.cc page.cc part.cc report_view.cc saved.cc threads_page.cc utilization_page.cc)

stallscope_test(concurrency_window SOURCES concurrency_window_test.cc LINK stallscope::window_test)
if(STALLSCOPE_TESTS)
  target_compile_definitions(concurrency_window_test PRIVATE STALLSCOPE_LAB_FIXTURES="${PROJECT_SOURCE_DIR}/tests/lab")
endif()
