target_sources(stallscope_analysis PRIVATE
  pools.cc
  presumed_joins.cc
  replay.cc
  replay_graph.cc
  scaling.cc
  what_if.cc
)
