target_sources(stallscope_analysis PRIVATE
  join_grounds.cc
  pools.cc
  presumed_joins.cc
  replay.cc
  replay_graph.cc
  scaling.cc
  what_if.cc
)
