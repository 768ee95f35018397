stallscope_layer(record SOURCES file_names.cc progress.cc zone_watch.cc USES formats)

# What a recording on Windows makes of ETW's files. It needs no Windows, so it is tested everywhere.
stallscope_layer(etw SOURCES etw/buffer_writer.cc etw/image_identity.cc etw/merge.cc etw/notes.cc USES formats)
stallscope_test(etw SOURCES etw/merge_test.cc etw/sources_test.cc LINK stallscope::etw pugixml::pugixml)
if(STALLSCOPE_TESTS)
  find_package(pugixml REQUIRED)
endif()

if(WIN32)
  include(windows/recorder.cmake)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(recorder REQUIRED IMPORTED_TARGET libdw libelf libevdev xcb xcb-keysyms)
pkg_check_modules(tracefs REQUIRED IMPORTED_TARGET libtracefs)

stallscope_layer(posix SOURCES linux/posix.cc USES base)

target_sources(stallscope_record PRIVATE
  linux/child.cc linux/collector.cc linux/desktop.cc linux/helper_link.cc linux/hotkey.cc
  linux/journal_store.cc linux/marker_ring.cc linux/marker_rings.cc linux/perf_records.cc linux/private_file.cc
  linux/recorder.cc linux/ring_store.cc linux/save_requests.cc linux/signals.cc linux/symbols.cc linux/task_table.cc
  linux/perf_map.cc
  linux/user.cc)
target_link_libraries(stallscope_record PUBLIC stallscope::posix PRIVATE PkgConfig::recorder Stallscope::markers)
target_compile_definitions(stallscope_record PRIVATE STALLSCOPE_LAYER_FOLDER="${CMAKE_INSTALL_LIBDIR}/stallscope")

# What runs as root links none of the parsers, nor X11.
stallscope_layer(helper
  SOURCES
    helper/events.cc helper/input_devices.cc helper/instance.cc helper/perf_events.cc helper/sensors.cc
    helper/top_level.cc helper/tracefs.cc
  USES posix
  PRIVATE PkgConfig::tracefs)
add_executable(stallscope-helper helper/main.cc)
target_compile_definitions(stallscope-helper PRIVATE STALLSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stallscope-helper PRIVATE stallscope::helper Threads::Threads)
install(TARGETS stallscope-helper)

stallscope_test(record
  SOURCES
    helper/input_devices_test.cc helper/sensors_test.cc linux/marker_ring_test.cc linux/symbols_test.cc
    linux/unwind_test.cc zone_watch_test.cc
  LINK stallscope::helper stallscope::record Stallscope::markers)
