# The marker header, for find_package(Stallscope) and pkg-config.
include(CMakePackageConfigHelpers)

add_library(markers INTERFACE)
add_library(Stallscope::markers ALIAS markers)
target_include_directories(markers INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(markers INTERFACE $<$<PLATFORM_ID:Linux>:-pthread>)  # For glibc before 2.34.

write_basic_package_version_file(StallscopeConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig
  OUTPUT_VARIABLE include_from_pc_file)
configure_file(stallscope.pc.in stallscope.pc @ONLY)

install(TARGETS markers EXPORT Stallscope)
install(FILES stallscope.h TYPE INCLUDE COMPONENT markers)
install(EXPORT Stallscope NAMESPACE Stallscope:: FILE StallscopeConfig.cmake
  DESTINATION ${CMAKE_INSTALL_DATADIR}/cmake/Stallscope COMPONENT markers)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/StallscopeConfigVersion.cmake
  DESTINATION ${CMAKE_INSTALL_DATADIR}/cmake/Stallscope COMPONENT markers)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stallscope.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig COMPONENT markers)
