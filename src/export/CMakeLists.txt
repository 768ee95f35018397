find_package(SQLite3 REQUIRED)

stallscope_layer(export
  SOURCES chrome_json.cc export.cc folded.cc kernel_events.cc perfetto.cc sqlite.cc tracks.cc
  USES analysis report
  PRIVATE stallscope::formats stallscope::query SQLite::SQLite3)

stallscope_test(export SOURCES export_test.cc LINK stallscope::export SQLite::SQLite3)
if(STALLSCOPE_TESTS)
  add_dependencies(export_test stallscope)
endif()
