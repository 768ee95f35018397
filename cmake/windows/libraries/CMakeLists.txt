# Builds the libraries for ./build-windows, all static. SOURCES holds Debian's source packages, unpacked.
cmake_minimum_required(VERSION 3.25)
project(WindowsLibraries LANGUAGES C CXX)

set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
foreach(option BUILD_SHARED_LIBS ZSTD_BUILD_PROGRAMS ZSTD_BUILD_SHARED ZSTD_LEGACY_SUPPORT ZSTD_MULTITHREAD_SUPPORT)
  set(${option} OFF CACHE BOOL "")
endforeach()
set(FMT_INSTALL ON CACHE BOOL "")

add_subdirectory(${SOURCES}/fmtlib fmt)
add_subdirectory(${SOURCES}/libzstd/build/cmake zstd)
add_subdirectory(${SOURCES}/pugixml pugixml)
add_subdirectory(${SOURCES}/simdjson simdjson)
add_subdirectory(/usr/src/googletest googletest)
foreach(target gmock gmock_main gtest gtest_main)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
# A recording is compressed only on Linux, so here that code serves only the tests.
file(GLOB compressors ${SOURCES}/libzstd/lib/compress/*.c ${SOURCES}/libzstd/lib/dictBuilder/*.c)
set_source_files_properties(${compressors} TARGET_DIRECTORY libzstd_static PROPERTIES
  COMPILE_OPTIONS "-O0;-DZSTD_NO_INLINE")

# SQLite's sources are joined into one file by its own scripts, which run here.
add_custom_command(OUTPUT sqlite3.c sqlite3.h
  COMMAND make -s -f ${SOURCES}/sqlite3/Makefile.linux-gcc TOP=${SOURCES}/sqlite3 BCC=gcc sqlite3.c)
add_library(sqlite3 sqlite3.c)
target_compile_definitions(sqlite3 PRIVATE SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_OMIT_LOAD_EXTENSION)
target_compile_options(sqlite3 PRIVATE -O1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sqlite3.h TYPE INCLUDE)

# Only the readers that are called. libarchive's own build would take longer than all the others together.
set(parts acl check_magic cryptor entry entry_sparse entry_xattr hmac ppmd8 random rb read read_add_passphrase
  read_open_filename read_open_memory read_support_filter_zstd read_support_format_cab read_support_format_raw
  read_support_format_tar read_support_format_zip string string_sprintf util virtual windows)
list(TRANSFORM parts REPLACE .+ ${SOURCES}/libarchive/libarchive/archive_\\0.c)
add_library(archive ${parts})
target_compile_definitions(archive PRIVATE LIBARCHIVE_STATIC HAVE_ZLIB_H HAVE_ZSTD_H HAVE_LIBZSTD
  __LIBARCHIVE_CONFIG_H_INCLUDED HAVE_DECL_INT32_MAX HAVE_DECL_INT32_MIN HAVE_DECL_INTMAX_MAX HAVE_DECL_INTMAX_MIN
  HAVE_DECL_UINTMAX_MAX
  PLATFORM_CONFIG_H="${SOURCES}/libarchive/contrib/android/config/windows_host.h")
target_include_directories(archive PRIVATE ${SOURCES}/libzstd/lib)
target_compile_options(archive PRIVATE -O1)
install(FILES ${SOURCES}/libarchive/libarchive/archive.h ${SOURCES}/libarchive/libarchive/archive_entry.h TYPE INCLUDE)
install(TARGETS archive sqlite3)

# libstdc++ 12.2 gives a path as UTF-8, but takes one as Latin-1. A copy of its header, which is found first, tries UTF-8
# before that.
find_file(PATH_HEADER bits/fs_path.h PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
file(READ ${PATH_HEADER} text)
string(REGEX REPLACE "std::wstring __wstr;[ \t\n]+if constexpr \\(is_same_v<_EcharT, char>\\)[ \t\n]+{"
  "\\0 if (codecvt_utf8_utf16<wchar_t> __u; __str_codecvt_in_all(__f, __l, __wstr, __u)) return __wstr;" text "${text}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/fs_path.h "${text}")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fs_path.h DESTINATION include/bits)

# These are only headers, so Debian's packages for Linux serve.
install(DIRECTORY /usr/include/CLI /usr/include/nlohmann /usr/include/protozero /usr/include/utf8cpp TYPE INCLUDE)
install(DIRECTORY /usr/share/cmake/CLI11 /usr/share/cmake/nlohmann_json DESTINATION share/cmake)
file(GLOB utf8cpp /usr/lib/*/cmake/utf8cpp)
install(DIRECTORY ${utf8cpp} DESTINATION lib/any/cmake)
