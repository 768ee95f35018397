target_sources(stallscope_viewer PRIVATE
  callers_pane.cc flame_graph.cc part.cc sample_plot.cc stack_controls.cc stack_pane.cc stacks_tab.cc
  stack_row_loader.cc symbol_search.cc symbols_dialog.cc tree_pane.cc)

stallscope_test(stacks_window SOURCES stacks_window_test.cc
  LINK stallscope::made_recording stallscope::window_test)
