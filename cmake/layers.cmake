# stallscope_layer(NAME SOURCES ... USES ... PRIVATE ...): one folder of src/ as the library
# stallscope::NAME. USES lists the only layers that it may call.
function(stallscope_layer name)
  cmake_parse_arguments(LAYER "" "" "SOURCES;USES;PRIVATE" ${ARGN})
  add_library(stallscope_${name} STATIC ${LAYER_SOURCES})
  add_library(stallscope::${name} ALIAS stallscope_${name})
  target_include_directories(stallscope_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM LAYER_USES PREPEND stallscope::)
  target_link_libraries(stallscope_${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_PRIVATE})
endfunction()

# The tests that CI also runs under the sanitizers: those of reading, and of the analyses. They have the label "core".
set(stallscope_core_tests base formats import import_containers import_json import_recording perfetto bad_input
  symbols analysis parallel)
add_custom_target(core-tests)
# These damage thousands of files, which takes minutes under Wine. They have the label "slow" there.
set(stallscope_slow_tests_on_windows import_containers import_json perfetto)
add_custom_target(quick-tests)

if(STALLSCOPE_TESTS)
  find_program(STALLSCOPE_LLD ld.lld HINTS /usr/lib/llvm-19/bin)  # Links a test in a fraction of GNU ld's time.
endif()

# stallscope_test(NAME [RECORDS] [PORTABLE] SOURCES ... LINK ...): a GoogleTest program, run by CTest. Tests that record
# take turns, since each recorder also gets the others' markers. On Windows only the PORTABLE ones are built.
function(stallscope_test name)
  if(NOT STALLSCOPE_TESTS)
    return()
  endif()
  cmake_parse_arguments(TEST "RECORDS;PORTABLE" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name}_test ${TEST_SOURCES})
  if(WIN32 AND NOT TEST_PORTABLE)
    set_target_properties(${name}_test PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
    return()
  endif()
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  target_link_libraries(${name}_test PRIVATE ${TEST_LINK} stallscope::test_support GTest::gmock_main)
  target_compile_options(${name}_test PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)  # Builds in half the time.
  if(WIN32)
    add_test(NAME ${name} COMMAND ${name}_test)  # Whole, since a process is slow to start there.
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
    if(name IN_LIST stallscope_slow_tests_on_windows)
      set_tests_properties(${name} PROPERTIES LABELS slow)
    else()
      add_dependencies(quick-tests ${name}_test)
    endif()
    return()
  endif()
  if(STALLSCOPE_LLD)
    cmake_path(GET STALLSCOPE_LLD PARENT_PATH folder)
    target_link_options(${name}_test PRIVATE -B${folder} -fuse-ld=lld)
  endif()
  # The dearest start first, so that the run does not end on one core. Recording is mostly sleep, one test at a time.
  if(name STREQUAL "bad_input")
    set(properties COST 100)
  endif()
  if(TEST_RECORDS)
    set(properties RESOURCE_LOCK recorder COST 1000 LABELS records)
  elseif(name IN_LIST stallscope_core_tests)
    list(APPEND properties LABELS core)
    add_dependencies(core-tests ${name}_test)
  endif()
  include(GoogleTest)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600 ${properties})
endfunction()
