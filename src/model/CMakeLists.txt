stallscope_layer(model
  SOURCES scheduling.cc stacks.cc string_pool.cc trace.cc zones.cc
  USES base)
