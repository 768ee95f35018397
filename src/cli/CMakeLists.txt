find_package(CLI11 REQUIRED)

add_executable(stallscope
  command_tree.cc completion.cc concurrency.cc critical_path.cc diff.cc events.cc explain.cc export.cc fleet.cc
  flame.cc frames.cc info.cc main.cc man_page.cc objects.cc output_file.cc record.cc record_options.cc render.cc
  report.cc rows.cc self_test.cc sql.cc stacks.cc table.cc view.cc what_if.cc)
target_compile_definitions(stallscope PRIVATE STALLSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stallscope PRIVATE
  stallscope::import stallscope::record stallscope::report stallscope::symbols stallscope::tables
  stallscope::export stallscope::timeline Stallscope::markers CLI11::CLI11)
add_dependencies(stallscope ${stallscope_recorder_parts})
install(TARGETS stallscope)
