# Tests of one layer lie beside its code. Those here cross all layers.
find_package(LibArchive REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(fwnt REQUIRED IMPORTED_TARGET GLOBAL libfwnt)
pkg_check_modules(tracecmd REQUIRED IMPORTED_TARGET libtracecmd libtraceevent libtracefs)

add_library(stallscope_test_support STATIC support/traces.cc)
add_library(stallscope::test_support ALIAS stallscope_test_support)
target_compile_definitions(stallscope_test_support PRIVATE STALLSCOPE_SHARED_FOLDER="${PROJECT_SOURCE_DIR}/../shared")
target_link_libraries(stallscope_test_support PUBLIC stallscope::demo stallscope::import stallscope::query GTest::gmock)

stallscope_test(facts SOURCES etl_facts_test.cc tracedat_facts_test.cc LINK PkgConfig::tracecmd)
stallscope_test(bad_input SOURCES bad_input_test.cc LINK stallscope::exercise LibArchive::LibArchive)
stallscope_test(cli SOURCES cli_test.cc LINK pugixml::pugixml)
add_dependencies(cli_test stallscope)
target_compile_definitions(cli_test PRIVATE STALLSCOPE_PROGRAM="$<TARGET_FILE:stallscope>"
  STALLSCOPE_HAS_VIEWER=$<BOOL:${STALLSCOPE_VIEWER}>)
