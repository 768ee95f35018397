# Tests of one layer lie beside its code. Those here cross all layers.
find_package(LibArchive REQUIRED)
find_package(pugixml REQUIRED)
find_package(SQLite3 REQUIRED)
if(NOT WIN32)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(fwnt REQUIRED IMPORTED_TARGET GLOBAL libfwnt)
  pkg_check_modules(tracecmd REQUIRED IMPORTED_TARGET libtracecmd libtraceevent libtracefs)
endif()

add_library(stallscope_test_paths STATIC support/paths.cc)
target_include_directories(stallscope_test_paths PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(stallscope_test_paths PRIVATE STALLSCOPE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  STALLSCOPE_BUILD_FOLDER="${PROJECT_BINARY_DIR}")

add_library(stallscope_test_support STATIC support/traces.cc support/${STALLSCOPE_SYSTEM}/run_program.cc)
add_library(stallscope::test_support ALIAS stallscope_test_support)
target_link_libraries(stallscope_test_support PUBLIC stallscope::demo stallscope::import stallscope::report GTest::gmock
  stallscope_test_paths)

add_library(stallscope_made_recording STATIC support/made_recording.cc)
add_library(stallscope::made_recording ALIAS stallscope_made_recording)
target_link_libraries(stallscope_made_recording PUBLIC stallscope::formats stallscope_test_paths)

stallscope_test(facts SOURCES etl_facts_test.cc text_and_perf_facts_test.cc tracedat_facts_test.cc
  LINK PkgConfig::tracecmd)
stallscope_test(json_facts SOURCES hta_facts_test.cc json_facts_test.cc)
stallscope_test(explain_scenarios SOURCES explain_scenarios_test.cc)
stallscope_test(android SOURCES android_test.cc)
stallscope_test(drivers SOURCES drivers_test.cc builders/driver_loop.cc)
stallscope_test(pages PORTABLE SOURCES pages_test.cc LINK stallscope::export)
stallscope_test(peer SOURCES peer/peer_test.cc LINK stallscope::export)
stallscope_test(lab SOURCES lab_test.cc)
stallscope_test(field SOURCES field_test.cc)
add_dependencies(field_test stallscope)
stallscope_test(bad_input SOURCES bad_input_test.cc LINK stallscope::exercise LibArchive::LibArchive)
stallscope_test(parallel SOURCES parallel_test.cc LINK stallscope::export)
stallscope_test(limits SOURCES limits_test.cc LINK LibArchive::LibArchive)
add_dependencies(limits_test stallscope)
stallscope_test(sql_answers SOURCES sql_answers_test.cc LINK SQLite::SQLite3)
add_dependencies(sql_answers_test stallscope)
stallscope_test(commands SOURCES commands_test.cc LINK pugixml::pugixml stallscope::formats)
add_dependencies(commands_test stallscope)
stallscope_test(cli SOURCES cli_test.cc frame_commands_test.cc html_report_test.cc output_test.cc summary_test.cc
  LINK pugixml::pugixml stallscope::made_recording)
add_dependencies(cli_test stallscope)
target_compile_definitions(cli_test PRIVATE STALLSCOPE_HAS_VIEWER=$<BOOL:${STALLSCOPE_VIEWER}>)

if(WIN32)
  add_subdirectory(record/windows)
else()
  add_subdirectory(record)
  add_subdirectory(guest)
endif()
