target_sources(stallscope_viewer PRIVATE
  cores_page.cc lane_plot.cc page.cc part.cc report_view.cc saved.cc threads_page.cc utilization_page.cc)

stallscope_test(concurrency_window SOURCES concurrency_window_test.cc LINK stallscope::window_test)
