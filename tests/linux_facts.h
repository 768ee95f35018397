// The figures that the facts of every Linux format share.
#pragma once

#include "facts.h"

namespace stallscope::testing {

inline Facts SchedulingFacts(const Trace& trace) {
  return {{"sched_switch", QueryFacts(trace, "SELECT count(*) FROM sched")},
          {"chain_breaks", QueryFacts(trace, "SELECT sum(broken) FROM sched")},
          {"threads_with_time",
           QueryFacts(trace, "SELECT count(DISTINCT tid) FROM sched WHERE tid != 0 AND NOT partial")},
          {"total_non_idle_ns", QueryFacts(trace, "SELECT sum(dur) FROM sched WHERE tid != 0")},
          {"non_idle_ns_per_cpu",
           QueryMap(trace, "SELECT cpu k, sum(dur) v FROM sched WHERE tid != 0 GROUP BY 1")},
          {"busiest_threads", QueryFacts(trace,
                                         "SELECT json_group_array(json_object('tid', tid, 'name', name, "
                                         "'on_cpu_ns', time, 'slices', slices)) FROM (SELECT sched.tid, "
                                         "name, sum(dur) time, count(dur) slices FROM sched JOIN threads "
                                         "USING (thread_id) WHERE thread_id != 0 GROUP BY thread_id "
                                         "ORDER BY time DESC LIMIT 3)")}};
}

}  // namespace stallscope::testing
