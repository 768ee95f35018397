target_sources(stallscope_analysis PRIVATE
  function_names.cc grown_code.cc hot_code.cc owner.cc place.cc stack_reader.cc use.cc)

stallscope_test(code SOURCES code_test.cc LINK stallscope::made_recording)
if(STALLSCOPE_TESTS)
  add_dependencies(code_test stallscope)
endif()
