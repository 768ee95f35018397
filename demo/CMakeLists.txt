add_library(stallscope_demo STATIC demo.cc)
add_library(stallscope::demo ALIAS stallscope_demo)
target_include_directories(stallscope_demo PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stallscope_demo PUBLIC stallscope::builders)

add_executable(make-demo make_demo.cc)
target_link_libraries(make-demo PRIVATE stallscope::demo)

add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/demo.etl ${PROJECT_BINARY_DIR}/demo.dat
  COMMAND make-demo ${PROJECT_BINARY_DIR}
  DEPENDS make-demo
  COMMENT "Writing the demo traces")
add_custom_target(demo-traces ALL DEPENDS ${PROJECT_BINARY_DIR}/demo.etl ${PROJECT_BINARY_DIR}/demo.dat)
