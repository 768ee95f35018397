#include "analysis/objects/object_tree.h"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "base/text.h"

namespace stallscope {
namespace {

using Kind = GpuObject::Kind;
using Refs = std::vector<ObjectRef>;

// Who holds an object in the tree. Without a device, it lies straight under its process.
using Owner = std::pair<ProcessId, ObjectId>;

struct Owned {
  std::vector<GpuContextId> contexts;
  Refs allocations;
};

std::map<Owner, Owned> SortByOwner(const Trace& trace) {
  const auto& all = ObjectsOf(trace).all;
  const auto owner = [&](ProcessId process, ObjectId device) {
    return Owner(device == kNone<ObjectId> ? process : all[device].process, device);
  };
  std::map<Owner, Owned> owned;
  std::vector<ObjectId> devices(trace.gpu.contexts.size(), kNone<ObjectId>);
  for (const GpuObject& object : all) {
    const ObjectId id = all.IdOf(object);
    if (object.kind == Kind::kDevice) owned[{object.process, id}];
    if (object.kind == Kind::kContext && object.number < devices.size())
      devices[object.number] = object.device;
    if (object.kind == Kind::kDeviceAllocation)
      owned[owner(object.process, object.device)].allocations.push_back(RefOf(trace, id));
  }
  for (const GpuContext& context : trace.gpu.contexts) {
    const GpuContextId id = trace.gpu.contexts.IdOf(context);
    owned[owner(context.process, devices[Index(id)])].contexts.push_back(id);
  }
  return owned;
}

}  // namespace

ObjectTree::ObjectTree(const Trace& trace) : trace_(trace) {
  AddFolder(kRoot, "");
  AddAdapters();
  AddProcesses();
  IndexChildren();
}

ObjectTree::Node ObjectTree::Add(Node parent, ObjectRef ref) {
  nodes_.push_back({ref, parent});
  return static_cast<Node>(nodes_.size() - 1);
}

ObjectTree::Node ObjectTree::AddFolder(Node parent, std::string label) {
  const Node node = Add(parent, {.id = static_cast<uint32_t>(folders_.size())});
  nodes_[node].is_folder = true;
  folders_.push_back(std::move(label));
  return node;
}

void ObjectTree::AddList(Node parent, const char* title, const Refs& refs) {
  if (refs.empty()) return;
  const Node list = AddFolder(parent, fmt::format("{} ({})", title, FormatCount(refs.size())));
  Node folder = list;
  for (size_t i = 0; i < refs.size(); ++i) {
    if (refs.size() > kMostInFolder && i % kMostInFolder == 0) {
      std::string label =
          fmt::format("{} to {}", FormatCount(i + 1), FormatCount(std::min(i + kMostInFolder, refs.size())));
      if (const Time start = LifetimeOf(trace_, refs[i]).start; start != kNoTime)
        label += ", from " + FormatDuration(start - trace_.info.origin());
      folder = AddFolder(list, std::move(label));
    }
    Add(folder, refs[i]);
  }
}

void ObjectTree::AddAdapters() {
  const Gpu& gpu = trace_.gpu;
  const auto& all = ObjectsOf(trace_).all;
  std::vector<Node> by_row;
  by_row.reserve(gpu.adapters.size());
  for (uint32_t row = 0; row < gpu.adapters.size(); ++row)
    by_row.push_back(Add(kRoot, {ObjectRef::Kind::kAdapter, row}));

  std::vector<Refs> jobs(gpu.queues.size());
  for (const GpuJob& job : gpu.jobs) {
    if (job.queue != kNone<GpuQueueId>) jobs[Index(job.queue)].push_back(RefOf(gpu.jobs.IdOf(job)));
  }
  for (const GpuQueue& queue : gpu.queues) {
    const GpuQueueId id = gpu.queues.IdOf(queue);
    AddList(Add(by_row[queue.adapter], RefOf(id)), "DMA packets", jobs[Index(id)]);
  }
  std::vector<Refs> flips(gpu.displays.size());
  for (const Flip& flip : gpu.flips) flips[Index(flip.display)].push_back(RefOf(gpu.flips.IdOf(flip)));
  for (const Display& display : gpu.displays) {
    const DisplayId id = gpu.displays.IdOf(display);
    AddList(Add(by_row[display.adapter], RefOf(id)), "Flips", flips[Index(id)]);
  }

  std::map<ObjectId, std::pair<Refs, Refs>> memory;  // By adapter: its segments and its allocations.
  for (const GpuObject& object : all) {
    const ObjectId id = all.IdOf(object);
    if (object.kind == Kind::kAdapter) memory[id];
    if (object.kind == Kind::kSegment) memory[object.adapter].first.push_back(RefOf(trace_, id));
    if (object.kind == Kind::kAllocation) memory[object.adapter].second.push_back(RefOf(trace_, id));
  }
  for (const auto& [adapter, lists] : memory) {
    Node node = kRoot;
    if (adapter == kNone<ObjectId>) {
      node = AddFolder(kRoot, "Adapter not recorded");
    } else {
      node =
          all[adapter].number == kNoNumber ? Add(kRoot, RefOf(trace_, adapter)) : by_row[all[adapter].number];
    }
    AddList(node, "Segments", lists.first);
    AddList(node, "Allocations", lists.second);
  }
}

void ObjectTree::AddProcesses() {
  const Gpu& gpu = trace_.gpu;
  std::vector<Refs> packets(gpu.contexts.size());
  std::vector<Refs> unqueued(gpu.contexts.size());
  for (const GpuPacket& packet : gpu.packets)
    packets[Index(packet.context)].push_back(RefOf(gpu.packets.IdOf(packet)));
  for (const GpuJob& job : gpu.jobs) {
    if (job.queue == kNone<GpuQueueId> && job.context != kNone<GpuContextId>)
      unqueued[Index(job.context)].push_back(RefOf(gpu.jobs.IdOf(job)));
  }

  const std::map<Owner, Owned> owned = SortByOwner(trace_);
  std::vector<const std::pair<const Owner, Owned>*> in_order;
  in_order.reserve(owned.size());
  for (const auto& entry : owned) in_order.push_back(&entry);
  // As unsigned numbers, the unknown process's comes last.
  std::ranges::stable_sort(in_order, {}, [&](const auto* entry) {
    return static_cast<uint32_t>(trace_.PidOf(entry->first.first));
  });
  Node process_node = kRoot;
  for (const auto* entry : in_order) {
    const auto [process, device] = entry->first;
    if (ObjectAt(process_node) != RefOf(process)) process_node = Add(kRoot, RefOf(process));
    const Node node = device == kNone<ObjectId> ? process_node : Add(process_node, RefOf(trace_, device));
    for (const GpuContextId context : entry->second.contexts) {
      const Node context_node = Add(node, RefOf(context));
      AddList(context_node, "Queue packets", packets[Index(context)]);
      AddList(context_node, "DMA packets on no known queue", unqueued[Index(context)]);
    }
    AddList(node, "Device allocations", entry->second.allocations);
  }
}

void ObjectTree::IndexChildren() {
  first_child_.assign(nodes_.size() + 1, 0);
  for (Node node = 1; node < nodes_.size(); ++node) ++first_child_[ParentOf(node)];
  std::partial_sum(first_child_.begin(), first_child_.end(), first_child_.begin());
  children_.resize(nodes_.size() - 1);
  for (auto node = static_cast<Node>(nodes_.size() - 1); node > 0; --node)
    children_[--first_child_[ParentOf(node)]] = node;
}

size_t ObjectTree::PlaceAmongSiblings(Node node) const {
  const std::span<const Node> siblings = ChildrenOf(ParentOf(node));
  return static_cast<size_t>(std::ranges::lower_bound(siblings, node) - siblings.begin());
}

std::optional<ObjectRef> ObjectTree::ObjectAt(Node node) const {
  return nodes_[node].is_folder ? std::nullopt : std::optional(nodes_[node].ref);
}

std::string ObjectTree::LabelOf(Node node) const {
  return nodes_[node].is_folder ? folders_[nodes_[node].ref.id] : NameOf(trace_, nodes_[node].ref);
}

std::optional<ObjectTree::Node> ObjectTree::Find(ObjectRef ref) const {
  const auto found =
      std::ranges::find_if(nodes_, [&](const Entry& entry) { return entry.ref == ref && !entry.is_folder; });
  return found == nodes_.end() ? std::nullopt : std::optional(static_cast<Node>(found - nodes_.begin()));
}

std::string WhyNoObjects(const Trace& trace) {
  const Missing* missing = trace.FindMissing(Data::kGpuJobs);
  if (missing == nullptr) return "The trace names no GPU objects.";
  return fmt::format("There are no GPU objects, because {}. To see them, {}.", missing->why, missing->fix);
}

}  // namespace stallscope
