target_sources(stallscope_analysis PRIVATE call_tree.cc named_stacks.cc profile.cc stack_index.cc)

stallscope_test(stacks SOURCES stacks_test.cc LINK stallscope::made_recording)
if(STALLSCOPE_TESTS)
  add_dependencies(stacks_test stallscope)
endif()
