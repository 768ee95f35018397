#include "analysis/objects/history.h"

#include <fmt/core.h>

#include "analysis/basics/event_cursor.h"

namespace stallscope {
namespace {

using enum ObjectRef::Kind;
using Change = ObjectChange::Kind;

const char* NameOf(Change kind) {
  constexpr const char* kNames[] = {"created",    "destroyed",   "listed as existing",
                                    "terminated", "faulted",     "marked for eviction",
                                    "paged in",   "transferred", "filled",
                                    "discarded",  "evicted"};
  return kNames[static_cast<size_t>(kind)];
}

class HistoryWriter {
 public:
  HistoryWriter(const Trace& trace, ObjectRef ref, bool verbose)
      : trace_(trace),
        gpu_(trace.gpu),
        objects_(ObjectsOf(trace)),
        ref_(ref),
        own_(ObjectOf(trace, ref)),
        verbose_(verbose) {}

  History Write() {
    if (ref_.kind == kProcess) {
      Add({LifetimeOf(trace_, ref_).start, "started", ref_});
      Add({LifetimeOf(trace_, ref_).end, "ended", ref_});
    }
    AddChanges();
    AddUses();
    for (const GpuPacket& packet : gpu_.packets) {
      if (Concerns(packet)) AddPacket(packet);
    }
    for (const GpuJob& job : gpu_.jobs) {
      if (Concerns(job)) AddJob(job);
    }
    for (const Flip& flip : gpu_.flips) {
      if (Concerns(flip)) AddFlip(flip);
    }
    std::ranges::stable_sort(history_.entries, {}, &HistoryEntry::ts);
    history_.object = ref_;
    return std::move(history_);
  }

 private:
  void Add(const HistoryEntry& entry, bool is_bulky = false) {
    if (entry.ts == kNoTime) return;
    if (is_bulky && !verbose_) {
      ++history_.left_out;
    } else {
      history_.entries.push_back(entry);
    }
  }
  void AddStep(const HistoryEntry& entry) { Add(entry, !ref_.is_queued()); }

  bool Concerns(const ObjectChange& change) const {
    const GpuObject& object = objects_.all[change.object];
    const bool is_lifetime = change.kind == Change::kCreated || change.kind == Change::kDestroyed;
    if (ref_.kind == kProcess) return is_lifetime && RefOf(object.process) == ref_;
    if (own_ == kNone<ObjectId>) return change.packet != kNone<GpuPacketId> && change.packet == packet_;
    const GpuObject& own = objects_.all[own_];
    if (change.object == own_ || object.allocation == own_ || own.allocation == change.object) return true;
    if (own.kind == GpuObject::Kind::kSegment)
      return change.segment == own.number && object.adapter == own.adapter;
    return is_lifetime && (object.device == own_ || object.adapter == own_);
  }

  bool Concerns(const GpuPacket& packet) const {
    return gpu_.packets.IdOf(packet) == packet_ || RefOf(packet.context) == ref_ ||
           RefOf(gpu_.contexts[packet.context].process) == ref_ ||
           std::ranges::count(contexts_, packet.context) > 0;
  }

  bool Concerns(const GpuJob& job) const {
    if (ref_.kind == kAdapter)
      return job.queue != kNone<GpuQueueId> && gpu_.queues[job.queue].adapter == ref_.id;
    return RefOf(gpu_.jobs.IdOf(job)) == ref_ || RefOf(job.queue) == ref_ || RefOf(job.context) == ref_ ||
           (packet_ != kNone<GpuPacketId> && job.packet == packet_);
  }

  bool Concerns(const Flip& flip) const {
    if (own_ != kNone<ObjectId> && objects_.all[own_].kind == GpuObject::Kind::kDeviceAllocation) {
      const GpuObject& own = objects_.all[own_];
      return flip.surface == own.handle && own.created <= flip.requested &&
             (own.destroyed == kNoTime || flip.requested <= own.destroyed);
    }
    return RefOf(gpu_.flips.IdOf(flip)) == ref_ || RefOf(flip.display) == ref_ ||
           (packet_ != kNone<GpuPacketId> && flip.packet == packet_);
  }

  void AddChanges() {
    for (uint32_t row = 0; row < objects_.changes.size(); ++row) {
      const ObjectChange& change = objects_.changes[row];
      if (Concerns(change))
        Add({change.ts, NameOf(change.kind), RefOf(trace_, change.object), change.thread, row});
    }
  }

  void AddUses() {
    if (own_ == kNone<ObjectId>) return;
    for (const AllocationUse& use : objects_.uses) {
      if (use.allocation != own_ && objects_.all[use.allocation].allocation != own_) continue;
      if (use.packet == kNone<GpuPacketId>) {
        AddStep({use.ts, "referenced", RefOf(trace_, use.allocation), use.thread});
      } else {
        AddStep({use.ts, use.writes ? "will write it" : "will read it", RefOf(use.packet), use.thread});
      }
    }
  }

  void AddPacket(const GpuPacket& packet) {
    const ObjectRef ref = RefOf(gpu_.packets.IdOf(packet));
    AddStep({packet.submitted, "submitted", ref, packet.thread});
    AddStep({packet.completed, "completed", ref});
  }

