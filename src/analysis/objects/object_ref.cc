#include "analysis/objects/object_ref.h"

#include <fmt/core.h>

#include <cctype>

#include "analysis/basics/task_labels.h"
#include "base/text.h"

namespace stallscope {
namespace {

using enum ObjectRef::Kind;

constexpr std::string_view kPrefixes[] = {"adapter", "queue", "display", "process", "context",
                                          "packet",  "job",   "flip",    "object"};

const GpuObject& RowOf(const Trace& trace, ObjectRef ref) { return ObjectsOf(trace).all[ref.As<ObjectId>()]; }

std::string NameOfRow(const Trace& trace, ObjectRef ref) {
  const GpuObject& object = RowOf(trace, ref);
  if (object.kind == GpuObject::Kind::kSegment) return fmt::format("Segment {}", object.number);
  std::string name = fmt::format("{} {:#x}", TypeOf(trace, ref), object.handle);
  name[0] = static_cast<char>(std::toupper(name[0]));
  const uint64_t size =
      object.allocation == kNone<ObjectId> ? object.size : ObjectsOf(trace).all[object.allocation].size;
  return size == 0 ? name : fmt::format("{} ({})", name, FormatBytes(size));
}

Duration DistanceBetween(TimeRange life, TimeRange range) {
  if (life.start != kNoTime && life.start > range.end) return life.start - range.end;
  return life.end != kNoTime && life.end < range.start ? range.start - life.end : 0;
}

std::vector<ObjectRef> AllWithHandle(const Trace& trace, uint64_t handle) {
  const Gpu& gpu = trace.gpu;
  const Objects& objects = ObjectsOf(trace);
  std::vector<ObjectRef> found;
  for (const GpuObject& object : objects.all) {
    if (object.handle == handle || object.alias == handle)
      found.push_back(RefOf(trace, objects.all.IdOf(object)));
  }
  for (const GpuContext& context : gpu.contexts) {
    const ObjectRef ref = RefOf(gpu.contexts.IdOf(context));
    if (context.handle == handle && std::ranges::count(found, ref) == 0) found.push_back(ref);
  }
  for (const GpuPacket& packet : gpu.packets) {
    const ObjectRef ref = RefOf(gpu.packets.IdOf(packet));
    const PacketFacts facts = FactsAt(objects.packets, ref.id);
    if (facts.address == handle || facts.dma_buffer == handle || packet.fence == handle) found.push_back(ref);
  }
  for (const Flip& flip : gpu.flips) {
    const ObjectRef ref = RefOf(gpu.flips.IdOf(flip));
    if (flip.surface == handle || FactsAt(objects.flips, ref.id).address == handle) found.push_back(ref);
  }
  return found;
}

std::vector<ObjectRef> AllWithNumber(const Trace& trace, uint64_t number) {
  std::vector<ObjectRef> found;
  for (const GpuPacket& packet : trace.gpu.packets) {
    if (packet.sequence == number) found.push_back(RefOf(trace.gpu.packets.IdOf(packet)));
  }
  for (const Process& process : trace.processes) {
    if (process.pid > 0 && static_cast<uint64_t>(process.pid) == number)
      found.push_back(RefOf(trace.processes.IdOf(process)));
  }
  return found;
}

}  // namespace

ObjectRef RefOf(const Trace& trace, ObjectId id) {
  const GpuObject& object = ObjectsOf(trace).all[id];
  if (object.number != kNoNumber && object.kind == GpuObject::Kind::kAdapter)
    return {kAdapter, object.number};
  if (object.number != kNoNumber && object.kind == GpuObject::Kind::kContext)
    return {kContext, object.number};
  return {kObject, Index(id)};
}

ObjectId ObjectOf(const Trace& trace, ObjectRef ref) {
  if (ref.kind == kObject) return ref.As<ObjectId>();
  if (ref.kind != kAdapter && ref.kind != kContext) return kNone<ObjectId>;
  const auto& all = ObjectsOf(trace).all;
  const auto found = std::ranges::find_if(
      all, [&](const GpuObject& object) { return RefOf(trace, all.IdOf(object)) == ref; });
  return found == all.end() ? kNone<ObjectId> : all.IdOf(*found);
}

std::string TextOf(ObjectRef ref) {
  if (ref == RefOf(kNone<ProcessId>)) return "process:unknown";
  return fmt::format("{}:{}", kPrefixes[static_cast<size_t>(ref.kind)], ref.id);
}

std::optional<ObjectRef> ParseObjectRef(const Trace& trace, std::string_view text) {
  if (text == TextOf(RefOf(kNone<ProcessId>))) return RefOf(kNone<ProcessId>);
  const Gpu& gpu = trace.gpu;
  const size_t counts[] = {gpu.adapters.size(),    gpu.queues.size(),   gpu.displays.size(),
                           trace.processes.size(), gpu.contexts.size(), gpu.packets.size(),
                           gpu.jobs.size(),        gpu.flips.size(),    ObjectsOf(trace).all.size()};
  const auto [prefix, digits] = SplitOnce(text, ':');
  const auto kind = static_cast<size_t>(std::ranges::find(kPrefixes, prefix) - std::begin(kPrefixes));
  const std::optional<uint32_t> id = ParseNumber<uint32_t>(digits);
  if (kind == std::size(kPrefixes) || !id || *id >= counts[kind]) return std::nullopt;
  const ObjectRef ref{static_cast<ObjectRef::Kind>(kind), *id};
  return ref.kind == kObject ? RefOf(trace, ref.As<ObjectId>()) : ref;
}

const char* TypeOf(const Trace& trace, ObjectRef ref) {
  constexpr const char* kOfRefs[] = {"adapter", "hardware queue", "display",    "process",
                                     "context", "queue packet",   "DMA packet", "flip"};
  constexpr const char* kOfRows[] = {"adapter", "segment",           "allocation",
                                     "device",  "device allocation", "context"};
  return ref.kind == kObject ? kOfRows[static_cast<size_t>(RowOf(trace, ref).kind)]
                             : kOfRefs[static_cast<size_t>(ref.kind)];
}

std::string NameOf(const Trace& trace, ObjectRef ref) {
  const Gpu& gpu = trace.gpu;
  switch (ref.kind) {
    case kAdapter:
      return gpu.adapters[ref.id];
    case kQueue:
      return gpu.queues[ref.As<GpuQueueId>()].name;
    case kDisplay:
      return fmt::format("Display {}", gpu.displays[ref.As<DisplayId>()].number);
    case kProcess:
      return ProcessLabel(trace, ref.As<ProcessId>());
    case kContext: {
      const GpuContext& context = gpu.contexts[ref.As<GpuContextId>()];
      std::string name = fmt::format("Context {:#x}", context.handle);
      if (context.queue != kNone<GpuQueueId>) name += " on " + gpu.queues[context.queue].name;
      if (context.process == kNone<ProcessId> && context.first_submitter != kNone<ThreadId>)
        name += ", of " + trace.ThreadName(context.first_submitter);
      return name;
    }
    case kPacket: {
      const GpuPacket& packet = gpu.packets[ref.As<GpuPacketId>()];
      return fmt::format("Queue packet {} ({})", packet.sequence, NameOf(packet.work));
    }
    case kJob: {
      const GpuJob& job = gpu.jobs[ref.As<GpuJobId>()];
      const uint64_t submission = FactsAt(ObjectsOf(trace).jobs, ref.id).submission;
      return fmt::format("DMA packet {} ({}{})", submission != 0 ? submission : job.sequence,
                         NameOf(job.work), job.faulted ? ", faulted" : (job.preempted ? ", preempted" : ""));
    }
    case kFlip:
      return fmt::format("Flip {} on {}", ref.id, NameOf(trace, RefOf(gpu.flips[ref.As<FlipId>()].display)));
    default:
      return NameOfRow(trace, ref);
  }
}

uint64_t HandleOf(const Trace& trace, ObjectRef ref) {
  if (ref.kind == kContext) return trace.gpu.contexts[ref.As<GpuContextId>()].handle;
  if (ref.kind == kPacket) return FactsAt(ObjectsOf(trace).packets, ref.id).address;
  const ObjectId object = ObjectOf(trace, ref);
  return object == kNone<ObjectId> ? 0 : ObjectsOf(trace).all[object].handle;
}

TimeRange LifetimeOf(const Trace& trace, ObjectRef ref) {
  const Gpu& gpu = trace.gpu;
  if (ref.kind == kPacket) {
    const GpuPacket& packet = gpu.packets[ref.As<GpuPacketId>()];
    return {packet.submitted, packet.completed};
  }
  if (ref.kind == kJob) {
    const GpuJob& job = gpu.jobs[ref.As<GpuJobId>()];
    return {job.queued != kNoTime ? job.queued : job.started, job.ended};
  }
  if (ref.kind == kFlip) {
    const Flip& flip = gpu.flips[ref.As<FlipId>()];
    return {flip.requested != kNoTime ? flip.requested : flip.ready, flip.shown};
  }
  if (ref.kind == kProcess && ref != RefOf(kNone<ProcessId>))
    return {trace.processes[ref.As<ProcessId>()].start, trace.processes[ref.As<ProcessId>()].end};
  const ObjectId id = ObjectOf(trace, ref);
  if (id == kNone<ObjectId>) return {kNoTime, kNoTime};
  return {ObjectsOf(trace).all[id].created, ObjectsOf(trace).all[id].destroyed};
}

ProcessId OwnerOf(const Trace& trace, ObjectRef ref) {
  const Gpu& gpu = trace.gpu;
  switch (ref.kind) {
    case kProcess:
      return ref.As<ProcessId>();
    case kContext:
      return gpu.contexts[ref.As<GpuContextId>()].process;
    case kPacket:
      return gpu.contexts[gpu.packets[ref.As<GpuPacketId>()].context].process;
    case kJob:
      return gpu.jobs[ref.As<GpuJobId>()].process;
    case kFlip:
      return trace.ProcessOf(gpu.flips[ref.As<FlipId>()].thread, gpu.flips[ref.As<FlipId>()].requested);
    case kObject:
      return RowOf(trace, ref).process;
    default:
      return kNone<ProcessId>;
  }
}

GpuPacketId PacketOf(const Trace& trace, ObjectRef ref) {
  if (ref.kind == kJob) return trace.gpu.jobs[ref.As<GpuJobId>()].packet;
  if (ref.kind == kFlip) return trace.gpu.flips[ref.As<FlipId>()].packet;
  return ref.kind == kPacket ? ref.As<GpuPacketId>() : kNone<GpuPacketId>;
}

Located LocateObjects(const Trace& trace, uint64_t number, TimeRange range) {
  if (number == 0) return {};
  std::vector<ObjectRef> found = AllWithHandle(trace, number);
  if (found.empty()) found = AllWithNumber(trace, number);
  if (found.empty()) return {};
  const auto distance = [&](ObjectRef ref) { return DistanceBetween(LifetimeOf(trace, ref), range); };
  const ObjectRef nearest = std::ranges::min(found, {}, distance);
  if (distance(nearest) > 0) return {{nearest}, false};
  std::erase_if(found, [&](ObjectRef ref) { return distance(ref) > 0; });
  return {std::move(found)};
}

}  // namespace stallscope
