target_sources(stallscope_viewer PRIVATE
  analysis_page.cc analysis_window.cc csv_file.cc graph_explorer.cc graph_painter.cc graph_plot.cc lines_view.cc marks.cc
  panel.cc panel_state.cc part.cc sql_pane.cc table_menus.cc table_pane.cc)

stallscope_test(tabs_window SOURCES tabs_window_test.cc LINK stallscope::window_test stallscope::made_recording)
