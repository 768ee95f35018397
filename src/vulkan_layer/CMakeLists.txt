find_path(VULKAN_HEADERS vulkan/vk_layer.h REQUIRED)

add_library(VkLayer_stallscope MODULE device.cc labels.cc layer.cc queue_timer.cc submissions.cc waits.cc)
target_include_directories(VkLayer_stallscope PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(VkLayer_stallscope SYSTEM PRIVATE ${VULKAN_HEADERS})
target_link_libraries(VkLayer_stallscope PRIVATE Stallscope::markers)
# Games bring a C++ library of their own, and the loader would unload the layer with each instance.
target_link_options(VkLayer_stallscope PRIVATE -static-libstdc++ LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

set(folder ${PROJECT_BINARY_DIR}/lib/stallscope)
set_target_properties(VkLayer_stallscope PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
configure_file(stallscope.json ${folder}/vulkan/implicit_layer.d/stallscope.json COPYONLY)
install(TARGETS VkLayer_stallscope DESTINATION ${CMAKE_INSTALL_LIBDIR}/stallscope)
install(FILES stallscope.json DESTINATION ${CMAKE_INSTALL_LIBDIR}/stallscope/vulkan/implicit_layer.d)
