#include "base/problem_titles.h"

#include <algorithm>
#include <cctype>

namespace stallscope {
namespace {

// The other kinds read well as they are, such as "lost_events".
constexpr std::pair<std::string_view, std::string_view> kProblemTitles[] = {
    {"ambiguous_correlation", "GPU launches that cannot be told apart"},
    {"bad_checksum", "Damaged archive"},
    {"bad_fields", "Events with unusable fields"},
    {"bad_json", "Invalid JSON"},
    {"bad_text", "Invalid text"},
    {"broken_switches", "Missing context switches"},
    {"clock_drift", "Drifting clock"},
    {"clock_skew", "Clocks that disagree"},
    {"clock_unit", "Times in an unknown unit"},
    {"disjoint_files", "Files from different times"},
    {"estimated_gpu_times", "Estimated GPU times"},
    {"lost_input", "Lost input events"},
    {"lost_probes", "Lost calls of timed functions"},
    {"lost_state", "Lost names and clocks"},
    {"lost_waits", "Lost details of waits"},
    {"mixed_clocks", "Different clocks"},
    {"newer_recording", "Recorded by a newer version"},
    {"out_of_order", "Events out of order"},
    {"partial_load", "Partly loaded"},
    {"pix_clock", "PIX events on another clock"},
    {"too_many_mappings", "Too many memory mappings"},
    {"truncated", "File cut short"},
    {"uncertain_wakers", "Uncertain wake-ups"},
    {"uncounted_loss", "Losses of unknown size"},
    {"undefined_stacks", "Missing stacks"},
    {"undescribed_events", "Events of unknown format"},
    {"unknown_gpu_events", "Unknown GPU events"},
    {"unmarked_loss", "Losses at unknown times"},
    {"unmatched_gpu_jobs", "GPU jobs without a launch"},
    {"unmatched_graphs", "Graph launches without GPU jobs"},
    {"unmatched_launches", "Launches without a GPU job"},
    {"unmatched_threads", "Threads missing from the kernel's trace"},
    {"unplaced_samples", "Samples without a time or a CPU"},
    {"untimed_gpu_jobs", "GPU jobs without times"},
    {"zones_too_deep", "Zones nested too deeply"},
};

}  // namespace

std::string TitleOfProblem(std::string_view kind) {
  const auto* known = std::ranges::find(kProblemTitles, kind, [](const auto& entry) { return entry.first; });
  if (known != std::end(kProblemTitles)) return std::string(known->second);
  std::string title(kind);
  std::ranges::replace(title, '_', ' ');
  if (!title.empty()) title[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(title[0])));
  return title;
}

}  // namespace stallscope
