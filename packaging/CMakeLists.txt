# What is installed on Linux besides the programs, and the Debian packages of the components cli, viewer and markers.
set(data ${CMAKE_INSTALL_DATAROOTDIR})

function(stallscope_print_to file)
  add_custom_command(OUTPUT ${file} COMMAND stallscope ${ARGN} > ${file} DEPENDS stallscope VERBATIM)
endfunction()
stallscope_print_to(stallscope.bash completion bash)
stallscope_print_to(stallscope.fish completion fish)
stallscope_print_to(_stallscope completion zsh)
stallscope_print_to(commands.roff man-commands)
add_custom_target(installed-files ALL DEPENDS stallscope.bash stallscope.fish _stallscope commands.roff)
add_dependencies(installed-files demo-traces)

set(made ${CMAKE_CURRENT_BINARY_DIR})
install(FILES ${made}/stallscope.bash DESTINATION ${data}/bash-completion/completions RENAME stallscope)
install(FILES ${made}/stallscope.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES ${made}/_stallscope DESTINATION ${data}/zsh/site-functions)
install(FILES ${PROJECT_BINARY_DIR}/demo.etl ${PROJECT_BINARY_DIR}/demo.dat DESTINATION share/stallscope)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${data}/doc/stallscope)
install(DIRECTORY ../docs DESTINATION ${data}/doc/stallscope)

# These two name paths, and `cmake --install --prefix` chooses the prefix after the build.
configure_file(fill_in_paths.cmake.in fill_in_paths.cmake @ONLY)
install(SCRIPT ${made}/fill_in_paths.cmake)
install(FILES ${made}/org.stallscope.record.policy DESTINATION ${data}/polkit-1/actions)
install(FILES ${made}/stallscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

file(CONFIGURE OUTPUT alias.1 CONTENT ".so man1/stallscope.1\n")
install(FILES ${made}/alias.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME stallscope-helper.1)
if(STALLSCOPE_VIEWER)
  install(FILES ${made}/alias.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME stallscope-viewer.1 COMPONENT viewer)
  install(FILES stallscope.desktop DESTINATION ${data}/applications COMPONENT viewer)
  install(FILES stallscope.svg DESTINATION ${data}/icons/hicolor/scalable/apps COMPONENT viewer)
  install(FILES stallscope.png DESTINATION ${data}/icons/hicolor/256x256/apps COMPONENT viewer)
  install(FILES file-types.xml DESTINATION ${data}/mime/packages RENAME stallscope.xml COMPONENT viewer)
endif()

include(debian/packages.cmake)
