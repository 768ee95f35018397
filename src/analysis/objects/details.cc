#include "analysis/objects/details.h"

#include <fmt/core.h>

#include <map>

#include "analysis/basics/event_cursor.h"
#include "analysis/basics/task_labels.h"
#include "analysis/objects/history.h"
#include "base/text.h"

namespace stallscope {
namespace {

using enum ObjectRef::Kind;
using Change = ObjectChange::Kind;

std::string SizeText(uint64_t bytes) {
  constexpr uint64_t kMostInBytes = 16 << 10;
  if (bytes == 0) return {};
  return bytes < kMostInBytes ? FormatCount(bytes) + " bytes" : FormatBytes(bytes);
}

class DetailWriter {
 public:
  explicit DetailWriter(const Trace& trace) : trace_(trace), gpu_(trace.gpu), objects_(ObjectsOf(trace)) {}

  std::vector<DetailSection> Write(ObjectRef ref) {
    WriteOwn(ref);
    const GpuPacketId packet = PacketOf(trace_, ref);
    if (packet == kNone<GpuPacketId>) return std::move(sections_);
    const auto write_linked = [&](ObjectRef other) {
      if (other != ref && PacketOf(trace_, other) == packet) WriteOwn(other);
    };
    write_linked(RefOf(packet));
    for (const GpuJob& job : gpu_.jobs) write_linked(RefOf(gpu_.jobs.IdOf(job)));
    for (const Flip& flip : gpu_.flips) write_linked(RefOf(gpu_.flips.IdOf(flip)));
    WriteAllocations(packet);
    WritePaging(packet);
    return std::move(sections_);
  }

 private:
  void Row(std::string label, std::string value, std::optional<ObjectRef> link = {}) {
    if (!value.empty()) sections_.back().details.push_back({std::move(label), std::move(value), link});
  }
  void At(const char* label, Time ts, const char* note = "") {
    if (ts != kNoTime) Row(label, FormatSeconds(ts - trace_.info.origin()) + " s" + note);
  }
  void Between(const char* label, Time start, Time end, const char* note = "") {
    if (start != kNoTime && end != kNoTime) Row(label, FormatDuration(end - start) + note);
  }
  void Who(const char* label, ThreadId thread, Time at) {
    if (thread != kNone<ThreadId>) Row(label, ThreadLabel(trace_, thread, at));
  }
  void Address(const char* label, uint64_t address) {
    if (address != 0) Row(label, fmt::format("{:#x}", address));
  }
  void Number(const char* label, uint32_t number) {
    if (number != kNoNumber) Row(label, std::to_string(number));
  }
  void LinkTo(const char* label, ObjectRef ref) { Row(label, NameOf(trace_, ref), ref); }
  template <typename Id>
  void Link(const char* label, Id id) {
    if (id != kNone<Id>) LinkTo(label, RefOf(id));
  }
  void Link(const char* label, ObjectId id) {
    if (id != kNone<ObjectId>) LinkTo(label, RefOf(trace_, id));
  }

  void WriteOwn(ObjectRef ref) {
    sections_.push_back({NameOf(trace_, ref), ref});
    if (ref.kind != kProcess) Link("Process", OwnerOf(trace_, ref));
    if (ref.kind == kAdapter) WriteAdapter(ref.id);
    if (ref.kind == kQueue) WriteQueue(gpu_.queues[ref.As<GpuQueueId>()]);
    if (ref.kind == kDisplay) WriteDisplay(ref.As<DisplayId>());
    if (ref.kind == kProcess) WriteProcess(ref.As<ProcessId>());
    if (ref.kind == kContext) WriteContext(ref.As<GpuContextId>());
    if (ref.kind == kPacket) WritePacket(ref.As<GpuPacketId>());
    if (ref.kind == kJob) WriteJob(ref.As<GpuJobId>());
    if (ref.kind == kFlip) WriteFlip(ref.As<FlipId>());
    if (const ObjectId object = ObjectOf(trace_, ref); object != kNone<ObjectId>) WriteObject(object);
  }

  void WriteAdapter(uint32_t adapter) {
    Row("Hardware queues", std::to_string(std::ranges::count(gpu_.queues, adapter, &GpuQueue::adapter)));
    Row("Displays", std::to_string(std::ranges::count(gpu_.displays, adapter, &Display::adapter)));
  }

  void WriteQueue(const GpuQueue& queue) {
    LinkTo("Adapter", {kAdapter, queue.adapter});
    Row("Packets run", FormatCount(queue.jobs.size()));
    if (queue.inferred) Row("Note", "inferred from packet ids");
  }

