#include "report/activity_text.h"

#include <fmt/core.h>

namespace stallscope {

std::string SubjectOf(const ActivityName& activity) {
  if (!activity.is_on_gpu()) return activity.place.empty() ? activity.name : "display " + activity.place;
  const std::string place = activity.place.empty() ? "the GPU" : activity.place;
  return activity.name.empty() ? place : fmt::format("{} on {}", activity.name, place);
}

std::string Describe(const ActivityName& activity) {
  constexpr const char* kLeads[] = {"CPU work in",
                                    "waiting for a core behind",
                                    "interrupts by",
                                    "waiting for an idle core",
                                    "GPU work of",
                                    "waiting behind the GPU work of",
                                    "launch latency on",
                                    "a sleep in",
                                    "being stopped by a signal",
                                    "being held back by a CPU quota",
                                    "I/O in",
                                    "refreshes skipped by",
                                    "handing the picture over",
                                    "unexplained time in",
                                    "waiting for the vsync of",
                                    "the frame limiter in"};
  const std::string subject = SubjectOf(activity);
  const char* lead = kLeads[static_cast<size_t>(activity.kind)];
  if (subject.empty()) return activity.kind == Activity::Kind::kUnknown ? "unexplained time" : lead;
  return fmt::format("{} {}", lead, subject);
}

}  // namespace stallscope
