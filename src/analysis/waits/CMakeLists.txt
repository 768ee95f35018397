target_sources(stallscope_analysis PRIVATE
  blocking.cc
  blocking_calls.cc
  deliveries.cc
  held_back.cc
  loopback.cc
  reasons.cc
  run_queues.cc
  server_waits.cc
  states.cc
  storage.cc
  thread_roles.cc
  wait_place.cc
  wait_stacks.cc
  waits.cc
  wake_cause.cc
)
