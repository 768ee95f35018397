# ccache keeps its results outside the checkout, so that a new checkout compiles only what differs.
find_program(STALLSCOPE_CCACHE ccache)
if(STALLSCOPE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND CMAKE_HOST_LINUX)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1)
  if(NOT PROJECT_SOURCE_DIR MATCHES " ")  # ccache splits its prefix at spaces.
    list(APPEND CMAKE_CXX_COMPILER_LAUNCHER CCACHE_PREFIX=${CMAKE_CURRENT_LIST_DIR}/with-precompiled-headers)
  endif()
  list(APPEND CMAKE_CXX_COMPILER_LAUNCHER ${STALLSCOPE_CCACHE})
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endif()
