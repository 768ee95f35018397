#include <fmt/core.h>

#include "base/text.h"
#include "record/recorder.h"

namespace stallscope::record {
namespace {

std::string Clock(Duration duration) {
  return fmt::format("{}:{:02}", duration / (60 * kSecond), duration / kSecond % 60);
}

}  // namespace

std::string DescribeProgress(const Progress& progress, const Options& options) {
  const std::string lost = progress.lost == 0 ? "none" : FormatCount(progress.lost);
  if (kUsesEtw) {
    return fmt::format("{}, {} {}, {} lost", Clock(progress.elapsed), FormatBytes(progress.bytes),
                       options.ring_bytes ? "of ring" : "on disk", lost);
  }
  const std::string size = options.ring_bytes ? fmt::format("{} in the ring (the last {})",
                                                            FormatBytes(progress.bytes), Clock(progress.held))
                                              : FormatBytes(progress.bytes) + " on disk";
  return fmt::format("{}, {}, {} events, {} lost", Clock(progress.elapsed), size,
                     FormatCount(progress.events), lost);
}

}  // namespace stallscope::record
