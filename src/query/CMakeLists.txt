find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)

stallscope_layer(query
  SOURCES csv.cc json.cc sql.cc tables.cc virtual_table.cc waits_table.cc
  USES analysis
  PRIVATE SQLite::SQLite3)
target_link_libraries(stallscope_query PUBLIC nlohmann_json::nlohmann_json)
