find_package(LibArchive REQUIRED)

add_library(stallscope_fuzz_read STATIC read.cc)
target_include_directories(stallscope_fuzz_read PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stallscope_fuzz_read PUBLIC stallscope::import PRIVATE stallscope::analysis)

add_library(stallscope_exercise STATIC exercise.cc exercise_views.cc perfetto_seeds.cc recording_seeds.cc seeds.cc)
add_library(stallscope::exercise ALIAS stallscope_exercise)
target_link_libraries(stallscope_exercise PUBLIC stallscope_fuzz_read stallscope::timeline stallscope::builders
  PRIVATE stallscope::export stallscope::made_recording stallscope::tables)

add_executable(make-seeds make_seeds.cc)
target_link_libraries(make-seeds PRIVATE stallscope::exercise stallscope::symbols LibArchive::LibArchive)
if(WIN32)  # Its libarchive has only the readers.
  set_target_properties(make-seeds PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# stallscope_harnesses(LIBRARY NAME...): the programs fuzz-NAME. Without libFuzzer they are still compiled, so that they cannot rot.
function(stallscope_harnesses library)
  foreach(name IN LISTS ARGN)
    if(STALLSCOPE_FUZZ)
      add_executable(fuzz-${name} harnesses/${name}.cc)
      target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    else()
      add_library(fuzz-${name} OBJECT harnesses/${name}.cc)
      target_compile_options(fuzz-${name} PRIVATE -O0)
    endif()
    target_link_libraries(fuzz-${name} PRIVATE ${library})
  endforeach()
endfunction()

stallscope_harnesses(stallscope::formats archive compression elf etl ftrace jit_map json nsight perf perfetto tracedat)
stallscope_harnesses(stallscope::symbols pdb pointer)
stallscope_harnesses(stallscope_fuzz_read import)
stallscope_harnesses(stallscope::exercise analysis)
