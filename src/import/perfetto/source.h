// One open Perfetto trace: it feeds its kernel events to the Linux families, and lists all its events.
#pragma once

#include "formats/perfetto/capture.h"
#include "formats/perfetto/ftrace.h"
#include "import/common/block_cache.h"
#include "import/linux/fed_source.h"

namespace stallscope::perfetto_import {

// The bundles are the first blocks. The other events follow, in blocks of a fixed number.
class PerfettoSource : public linux_import::FedSource {
 public:
  explicit PerfettoSource(perfetto::Capture read);

  void FeedBundles(TraceBuilder& builder);

  SourceFile Summary(SourceFile scanned) const override;
  std::unique_ptr<Family> MakeFamily(linux_import::Importer& importer) override;

  const std::vector<TimeRange>& block_times() const override { return times_; }
  std::vector<Event> ListBlock(uint32_t block) const override;
  Fields Decode(const Event& event) const override;

  const perfetto::Capture capture;
  const perfetto::FtraceLayouts layouts{capture.event_descriptors};

 private:
  std::shared_ptr<const BlockCache::Block> LoadBundle(uint32_t block) const;
  std::vector<Event> ListBundle(uint32_t block) const;
  Event Describe(const perfetto::Record& record) const;
  const EventType& TypeOf(std::string_view provider, std::string_view name, uint32_t id) const;

  std::vector<TimeRange> times_;
  std::vector<perfetto::Running> running_before_;  // By bundle.
  mutable BlockCache cache_;
  mutable std::mutex types_mutex_;
  mutable std::map<std::tuple<std::string, std::string, uint32_t>, EventType, std::less<>> types_;
};

inline constexpr size_t kEventsInBlock = 4096;

}  // namespace stallscope::perfetto_import
