find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)

# LLVM's demangler is a small static library that needs no other part of LLVM.
file(GLOB llvm_folders /usr/lib/llvm-*/lib)
find_library(LLVM_DEMANGLE_LIBRARY LLVMDemangle HINTS ${llvm_folders} REQUIRED)
cmake_path(GET LLVM_DEMANGLE_LIBRARY PARENT_PATH llvm_folder)
find_path(LLVM_DEMANGLE_HEADERS llvm/Demangle/Demangle.h HINTS ${llvm_folder}/../include REQUIRED)

stallscope_layer(symbols
  SOURCES
    cabinet.cc demangle.cc http.cc locator.cc resolve.cc symbol_path.cc
    elf/dwarf.cc elf/elf_file.cc elf/elf_names.cc
    pdb/ids.cc pdb/module.cc pdb/msf.cc pdb/pdb.cc
  USES model
  PRIVATE CURL::libcurl LibArchive::LibArchive PkgConfig::elfutils ${LLVM_DEMANGLE_LIBRARY})
target_include_directories(stallscope_symbols SYSTEM PRIVATE ${LLVM_DEMANGLE_HEADERS})

if(STALLSCOPE_TESTS)
  add_library(stallscope_symbol_fixtures INTERFACE)
  target_compile_definitions(stallscope_symbol_fixtures INTERFACE
    STALLSCOPE_SYMBOL_FIXTURES="${PROJECT_SOURCE_DIR}/tests/debug_files")

  add_library(symbols_game MODULE ${PROJECT_SOURCE_DIR}/tests/debug_files/game.cpp)
  target_compile_options(symbols_game PRIVATE -O2 -g -gdwarf-4 -fno-sanitize=all)
  target_link_options(symbols_game PRIVATE LINKER:--build-id)
  stallscope_test(symbols SOURCES symbols_test.cc LINK stallscope::symbols stallscope_symbol_fixtures)
  add_dependencies(symbols_test symbols_game)
  target_compile_definitions(symbols_test PRIVATE STALLSCOPE_ELF_FIXTURE="$<TARGET_FILE:symbols_game>")
endif()
