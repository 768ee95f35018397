# The BPF object, as a list of bytes for the helper to include.
find_program(STALLSCOPE_BPF_COMPILER NAMES clang-19 clang REQUIRED)
set(bpf_object ${CMAKE_CURRENT_BINARY_DIR}/programs.bpf.o)
set(bpf_source ${CMAKE_CURRENT_LIST_DIR}/programs.bpf.c)
add_custom_command(OUTPUT programs.bpf.inc
  COMMAND ${STALLSCOPE_BPF_COMPILER} -target bpf -mcpu=v3 -O2 -g -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
    -fdebug-compilation-dir=. -Wall -Wextra -Wno-unused-parameter -Werror
    -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE} -MD -MT programs.bpf.inc -MF ${bpf_object}.d
    -c ${bpf_source} -o ${bpf_object}
  COMMAND sh -c "od -An -v -tu1 \"$0\" | sed 's/[0-9][0-9]*/&,/g' >programs.bpf.inc" ${bpf_object}
  DEPENDS ${bpf_source} DEPFILE ${bpf_object}.d VERBATIM)

# The names of the system calls, from the kernel's own header. Only x86-64 has it.
find_file(STALLSCOPE_SYSTEM_CALLS asm/unistd_64.h)
set(system_calls "")
if(STALLSCOPE_SYSTEM_CALLS)
  file(STRINGS ${STALLSCOPE_SYSTEM_CALLS} system_calls REGEX "^#define __NR_")
  list(TRANSFORM system_calls REPLACE "#define __NR_([a-z0-9_]+) ([0-9]+)" "{\\2, \"\\1\"},\n")
  list(JOIN system_calls "" system_calls)
endif()
file(CONFIGURE OUTPUT system_calls.inc CONTENT "${system_calls}")
