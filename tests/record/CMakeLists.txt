# These record the real kernel, and skip where they cannot.
add_executable(workload workload.cc)
target_link_libraries(workload PRIVATE Stallscope::markers)
# Its stacks must be whole, and its time its own.
target_compile_options(workload PRIVATE -O0 -fno-omit-frame-pointer -fno-sanitize=all)

find_library(VULKAN_LOADER vulkan REQUIRED)
add_executable(vulkan-workload vulkan_workload.cc)
target_include_directories(vulkan-workload SYSTEM PRIVATE ${VULKAN_HEADERS})
target_link_libraries(vulkan-workload PRIVATE ${VULKAN_LOADER})
set_target_properties(workload vulkan-workload PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)

stallscope_test(recording RECORDS
  SOURCES content_test.cc desktop_test.cc install_test.cc privilege_test.cc ring_test.cc running.cc safety_test.cc
  LINK stallscope::posix)
add_dependencies(recording_test stallscope vulkan-workload workload)
target_compile_definitions(recording_test PRIVATE STALLSCOPE_PROGRAM="$<TARGET_FILE:stallscope>"
  STALLSCOPE_CMAKE="${CMAKE_COMMAND}"
  STALLSCOPE_VULKAN_WORKLOAD="$<TARGET_FILE:vulkan-workload>"
  STALLSCOPE_WORKLOAD="$<TARGET_FILE:workload>")

foreach(program hanger painter probed sorter waiter)
  add_executable(${program} ${program}.cc)
  target_compile_options(${program} PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all)
  target_link_options(${program} PRIVATE -fno-sanitize=all)  # Their library would put itself into the stacks.
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  add_dependencies(recording_test ${program})
endforeach()
target_link_libraries(hanger PRIVATE xcb Threads::Threads)
target_sources(recording_test PRIVATE containers_test.cc hangs_test.cc probes_test.cc requests_test.cc stacks_test.cc waits_test.cc)

# Like a distribution's library, it is optimised and has no frame pointers.
add_library(planter MODULE planter/hooks.cc planter/in_process.cc planter/outside.cc planter/plan.cc planter/shader.cc
  planter/troubles.cc)
target_compile_options(planter PRIVATE -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -fno-sanitize=all)
target_link_options(planter PRIVATE -fno-sanitize=all)
add_executable(accomplice planter/accomplice.cc)
target_link_libraries(accomplice PRIVATE xcb Threads::Threads)
set_target_properties(accomplice planter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)

stallscope_test(unmodified RECORDS SOURCES accuracy_test.cc running.cc unmodified_test.cc LINK stallscope::posix)
add_dependencies(unmodified_test accomplice painter planter stallscope workload)
target_compile_definitions(unmodified_test PRIVATE STALLSCOPE_PROGRAM="$<TARGET_FILE:stallscope>"
  STALLSCOPE_PAINTER="$<TARGET_FILE:painter>" STALLSCOPE_PLANTER="$<TARGET_FILE:planter>"
  STALLSCOPE_WORKLOAD="$<TARGET_FILE:workload>")

stallscope_test(builds RECORDS SOURCES builds_test.cc running.cc LINK stallscope::posix)
add_dependencies(builds_test sorter stallscope)
target_compile_definitions(builds_test PRIVATE STALLSCOPE_PROGRAM="$<TARGET_FILE:stallscope>"
  STALLSCOPE_WORKLOAD="$<TARGET_FILE:workload>")
