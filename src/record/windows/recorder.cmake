stallscope_layer(pipe SOURCES windows/pipe.cc windows/support.cc USES base PRIVATE advapi32 ole32)

target_sources(stallscope_record PRIVATE
  windows/child.cc windows/helper_link.cc windows/hotkey.cc windows/image_files.cc windows/processes.cc
  windows/raw_input.cc windows/recorder.cc windows/save_requests.cc windows/sensors.cc windows/settings.cc
  windows/signals.cc)
target_link_libraries(stallscope_record PUBLIC stallscope::etw stallscope::pipe
  PRIVATE bcrypt ole32 pdh powrprof shell32 version Threads::Threads)

# What runs as administrator links none of the parsers.
stallscope_layer(helper
  SOURCES
    windows/helper/marker_feed.cc windows/helper/raw_folder.cc windows/helper/sampling.cc windows/helper/serve.cc
    windows/helper/session.cc windows/helper/sign_out.cc windows/helper/tracer.cc
  USES pipe
  PRIVATE advapi32 Threads::Threads)
add_executable(stallscope-helper WIN32 windows/helper/main.cc)  # With no console, Ctrl+C does not reach it.
target_link_options(stallscope-helper PRIVATE $<$<BOOL:${MSVC}>:/ENTRY:mainCRTStartup>)
target_link_libraries(stallscope-helper PRIVATE stallscope::helper)
install(TARGETS stallscope-helper)
