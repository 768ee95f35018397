target_sources(stallscope_viewer PRIVATE
  command_search.cc
  explaining.cc
  key_list.cc
  main_window.cc
  menus.cc
  opening.cc
  status_bar.cc
)
