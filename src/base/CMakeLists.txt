find_package(utf8cpp REQUIRED)
stallscope_layer(base
  SOURCES column.cc field.cc mapped_file.cc parallel.cc printf.cc problems.cc process.cc replace_file.cc text.cc time.cc
  PRIVATE utf8cpp Threads::Threads)
target_link_libraries(stallscope_base PUBLIC fmt::fmt)

stallscope_test(base SOURCES base_test.cc)
