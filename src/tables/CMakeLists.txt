stallscope_layer(tables
  SOURCES
    activity.cc catalog.cc columns.cc cpu_precise.cc cpu_sampled.cc data_table.cc export.cc frames.cc
    generic_events.cc gpu.cc graph.cc names.cc outline.cc pivot.cc query.cc rows.cc scan.cc
  USES analysis report)

stallscope_test(tables SOURCES tables_test.cc LINK stallscope::tables stallscope::made_recording)
