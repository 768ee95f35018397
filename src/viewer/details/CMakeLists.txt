target_sources(stallscope_viewer PRIVATE description_view.cc details_pane.cc)

stallscope_test(details_window SOURCES details_window_test.cc LINK stallscope::window_test stallscope::made_recording)
