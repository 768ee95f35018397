stallscope_layer(model
  SOURCES objects.cc scheduling.cc stacks.cc string_pool.cc trace.cc zones.cc
  USES base)
