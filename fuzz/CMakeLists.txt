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

# stallscope_harness(NAME SOURCE LIBRARY): the program fuzz-NAME. Without libFuzzer it is still compiled, so that it cannot rot.
function(stallscope_harness name source library)
  if(STALLSCOPE_FUZZ)
    add_executable(fuzz-${name} harnesses/${source}.cc)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer -B/usr/lib/llvm-19/bin -fuse-ld=lld)
  else()
    add_library(fuzz-${name} OBJECT harnesses/${source}.cc)
  endif()
  target_link_libraries(fuzz-${name} PRIVATE ${library})
endfunction()

stallscope_harness(analysis analysis stallscope::exercise)
stallscope_harness(compression compression stallscope::formats)
stallscope_harness(elf elf stallscope::formats)
stallscope_harness(pdb pdb stallscope::symbols)
stallscope_harness(pointer pointer stallscope::symbols)

# Each reader of traces, and the function that tells its input.
set(readers etl=etl::IsEtl)
if(STALLSCOPE_FUZZ)
  list(APPEND readers archive=archive::IsPacked atrace=ftrace::IsAtrace ftrace=ftrace::IsText journal=tracedat::IsJournal
    json=json::IsChromeJson nsight=nsight::IsSqlite perf=perf::IsPerfData perfetto=perfetto::IsPerfetto
    systrace=ftrace::IsSystrace tracedat=tracedat::IsTraceDat)
endif()
foreach(reader IN LISTS readers)
  string(REGEX MATCH "(.*)=(.*)" _ ${reader})
  stallscope_harness(${CMAKE_MATCH_1} trace stallscope_fuzz_read)
  target_compile_definitions(fuzz-${CMAKE_MATCH_1} PRIVATE STALLSCOPE_IS_ITS_INPUT=${CMAKE_MATCH_2})
endforeach()
