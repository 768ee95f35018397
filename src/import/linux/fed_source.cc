#include "import/linux/fed_source.h"

#include <fmt/core.h>

#include "base/text.h"
#include "import/linux/record_reader.h"

namespace stallscope::linux_import {
namespace {

using tracedat::EventFormat;
using tracedat::FieldFormat;
using tracedat::Payload;

// A stored record is its time, a word with one of these kinds and a size, and that many bytes or their
// address.
enum StoredKind : uint32_t { kPayloadInPlace, kPayloadElsewhere, kLostEvents };
constexpr size_t kStoredHeadSize = sizeof(Time) + sizeof(uint32_t);
constexpr int kStoredKindShift = 24;

constexpr size_t kLargestFedPayload = UINT16_MAX;  // What a __data_loc field can address.
constexpr size_t kMostFedFields = 256;
constexpr size_t kMostFedFormats = 60'000;

const EventFormat kOtherEvent{.name = "other", .id = UINT16_MAX};

struct PayloadAddress {
  const uint8_t* data;
};

size_t StoredSize(uint32_t kind, size_t size) {
  return kind == kPayloadElsewhere ? sizeof(PayloadAddress) : size;
}

struct StoredRecord {
  explicit StoredRecord(const uint8_t* at) : ts(Load<Time>(at)) {
    const auto word = Load<uint32_t>(at + sizeof(Time));
    const size_t size = word % (1U << kStoredKindShift);
    at += kStoredHeadSize;
    kind = word >> kStoredKindShift;
    bytes = {kind == kPayloadElsewhere ? Load<PayloadAddress>(at).data : at, size};
    next = at + StoredSize(kind, size);
  }

