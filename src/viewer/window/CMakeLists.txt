target_sources(stallscope_viewer PRIVATE
  command_search.cc
  explaining.cc
  key_list.cc
  loading.cc
  main_window.cc
  menus.cc
  opening.cc
  restoring.cc
  search_field.cc
  status_bar.cc
  tool_bar.cc
)
