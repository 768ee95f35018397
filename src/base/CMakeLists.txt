find_package(utf8cpp REQUIRED)
stallscope_layer(base
  SOURCES column.cc field.cc mapped_file.cc parallel.cc printf.cc problem_titles.cc problems.cc process.cc
    replace_file.cc stretches.cc text.cc time.cc
    ${STALLSCOPE_SYSTEM}/available_memory.cc ${STALLSCOPE_SYSTEM}/files.cc ${STALLSCOPE_SYSTEM}/memory.cc
    ${STALLSCOPE_SYSTEM}/process.cc
  PRIVATE utf8cpp Threads::Threads)
target_link_libraries(stallscope_base PUBLIC fmt::fmt)
if(WIN32)
  target_sources(stallscope_base PRIVATE windows/win32.cc)
  target_link_libraries(stallscope_base PRIVATE shlwapi INTERFACE $<TARGET_OBJECTS:stallscope_resources>)
  add_dependencies(stallscope_base stallscope_resources)
endif()

set(tests base_test.cc system_test.cc)
if(WIN32)
  list(APPEND tests windows/win32_test.cc)
endif()
stallscope_test(base PORTABLE SOURCES ${tests})
