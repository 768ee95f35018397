# The recorder for Windows, against a fake of ETW.
enable_language(C)

add_library(stallscope_fake_etw STATIC fake_etw.cc fake_machine.cc)
target_link_libraries(stallscope_fake_etw PUBLIC stallscope::builders stallscope::formats stallscope::helper)

add_executable(fake-helper WIN32 fake_helper.cc)
target_link_libraries(fake-helper PRIVATE stallscope_fake_etw)
target_link_options(fake-helper PRIVATE $<IF:$<BOOL:${MSVC}>,/DEBUG /ENTRY:mainCRTStartup,-Wl$<COMMA>--pdb=>)
set_target_properties(fake-helper PROPERTIES
  OUTPUT_NAME stallscope-helper RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs/fake-etw)

add_library(marked OBJECT marked.c marked_too.cc)
target_compile_definitions(marked PRIVATE GetProcAddress=FindFakeCall)
target_link_libraries(marked PRIVATE Stallscope::markers)
set_target_properties(marked PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

stallscope_test(etw_recorder PORTABLE SOURCES devices_test.cc markers_test.cc recorder_test.cc tracer_test.cc
  LINK marked stallscope::record stallscope_fake_etw)
add_dependencies(etw_recorder_test fake-helper stallscope-helper)