  void AddJob(const GpuJob& job) {
    const ObjectRef ref = RefOf(gpu_.jobs.IdOf(job));
    AddStep({job.queued, "put in the hardware queue", ref, job.feeder});
    AddStep({.ts = job.started, .what = "started", .subject = ref, .inferred = job.inferred});
    AddStep({job.ended, job.faulted ? "faulted" : (job.preempted ? "preempted" : "ended"), ref});
    AddStep({.ts = FactsAt(objects_.jobs, ref.id).cleaned_up,
             .what = "cleaned up in a DPC",
             .subject = ref,
             .follows = true});
  }

  void AddFlip(const Flip& flip) {
    const ObjectRef ref = RefOf(gpu_.flips.IdOf(flip));
    AddStep({flip.requested, "requested", ref, flip.thread});
    AddStep({flip.ready, "handed to the display", ref});
    AddStep({flip.shown, "on the screen", ref});
  }

  std::vector<GpuContextId> ContextsOfDevice() const {
    std::vector<GpuContextId> contexts;
    for (const GpuObject& object : objects_.all) {
      if (own_ != kNone<ObjectId> && object.device == own_ && object.kind == GpuObject::Kind::kContext)
        contexts.push_back(static_cast<GpuContextId>(object.number));
    }
    return contexts;
  }

  const Trace& trace_;
  const Gpu& gpu_;
  const Objects& objects_;
  const ObjectRef ref_;
  const ObjectId own_;
  const bool verbose_;
  const GpuPacketId packet_ = PacketOf(trace_, ref_);
  const std::vector<GpuContextId> contexts_ = ContextsOfDevice();
  History history_;
};

// What an event about the object would have in its fields.
std::vector<uint64_t> NumbersOf(const Trace& trace, ObjectRef ref) {
  const Objects& objects = ObjectsOf(trace);
  std::vector<uint64_t> numbers{HandleOf(trace, ref)};
  if (const GpuPacketId id = PacketOf(trace, ref); id != kNone<GpuPacketId>) {
    const GpuPacket& packet = trace.gpu.packets[id];
    numbers.insert(numbers.end(), {packet.sequence, trace.gpu.contexts[packet.context].handle,
                                   FactsAt(objects.packets, Index(id)).dma_buffer});
  }
  if (ref.kind == kJob) numbers.push_back(FactsAt(objects.jobs, ref.id).submission);
  if (ref.kind == kFlip) {
    const FlipFacts facts = FactsAt(objects.flips, ref.id);
    numbers.insert(numbers.end(), {facts.address, facts.frame_number});
  }
  if (ref.kind == kProcess) numbers.push_back(static_cast<uint64_t>(trace.PidOf(ref.As<ProcessId>())));
  if (ref.kind == kObject) numbers.push_back(objects.all[ref.As<ObjectId>()].number);
  std::erase(numbers, uint64_t{0});
  return numbers;
}

bool Holds(const Fields& fields, uint64_t number) {
  return std::ranges::any_of(fields, [&](const Field& field) {
    const auto* group = std::get_if<Field::Group>(&field.value);
    return group != nullptr ? Holds(group->items, number) : field.Number() == number;
  });
}

}  // namespace

History HistoryOf(const Trace& trace, ObjectRef ref, bool verbose) {
  return HistoryWriter(trace, ref, verbose).Write();
}

std::string DescribeChange(const ObjectChange& change) {
  if (change.segment == kNoNumber) return NameOf(change.kind);
  return fmt::format("{}, segment {} at {:#x}", NameOf(change.kind), change.segment, change.offset);
}

std::string DescribeEntry(const Trace& trace, const History& history, const HistoryEntry& entry) {
  std::string text =
      entry.change == kNoNumber ? entry.what : DescribeChange(ObjectsOf(trace).changes[entry.change]);
  if (entry.inferred) text += " (inferred)";
  return entry.subject == history.object ? text : NameOf(trace, entry.subject) + " " + text;
}

// Several events may share a tick of the clock. The one that names most of the subject is taken; of equals,
// the first, unless the step is one that follows another.
std::optional<Event> FindEventOf(const Trace& trace, const HistoryEntry& entry) {
  if (entry.inferred) return std::nullopt;
  const std::vector<uint64_t> numbers = NumbersOf(trace, entry.subject);
  std::optional<Event> best;
  std::ptrdiff_t most_named = -1;
  size_t candidates = 0;
  EventCursor cursor(trace, {entry.ts, entry.ts + 1});
  for (const Event* event = cursor.Next(); event != nullptr; event = cursor.Next()) {
    if (entry.change != kNoNumber && event->type->id != ObjectsOf(trace).changes[entry.change].event_id)
      continue;
    ++candidates;
    const Fields fields = DecodeEvent(trace, *event);
    const auto named = std::ranges::count_if(numbers, [&](uint64_t number) { return Holds(fields, number); });
    if (named < most_named || (named == most_named && !entry.follows)) continue;
    most_named = named;
    best = *event;
  }
  return most_named > 0 || candidates == 1 ? best : std::nullopt;
}

}  // namespace stallscope
