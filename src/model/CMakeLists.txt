stallscope_layer(model
  SOURCES found_symbols.cc handovers.cc objects.cc scheduling.cc stacks.cc string_pool.cc trace.cc zones.cc
  USES base)