  void WriteDisplay(DisplayId id) {
    LinkTo("Adapter", {kAdapter, gpu_.displays[id].adapter});
    Row("Vsyncs", FormatCount(gpu_.displays[id].vsyncs.size()));
    Row("Flips", FormatCount(std::ranges::count(gpu_.flips, id, &Flip::display)));
  }

  void WriteProcess(ProcessId id) {
    Row("Contexts", FormatCount(std::ranges::count(gpu_.contexts, id, &GpuContext::process)));
    if (id == kNone<ProcessId>) return Row("Note", "the trace does not say whose these are");
    Row("Threads", FormatCount(std::ranges::count(trace_.threads, id, &Thread::process)));
    At("Started", trace_.processes[id].start);
    At("Ended", trace_.processes[id].end);
    Row("Command line", trace_.strings[trace_.processes[id].command_line]);
  }

  void WriteContext(GpuContextId id) {
    Link("Hardware queue", gpu_.contexts[id].queue);
    Who("First submitter", gpu_.contexts[id].first_submitter, kMaxTime);
    Row("Queue packets", FormatCount(std::ranges::count(gpu_.packets, id, &GpuPacket::context)));
    Row("DMA packets", FormatCount(std::ranges::count(gpu_.jobs, id, &GpuJob::context)));
  }

  void WritePacket(GpuPacketId id) {
    const GpuPacket& packet = gpu_.packets[id];
    const PacketFacts facts = FactsAt(objects_.packets, Index(id));
    Link("Context", packet.context);
    Who("Submitted by", packet.thread, packet.submitted);
    At("Submitted", packet.submitted);
    At("Completed", packet.completed);
    Between("Time in the software queue", packet.submitted, packet.completed);
    Address("Address", facts.address);
    Address("DMA buffer", facts.dma_buffer);
    Row("DMA size", SizeText(facts.dma_size));
    if (facts.dma_size != 0) {
      Number("Allocation references", facts.allocation_count);
      Number("Patch locations", facts.patch_count);
    }
    if (packet.fence != 0) Row("Fence", fmt::format("{:#x}, value {}", packet.fence, packet.fence_value));
    Link("Signalled by", packet.signalled_by);
    for (const GpuPacket& other : gpu_.packets) {
      if (other.signalled_by == id) Link("Releases", gpu_.packets.IdOf(other));
    }
  }

  void WriteJob(GpuJobId id) {
    const GpuJob& job = gpu_.jobs[id];
    const char* how_known = job.inferred ? " (inferred)" : "";
    Link("Context", job.context);
    Link("Hardware queue", job.queue);
    Row("Labels", trace_.strings[job.label]);
    const char* outcome = job.faulted ? "Faulted" : (job.preempted ? "Preempted" : "Completed");
    Row("Status", job.ended == kNoTime ? "Its end is not in the trace" : outcome);
    At("Put in the hardware queue", job.queued);
    At("GPU start", job.started, how_known);
    At("Completed by interrupt", job.ended);
    At("Completed by DPC", FactsAt(objects_.jobs, Index(id)).cleaned_up);
    Between("Time in the hardware queue", job.queued, job.ended);
    Between("Execution time", job.started, job.ended, how_known);
    Between("Time since submission", job.submitted, job.ended);
    for (const GpuDependency& dependency :
         std::ranges::equal_range(gpu_.dependencies, id, {}, &GpuDependency::job))
      Link("Waited for", dependency.awaited);
  }

  void WriteFlip(FlipId id) {
    const Flip& flip = gpu_.flips[id];
    const FlipFacts facts = FactsAt(objects_.flips, Index(id));
    Link("Display", flip.display);
    Who("Requested by", flip.thread, flip.requested);
    At("Requested", flip.requested);
    At("Handed to the display", flip.ready);
    At("On the screen", flip.shown);
    Between("Being produced", flip.requested, flip.ready);
    Between("Waiting for vsync", flip.ready, flip.shown);
    Link("Waited for", flip.job);
    const auto surface = std::ranges::find_if(objects_.all, [&](const GpuObject& object) {
      return object.kind == GpuObject::Kind::kDeviceAllocation && object.handle == flip.surface &&
             object.created <= flip.requested &&
             (object.destroyed == kNoTime || flip.requested <= object.destroyed);
    });
    if (surface == objects_.all.end()) {
      Address("Allocation", flip.surface);
    } else {
      Link("Allocation", objects_.all.IdOf(*surface));
    }
    Number("Segment", facts.segment);
    Address("Physical address", facts.address);
    Number("Frame number", facts.frame_number);
    Number("Present id", facts.present_id);
  }

