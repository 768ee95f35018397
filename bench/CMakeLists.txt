find_package(PkgConfig REQUIRED)
pkg_check_modules(tracecmd REQUIRED IMPORTED_TARGET libtracecmd libtraceevent libtracefs)

add_executable(bench-peer peer.cc)
target_include_directories(bench-peer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench-peer PRIVATE stallscope::base PkgConfig::tracecmd)

add_executable(stallscope-bench main.cc measure.cc workload.cc)
target_link_libraries(stallscope-bench PRIVATE stallscope::builders stallscope::viewer)
add_dependencies(stallscope-bench bench-peer stallscope)
