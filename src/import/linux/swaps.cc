// The probed calls that show a picture. Together with the Vulkan layer's they make one present for each
// picture, and a zone for the time inside the call.
#include "import/linux/families.h"
#include "import/linux/pictures.h"

namespace stallscope::linux_import {
namespace {

using tracedat::OwnEvent;

constexpr std::string_view kVulkanPresent = "vkQueuePresentKHR";

std::pair<SwapLayer, PresentRuntime> ClassifySwap(uint64_t layer, std::string_view name) {
  if (layer == 0)
    return name.starts_with("vk") ? std::pair(SwapLayer::kVulkan, PresentRuntime::kVulkan)
                                  : std::pair(SwapLayer::kOpenGl, PresentRuntime::kOpenGl);
  if (layer == 1) return {SwapLayer::kToolkit, PresentRuntime::kSdl};
  return {layer == 2 ? SwapLayer::kCommit : SwapLayer::kImage,
          name.starts_with("wl_") ? PresentRuntime::kWayland : PresentRuntime::kX11};
}

class Swaps : public Family {
 public:
  explicit Swaps(Importer& importer)
      : importer_(importer), trace_(importer.builder.trace), presents_(trace_.gpu.presents.rows()) {
    importer.On(OwnEvent::kSwap, [this](const Record& record) { OnSwap(record); });
    importer.On(OwnEvent::kLost, [this](const Record& record) {
      const TimeRange lost{std::min(record.TimeIn("since"), record.ts), record.ts};
      if (record.Text("what") == "probes") lost_probes_.push_back(lost);
      if (record.Text("what") == "markers") lost_markers_[importer_.ProcessOf(record)].push_back(lost);
    });
  }

  // After that of the Vulkan layer's events.
  void Finish() override {
    for (Present& present : presents_) {
      if (!present.is_swap()) continue;
      present.function = trace_.strings.Intern(kVulkanPresent);
      calls_[trace_.ProcessOf(present.thread, present.call.start)].push_back({present, SwapLayer::kVulkan});
    }
    if (calls_.empty()) return;
    std::erase_if(presents_, [](const Present& present) { return present.is_swap(); });
    for (auto& [process, calls] : calls_) {
      const std::vector<SwapCall> chosen = ChooseSwaps(std::move(calls));
      AddZones(chosen);
      AddPresents(JoinPieces(chosen), lost_markers_[process]);
    }
    WidenZonesOfLayer();
    std::ranges::stable_sort(presents_, {}, [](const Present& present) { return present.call.start; });
  }

 private:
  void OnSwap(const Record& record) {
    const std::string_view name = record.Text("name");
    const auto [layer, runtime] = ClassifySwap(record.Number("layer"), name);
    const Present present{.call = {std::min(record.TimeIn("since"), record.ts), record.ts},
                          .thread = importer_.AuthorOf(record),
                          .swapchain = record.Number("surface"),
                          .function = trace_.strings.Intern(name),
                          .runtime = runtime};
    calls_[trace_.ProcessOf(present.thread, present.call.start)].push_back(
        {present, layer, record.Number("place"), true});
  }

  void AddZones(const std::vector<SwapCall>& calls) {
    for (const SwapCall& call : calls) {
      const Zone zone{call.present.call, call.present.thread, call.present.function};
      if (!call.is_probed || zone.range.empty()) continue;
      if (call.is_timed) {
        around_layer_.push_back(zone);
      } else {
        importer_.builder.zones.Add(zone);
      }
    }
  }

  // A probe also sees what an overlay does above the Vulkan layer.
  void WidenZonesOfLayer() {
    if (around_layer_.empty()) return;
    const auto place = [](const Zone& zone) { return std::pair(zone.thread, zone.range.start); };
    std::ranges::sort(around_layer_, {}, place);
    for (Zone& zone : importer_.builder.zones.rows()) {
      if (zone.name != around_layer_.front().name || zone.partial()) continue;
      const auto after = std::ranges::upper_bound(around_layer_, place(zone), {}, place);
      if (after == around_layer_.begin()) continue;
      const Zone& outer = *std::prev(after);
      if (outer.thread == zone.thread && zone.range.end <= outer.range.end) zone.range = outer.range;
    }
  }

  void AddPresents(std::vector<SwapCall> pictures, const std::vector<TimeRange>& lost_markers) {
    for (size_t i = 0; i < pictures.size(); ++i) {
      Present& present = pictures[i].present;
      const bool follows = i > 0 && pictures[i - 1].present.swapchain == present.swapchain;
      const TimeRange since_last{follows ? pictures[i - 1].present.call.end : present.call.start,
                                 present.call.end};
      present.follows_loss = std::ranges::any_of(pictures[i].is_probed ? lost_probes_ : lost_markers,
                                                 [&](TimeRange lost) { return lost.Overlaps(since_last); });
      presents_.push_back(present);
    }
  }

  Importer& importer_;
  Trace& trace_;
  std::vector<Present>& presents_;
  std::map<ProcessId, std::vector<SwapCall>> calls_;
  std::vector<Zone> around_layer_;
  std::vector<TimeRange> lost_probes_;
  std::map<ProcessId, std::vector<TimeRange>> lost_markers_;
};

}  // namespace

std::unique_ptr<Family> MakeSwaps(Importer& importer) { return std::make_unique<Swaps>(importer); }

}  // namespace stallscope::linux_import
