# CPack runs this on the staged files. It does what Debian asks of a package, and a plain install does not need.
cmake_minimum_required(VERSION 3.25)

# The libraries that are compiled in, and whose licences ask for a notice (docs/licences.md).
set(notices_of_viewer nlohmann-json3-dev libprotozero-dev libsimdjson-dev)
set(notices_of_cli ${notices_of_viewer} libcli11-dev libvulkan-dev)

file(READ ${CMAKE_CURRENT_LIST_DIR}/../../LICENSE licence)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  string(TOUPPER ${component} upper)
  set(package ${CPACK_DEBIAN_${upper}_PACKAGE_NAME})
  set(share ${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share)
  set(doc ${share}/doc/${package})

  file(WRITE ${doc}/copyright "${licence}")
  if(notices_of_${component})
    file(APPEND ${doc}/copyright "\nThe notices of the libraries that are compiled in are in third-party/.\n")
    file(MAKE_DIRECTORY ${doc}/third-party)
  endif()
  foreach(library IN LISTS notices_of_${component})
    file(COPY_FILE /usr/share/doc/${library}/copyright ${doc}/third-party/${library})
  endforeach()
  file(WRITE ${doc}/changelog "${package} (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * Built from the source tree.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")

  file(GLOB pages ${share}/man/man1/*)
  execute_process(COMMAND gzip --best --no-name ${doc}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

set(share ${CPACK_TEMPORARY_DIRECTORY}/cli/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)  # Under /usr, Debian's zsh looks only there.
file(WRITE ${share}/lintian/overrides/stallscope
  "# CPack takes the Vulkan layer for a public library. The call does no harm.\n"
  "stallscope: maintscript-calls-ldconfig *\n")
