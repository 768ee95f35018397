target_sources(stallscope_analysis PRIVATE charts.cc details.cc history.cc modules.cc object_ref.cc object_tree.cc)

stallscope_test(objects SOURCES objects_test.cc LINK stallscope::timeline)
if(STALLSCOPE_TESTS)
  add_dependencies(objects_test stallscope)
endif()