  void WriteObject(ObjectId id) {
    const GpuObject& object = objects_.all[id];
    Address("Handle", object.handle);
    Address("Other handle", object.alias);
    Link("Adapter", object.adapter);
    Link("Device", object.device);
    Link("Allocation", object.allocation);
    Row("Size", SizeText(object.size));
    if (object.width != 0) Row("Width and height", fmt::format("{} × {}", object.width, object.height));
    if (const auto local = objects_.segment_is_local.find(id); local != objects_.segment_is_local.end())
      Row("Memory", local->second ? "local" : "system");
    At("Created", object.created);
    At("Destroyed", object.destroyed);
    for (const GpuObject& other : objects_.all) {
      if (other.allocation == id) Link("Opened as", objects_.all.IdOf(other));
    }
    const auto described = std::ranges::find_if(objects_.changes, [&](const ObjectChange& change) {
      return change.object == id && change.kind <= Change::kListed;
    });
    if (described == objects_.changes.end())
      return Row("Note", "the trace mentions it, but does not describe it");
    const std::optional<Event> event =
        FindEventOf(trace_, {.ts = described->ts,
                             .subject = RefOf(trace_, id),
                             .change = static_cast<uint32_t>(described - objects_.changes.begin())});
    if (!event) return;
    sections_.push_back({"Fields of " + event->type->name});
    for (const Field& field : DecodeEvent(trace_, *event))
      Row(field.name,
          field.meaning.empty() ? field.Text() : fmt::format("{} ({})", field.Text(), field.meaning));
  }

  // By allocation, or by device allocation where that is all that is known: its last move up to `ts`.
  std::map<ObjectId, const ObjectChange*> LastMoves(Time ts) const {
    std::map<ObjectId, const ObjectChange*> moves;
    for (const ObjectChange& change : objects_.changes) {
      if (change.ts > ts) break;
      if (change.kind >= Change::kPagedIn && change.kind != Change::kFilled)
        moves[MemoryOf(change.object)] = &change;
    }
    return moves;
  }

  ObjectId MemoryOf(ObjectId id) const {
    return objects_.all[id].allocation == kNone<ObjectId> ? id : objects_.all[id].allocation;
  }

  void WriteAllocations(GpuPacketId packet) {
    const auto count = std::ranges::count(objects_.uses, packet, &AllocationUse::packet);
    if (count == 0) return;
    sections_.push_back({fmt::format("Allocations used ({})", count)});
    const auto moves = LastMoves(std::max(gpu_.packets[packet].submitted, LastQueued(packet)));
    for (const AllocationUse& use : objects_.uses) {
      if (use.packet != packet) continue;
      const ObjectRef ref = RefOf(trace_, use.allocation);
      std::string text = NameOf(trace_, ref);
      if (const ObjectId memory = MemoryOf(use.allocation); memory != use.allocation)
        text += fmt::format(", global {:#x}", objects_.all[memory].handle);
      if (const auto move = moves.find(MemoryOf(use.allocation)); move != moves.end())
        text += "; last " + DescribeChange(*move->second);
      Row(use.writes ? "Write" : "Read", std::move(text), ref);
    }
  }

  // Its allocations are paged in between its submission and this.
  Time LastQueued(GpuPacketId packet) const {
    Time queued = kNoTime;
    for (const GpuJob& job : gpu_.jobs) queued = job.packet == packet ? std::max(queued, job.queued) : queued;
    return queued;
  }

  void WritePaging(GpuPacketId packet) {
    if (std::ranges::count(objects_.changes, packet, &ObjectChange::packet) == 0) return;
    sections_.push_back({"Paging operations"});
    for (const ObjectChange& change : objects_.changes) {
      if (change.packet != packet) continue;
      const ObjectRef ref = RefOf(trace_, change.object);
      Row("Operation", NameOf(trace_, ref) + " " + DescribeChange(change), ref);
    }
  }

  const Trace& trace_;
  const Gpu& gpu_;
  const Objects& objects_;
  std::vector<DetailSection> sections_;
};

}  // namespace

std::vector<DetailSection> DetailsOf(const Trace& trace, ObjectRef ref) {
  return DetailWriter(trace).Write(ref);
}

}  // namespace stallscope
