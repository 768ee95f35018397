find_package(Qt6 REQUIRED COMPONENTS Widgets)

stallscope_layer(viewer USES import query record report symbols tables timeline)
target_link_libraries(stallscope_viewer PUBLIC Qt6::Widgets)
target_compile_definitions(stallscope_viewer PUBLIC STALLSCOPE_VERSION="${PROJECT_VERSION}" QT_NO_KEYWORDS)

add_executable(stallscope-viewer WIN32 main.cc)
# On Windows Qt's offscreen platform has no fonts, and the usual one needs no display.
target_compile_definitions(stallscope-viewer PRIVATE STALLSCOPE_PLATFORM_TO_RENDER="$<IF:$<BOOL:${WIN32}>,windows,offscreen>")
target_link_libraries(stallscope-viewer PRIVATE stallscope::viewer)
add_dependencies(stallscope-viewer ${stallscope_recorder_parts})
qt_add_resources(stallscope-viewer icon
  PREFIX / BASE ${PROJECT_SOURCE_DIR}/packaging FILES ${PROJECT_SOURCE_DIR}/packaging/stallscope.png)
install(TARGETS stallscope-viewer COMPONENT viewer)

if(STALLSCOPE_TESTS AND NOT WIN32)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  # Without the paths that it defines for each folder, all tests share one precompiled header.
  set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)
  add_library(stallscope_window_test STATIC ${PROJECT_SOURCE_DIR}/tests/support/window.cc)
  add_library(stallscope::window_test ALIAS stallscope_window_test)
  target_compile_options(stallscope_window_test PRIVATE -O0)
  target_link_libraries(stallscope_window_test PUBLIC stallscope::viewer stallscope::test_support Qt6::Test)
  stallscope_test(viewer SOURCES window/first_screen_test.cc window/timeline_window_test.cc window/viewer_test.cc window/workspace_test.cc
    LINK stallscope::window_test stallscope::made_recording)
  stallscope_test(recorder_window RECORDS SOURCES recorder/recorder_window_test.cc LINK stallscope::viewer Qt6::Test)
  add_dependencies(recorder_window_test ${stallscope_recorder_parts})
endif()

# scripts/lint lets each use only those before it.
foreach(part widgets stored workspace findings recorder window details concurrency listing objects stacks tabs)
  add_subdirectory(${part})
endforeach()
