# What every target needs on Windows, with either compiler.
enable_language(RC)
add_compile_definitions(_WIN32_WINNT=0x0A00 NOMINMAX UNICODE _UNICODE WIN32_LEAN_AND_MEAN)

set(stack_bytes 8388608)  # As on Linux, for which the limits on nesting were chosen.
if(MSVC)
  add_compile_definitions(_CRT_NONSTDC_NO_WARNINGS _CRT_SECURE_NO_WARNINGS)
  add_compile_options(/bigobj /permissive- /utf-8 /Zc:preprocessor)
  add_link_options(/MANIFEST:NO /STACK:${stack_bytes})
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
else()
  set(ZLIB_USE_STATIC_LIBS ON)
  foreach(package LibArchive ZLIB zstd)
    find_package(${package} REQUIRED)
  endforeach()
  target_compile_definitions(LibArchive::LibArchive INTERFACE LIBARCHIVE_STATIC)
  target_link_libraries(LibArchive::LibArchive INTERFACE bcrypt ZLIB::ZLIB zstd::libzstd_static)
  # A program is one file; but the viewer shares the C++ library with Qt's DLLs.
  add_link_options(LINKER:--stack,${stack_bytes} $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,stallscope-viewer>>:-static>)
endif()

# The manifest, the icon and the version. Every program gets them with stallscope::base.
configure_file(${CMAKE_CURRENT_LIST_DIR}/program.rc.in program.rc @ONLY)
add_library(stallscope_resources OBJECT ${PROJECT_BINARY_DIR}/program.rc)
set_source_files_properties(${PROJECT_BINARY_DIR}/program.rc PROPERTIES
  OBJECT_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/program.manifest;${PROJECT_SOURCE_DIR}/packaging/stallscope.ico")
