target_sources(stallscope_analysis PRIVATE
  call_tree.cc calls.cc flame.cc flame_of_path.cc named_stacks.cc profile.cc stack_bars.cc stack_index.cc
  stack_tally.cc)

stallscope_test(stacks SOURCES flame_test.cc stack_bars_test.cc stacks_test.cc
  LINK stallscope::made_recording stallscope::timeline)
if(STALLSCOPE_TESTS)
  add_dependencies(stacks_test stallscope)
endif()
