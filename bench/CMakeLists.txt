find_package(PkgConfig REQUIRED)
pkg_check_modules(tracecmd REQUIRED IMPORTED_TARGET libtracecmd libtraceevent libtracefs)
pkg_check_modules(kshark REQUIRED IMPORTED_TARGET libkshark)

add_executable(bench-peer peer.cc)
target_include_directories(bench-peer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench-peer PRIVATE stallscope::formats PkgConfig::kshark PkgConfig::tracecmd)

add_library(bench-measure STATIC measure.cc workload.cc)
target_link_libraries(bench-measure PUBLIC stallscope::base stallscope::builders)

add_executable(stallscope-bench filtering.cc growth.cc main.cc scale.cc viewing.cc)
target_link_libraries(stallscope-bench PRIVATE bench-measure stallscope::viewer)
add_dependencies(stallscope-bench bench-peer stallscope)

add_executable(bench-kernel-formats kernel_formats.cc)
target_link_libraries(bench-kernel-formats PRIVATE bench-measure)
add_dependencies(bench-kernel-formats stallscope)

find_package(simdjson REQUIRED)
add_executable(bench-json json.cc)
target_link_libraries(bench-json PRIVATE bench-measure simdjson::simdjson)
add_dependencies(bench-json stallscope)

add_executable(bench-subject subject.cc)
target_link_libraries(bench-subject PRIVATE Stallscope::markers Threads::Threads)

add_executable(bench-record record.cc)
target_link_libraries(bench-record PRIVATE bench-measure stallscope::formats)
add_dependencies(bench-record bench-subject stallscope)

if(STALLSCOPE_TESTS)
  add_test(NAME accuracy_score COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/accuracy/score_test.py)
endif()
