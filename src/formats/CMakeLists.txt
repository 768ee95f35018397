find_package(LibArchive REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

stallscope_layer(formats
  SOURCES
    archive/spool.cc archive/unpack.cc
    elf/frame_rule.cc elf/unwinder.cc
    ftrace/document.cc ftrace/fields.cc ftrace/line.cc perf/file.cc perf/jit_map.cc perf/records.cc
    etl/builtin_layouts.cc etl/builtin_names.cc etl/catalog.cc etl/decode.cc etl/decompress.cc etl/dxgkrnl_layouts.cc
    etl/event_info.cc etl/file.cc etl/guid.cc etl/kernel_layouts.cc etl/manifest.cc etl/pix_block.cc etl/plain_fields.cc
    etl/record.cc etl/service_layouts.cc etl/silences.cc etl/tracelogging.cc
    json/events.cc json/file.cc json/samples.cc json/scan.cc nsight/database.cc
    perfetto/capture.cc perfetto/clocks.cc perfetto/file.cc perfetto/ftrace.cc perfetto/ftrace_layouts.cc
    perfetto/track_event.cc perfetto/wire.cc
    tracedat/compression.cc tracedat/decode.cc tracedat/event_format.cc tracedat/file.cc
    tracedat/journal.cc tracedat/metadata.cc tracedat/own_events.cc tracedat/version6.cc tracedat/version7.cc
    tracedat/writer.cc
  USES base
  PRIVATE LibArchive::LibArchive pugixml::pugixml simdjson::simdjson SQLite::SQLite3 ZLIB::ZLIB ${STALLSCOPE_ZSTD})

if(WIN32)
  target_sources(stallscope_formats PRIVATE elf/windows/no_elf.cc)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(elf_readers REQUIRED IMPORTED_TARGET libdw libelf liblzma)
  find_library(IBERTY_LIBRARY iberty REQUIRED)
  target_sources(stallscope_formats PRIVATE elf/linux/call_frames.cc elf/linux/file.cc elf/linux/frame_table.cc
    elf/linux/functions.cc)
  target_link_libraries(stallscope_formats PRIVATE PkgConfig::elf_readers ${IBERTY_LIBRARY})
endif()

stallscope_test(decompress SOURCES etl/decompress_test.cc LINK PkgConfig::fwnt)
stallscope_test(formats PORTABLE SOURCES tracedat/journal_test.cc LINK stallscope::made_recording)
