target_sources(stallscope_viewer PRIVATE
  details_view.cc goto_dialog.cc module_window.cc object_models.cc object_viewer.cc
  part.cc table_widgets.cc)

stallscope_test(objects_window SOURCES objects_window_test.cc LINK stallscope::window_test)
