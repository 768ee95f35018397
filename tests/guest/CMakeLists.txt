add_executable(type-keys type_keys.cc)
set_target_properties(type-keys PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