  Time ts;
  uint32_t kind;
  Bytes bytes;
  const uint8_t* next;
};

// Payloads that lie elsewhere are scattered, so they are asked for some records ahead.
template <typename Visit>
void ForEachStored(const Column<uint8_t>& bytes, Visit visit) {
  constexpr int kRecordsAhead = 16;
  const uint8_t* ahead = bytes.begin();
  const auto look_ahead = [&] {
    if (ahead == bytes.end()) return;
    const StoredRecord coming(ahead);
    Prefetch(coming.bytes.data());
    Prefetch(&coming.bytes.back());
    ahead = coming.next;
  };
  for (int i = 0; i < kRecordsAhead; ++i) look_ahead();
  for (const uint8_t* at = bytes.begin(); at != bytes.end();) {
    look_ahead();
    const StoredRecord record(at);
    visit(record, std::exchange(at, record.next));
  }
}

template <typename T>
void Store(uint8_t* at, T value) {
  std::memcpy(at, &value, sizeof value);
}

FieldFormat FedField(std::string_view declaration, uint32_t offset) {
  using enum FieldFormat::Shape;
  const auto [name, type] = SplitOnce(declaration, ':');
  if (type == "name") return {.name = name, .type = "char", .offset = offset, .size = 16, .shape = kArray};
  if (type == "text") return {.name = name, .type = "char", .offset = offset, .size = 4, .shape = kLocated};
  return {.name = name, .type = "s64", .offset = offset, .size = type == "int" ? 4U : 8U, .is_signed = true};
}

}  // namespace

uint8_t* RecordBatch::Append(uint32_t cpu, Time ts, uint32_t kind, size_t size) {
  if (cpu >= by_cpu_.size()) [[unlikely]] {
    if (cpu >= kMaxCpus) {
      ++past_cpu_limit_;
      discarded_.resize(StoredSize(kind, size));
      return discarded_.data();
    }
    by_cpu_.resize(cpu + 1);
  }
  Piece& piece = by_cpu_[cpu];
  if (kind != kLostEvents) {
    piece.inversions += ts < std::exchange(piece.last, ts) ? 1 : 0;
    if (piece.first == kNoTime) piece.first = ts;
  }
  Column<uint8_t>& bytes = piece.bytes;
  const size_t start = bytes.size();
  const size_t end = start + kStoredHeadSize + StoredSize(kind, size);
  bytes.reserve(std::bit_ceil(end));
  bytes.resize(end);
  Store(&bytes[start], ts);
  Store(&bytes[start + sizeof ts], static_cast<uint32_t>(kind << kStoredKindShift | size));
  return &bytes[start + kStoredHeadSize];
}

void RecordBatch::Add(const Logged& at, const EventFormat& format, std::span<const FieldValue> values) {
  // The first of a format's fields is common_pid.
  const std::span fields = std::span(format.fields).subspan(format.fields.empty() ? 0 : 1);
  size_t used = fields.empty() ? Payload::kCommonSize : fields.back().offset + fields.back().size;
  const size_t count = std::min(fields.size(), values.size());
  size_t size = used;
  for (size_t i = 0; i < count; ++i)
    size += fields[i].shape == FieldFormat::Shape::kLocated ? values[i].text.size() : 0;
  size = std::min(size, kLargestFedPayload);
  uint8_t* const payload = Append(at.cpu, at.ts, kPayloadInPlace, size);
  std::memset(payload, 0, used);
  Store(payload, format.id);
  payload[2] = at.flags;
  Store(payload + 4, at.tid);
  for (size_t i = 0; i < count; ++i) {
    const FieldFormat& field = fields[i];
    if (field.shape == FieldFormat::Shape::kArray) {
      values[i].text.copy(reinterpret_cast<char*>(payload + field.offset), field.size);
    } else if (field.shape == FieldFormat::Shape::kLocated) {
      const size_t length = values[i].text.copy(reinterpret_cast<char*>(payload + used), size - used);
      Store(payload + field.offset, static_cast<uint32_t>(length << 16 | used));
      used += length;
    } else if (field.size == 4) {
      Store(payload + field.offset, static_cast<int32_t>(values[i].number));
    } else {
      Store(payload + field.offset, values[i].number);
    }
  }
}

void RecordBatch::AddRaw(Time ts, uint32_t cpu, Bytes payload) {
  if (payload.size() < Payload::kCommonSize) return;
  Store(Append(cpu, ts, kPayloadElsewhere, std::min(payload.size(), kLargestFedPayload)),
        PayloadAddress{payload.data()});
}

void RecordBatch::AddOther(const Logged& at) { Add(at, kOtherEvent, {}); }

void RecordBatch::AddLoss(uint32_t cpu, uint64_t count) {
  Store(Append(cpu, kNoTime, kLostEvents, sizeof count), count);
}

FedSource::FedSource(InputFile opened, tracedat::File described)
    : Source(std::move(opened), std::move(described)), used_ids_(UINT16_MAX + 1), last_id_(kOtherEvent.id) {
  formats.push_back(&kOtherEvent);
  for (const EventFormat* format : formats) used_ids_[format->id] = true;
}

const EventFormat& FedSource::Define(std::string_view system, std::string_view name, std::string_view fields,
                                     std::string_view print_format) {
  std::string key = fmt::format("{}\n{}\n{}\n{}", system, name, fields, print_format);
  const std::lock_guard lock(mutex_);
  if (const auto known = defined_.find(key); known != defined_.end()) return known->second;
  if (formats.size() >= kMostFedFormats ||
      static_cast<size_t>(std::ranges::count(fields, ' ')) >= kMostFedFields)
    return kOtherEvent;
  auto& [kept, format] = *defined_.try_emplace(std::move(key)).first;
  std::string_view rest = kept;
  const auto keep = [&](std::string_view part) {
    return std::exchange(rest, rest.substr(std::min(part.size() + 1, rest.size()))).substr(0, part.size());
  };
  format.system = keep(system);
  format.name = keep(name);
  fields = keep(fields);
  format.print_format = keep(print_format);
  while (used_ids_[--last_id_]) continue;
  format.id = last_id_;
  format.fields.push_back(FedField("common_pid:int", 4));
  while (!fields.empty()) {
    const auto [declaration, others] = SplitOnce(fields, ' ');
    format.fields.push_back(FedField(declaration, format.fields.back().offset + format.fields.back().size));
    fields = others;
  }
  formats.push_back(&format);
  return format;
}

const EventFormat& FedSource::DefineSwitch(bool has_names) {
  return Define("sched", "sched_switch",
                fmt::format("prev_pid:int next_pid:int prev_prio:int next_prio:int prev_state:int{}",
                            has_names ? " prev_comm:name next_comm:name" : ""),
                R"({1,"S"}{2,"D"}{4,"T"}{8,"t"}{16,"X"}{32,"Z"}{64,"P"}{128,"I"}{256,"?"})");
}

void FedSource::Take(uint64_t order, RecordBatch batch) {
  const std::lock_guard lock(mutex_);
  for (uint32_t cpu = 0; cpu < batch.by_cpu_.size(); ++cpu) {
    Piece& piece = batch.by_cpu_[cpu];
    piece.order = order;
    stored_bytes_ += piece.bytes.size();
    if (!piece.bytes.empty()) pieces_[cpu].push_back(std::move(piece));
  }
  if (batch.past_cpu_limit_ == 0) return;
  file.problems.Add("damaged_event",
                    fmt::format("events of CPUs past the limit of {} are left out", kMaxCpus),
                    batch.past_cpu_limit_);
}

void FedSource::Prepare() {
  file.cpu_count = std::min(file.cpu_count, kMaxCpus);
  for (auto& [cpu, pieces] : pieces_) {
    std::ranges::stable_sort(pieces, {}, &Piece::order);
    file.streams.push_back({.cpu = cpu});
    file.cpu_count = std::max(file.cpu_count, cpu + 1);
  }
}

void FedSource::ScanStream(size_t stream, RecordReader& reader, TraceBuilder& builder) {
  std::vector<Piece> pieces = std::move(pieces_.at(file.streams[stream].cpu));
  const auto read = [&](const StoredRecord& record, const uint8_t* /*at*/) {
    if (record.kind == kLostEvents) return reader.OnLoss(Load<uint64_t>(record.bytes.data()));
    reader.transient = record.kind == kPayloadInPlace;
    const Payload payload{record.bytes};
    reader.OnRecord(OnTraceClock(record.ts), payload, payload.flags() != kUnknownFlags);
  };
  uint64_t inversions = 0;
  Time last = kNoTime;
  for (const Piece& piece : pieces) {
    if (piece.first != kNoTime)
      inversions += piece.inversions + (piece.first < std::exchange(last, piece.last) ? 1 : 0);
  }
  if (expects_order) reader.CountInversions(inversions);
  last = kNoTime;
  std::vector<std::pair<Time, const uint8_t*>> unsorted;
  for (Piece& piece : pieces) {
    if (!builder.Advance(piece.bytes.size())) return;
    if (inversions == 0) {
      ForEachStored(piece.bytes, read);
      reader.EndBlock(std::exchange(piece.bytes, {}).size());
      continue;
    }
    // A loss stays after everything that was fed before it.
    ForEachStored(piece.bytes, [&](const StoredRecord& record, const uint8_t* at) {
      last = std::max(last, record.ts);
      unsorted.emplace_back(record.kind == kLostEvents ? last : record.ts, at);
    });
    reader.EndBlock(piece.bytes.size());
  }
  std::ranges::stable_sort(unsorted, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [ts, at] : unsorted) read(StoredRecord(at), at);
  reader.EndBlock(0);
}

}  // namespace stallscope::linux_import
