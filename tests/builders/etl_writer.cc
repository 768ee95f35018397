#include "builders/etl_writer.h"

#include <utility>

#include "builders/compress.h"

namespace stallscope::builders {
namespace {

constexpr size_t kBufferHeaderSize = 72;

}  // namespace

int64_t EtlWriter::TicksOf(Time ts) const {
  return options_.first_tick + ts / kSecond * options_.ticks_per_second +
         ts % kSecond * options_.ticks_per_second / kSecond;
}

void EtlWriter::Kernel(At at, KernelForm form, uint8_t group, uint8_t opcode, uint16_t version,
                       std::string_view payload) {
  ByteWriter record;
  record.U16(version).U8(form + Width()).U8(0xC0).U16(0).U8(opcode).U8(group);
  if (form != kPerfInfo) record.U32(at.tid).U32(at.pid);
  record.U64(TicksOf(at.ts)).Zeros(form == kSystem ? 8 : 0).Raw(payload);
  record.Patch(4, record.size(), 2);
  Append(at.cpu, std::move(record));
}

void EtlWriter::Classic(At at, std::string_view guid, uint8_t opcode, uint16_t version,
                        std::string_view payload, bool as_instance) {
  ByteWriter record;
  record.U16(0).U8(10 + 10 * Width() + (as_instance ? 1 : 0)).U8(0xC0).U8(opcode).U8(4).U16(version);
  record.U32(at.tid).U32(at.pid).U64(TicksOf(at.ts)).Guid(guid).Zeros(as_instance ? 32 : 8).Raw(payload);
  record.Patch(0, record.size(), 2);
  Append(at.cpu, std::move(record));
}

void EtlWriter::Event(At at, const EventHeader& header, std::string_view payload) {
  ByteWriter record;
  record.U16(0).U8(18 + Width()).U8(0xC0).U16(header.flags | (header.items.empty() ? 0 : 1)).U16(0);
  record.U32(at.tid).U32(at.pid).U64(TicksOf(at.ts)).Guid(header.provider);
  record.U16(header.id)
      .U8(header.version)
      .U8(0)
      .U8(4)
      .U8(header.opcode)
      .U16(0)
      .Zeros(16)
      .Guid(header.activity);
  for (const auto& item : header.items) {
    record.U16((item.second.size() + 15) / 8 * 8).U16(item.first).U16(&item != &header.items.back() ? 1 : 0);
    record.U16(item.second.size()).Raw(item.second).AlignTo(8);
  }
  record.Patch(0, record.Raw(payload).size(), 2);
  Append(at.cpu, std::move(record));
}

void EtlWriter::Message(At at, std::string_view guid, uint16_t number, std::string_view payload) {
  constexpr uint16_t kSequenceGuidTimeAndIds = 0x01 | 0x02 | 0x08 | 0x20;
  ByteWriter record;
  record.U16(0)
      .U8(0)
      .U8(0x90)
      .U16(number)
      .U16(kSequenceGuidTimeAndIds)
      .U32(1)
      .Guid(guid)
      .U64(TicksOf(at.ts))
      .U32(at.tid)
      .U32(at.pid);
  record.Patch(0, record.Raw(payload).size(), 2);
  Append(at.cpu, std::move(record));
}

void EtlWriter::TraceLogging(At at, EventHeader header, std::string_view provider_name, std::string_view name,
                             std::string_view fields, std::string_view payload) {
  header.items.emplace_back(12, ByteWriter().U16(provider_name.size() + 3).Text(provider_name).bytes);
  header.items.emplace_back(
      11, ByteWriter().U16(name.size() + fields.size() + 4).U8(0).Text(name).Raw(fields).bytes);
  Event(at, header, payload);
}

void EtlWriter::Append(uint32_t cpu, ByteWriter record) {
  record.AlignTo(8);
  if (kBufferHeaderSize + open_[cpu].size() + record.size() > options_.buffer_size) Flush(cpu);
  open_[cpu] += record.bytes;
}

std::string EtlWriter::Wrap(const std::string& records, uint32_t cpu, uint16_t flags, bool is_first) const {
  const bool compresses = options_.compression != EtlOptions::kPlain;
  std::string body = records;
  if (!compresses) body.resize(options_.buffer_size - kBufferHeaderSize, '\xFF');
  if (compresses && !is_first) {
    flags |= 0x40;
    if (options_.compression == EtlOptions::kXpress) body = CompressXpress(records);
    if (options_.compression == EtlOptions::kXpressHuffman) body = CompressXpressHuffman(records);
    if (options_.compression == EtlOptions::kLznt1) body = CompressLznt1(records);
  }
  ByteWriter buffer;
  buffer.U32(kBufferHeaderSize + body.size())
      .Zeros(36)
      .U16(cpu)
      .U16(1)
      .U32(is_first ? options_.compression : 0);
  return buffer.U32(kBufferHeaderSize + records.size())
      .U16(flags | 0x20)
      .U16(is_first ? 4 : 0)
      .Zeros(16)
      .Raw(body)
      .bytes;
}

void EtlWriter::Flush(uint32_t cpu, uint32_t lost_events) {
  if (!open_[cpu].empty())
    buffers.push_back(Wrap(std::exchange(open_[cpu], {}), cpu, std::exchange(flags_[cpu], 0), false));
  if (lost_events > 0) flags_[cpu] = 0x02;
  events_lost += lost_events;
}

std::string EtlWriter::Finish() {
  for (uint32_t cpu = 0; cpu < options_.cpus; ++cpu) Flush(cpu);
  const bool counts_cycles = options_.clock_type == 3;
  ByteWriter header;
  header.U32(options_.buffer_size)
      .U8(10)
      .U8(0)
      .U8(1)
      .U8(5)
      .U32(options_.build)
      .U32(options_.cpus)
      .U64(options_.start_filetime + 10'000'000);
  header.U32(156250).U32(0).U32(options_.log_mode |
                                (options_.compression == EtlOptions::kPlain ? 0 : 0x04000000));
  header.U32(buffers.size() + 1)
      .U32(1)
      .U32(options_.pointer_size)
      .U32(events_lost)
      .U32(counts_cycles ? options_.ticks_per_second / 1'000'000 : 2400);
  header.Zeros(2 * options_.pointer_size + 176).U64(options_.start_filetime - 36'000'000'000);
  header.U64(options_.clock_type == 1 ? options_.ticks_per_second : 3'579'545)
      .U64(options_.start_filetime)
      .U32(options_.clock_type)
      .U32(buffers_lost);
  Kernel({}, kSystem, 0, 0, 2, header.Wide("Builder").Wide("built.etl"));
  std::string file = Wrap(std::exchange(open_[0], {}), 0, 0, true);
  file.reserve(file.size() * (buffers.size() + 1));
  for (const std::string& buffer : buffers) file += buffer;
  return file;
}

}  // namespace stallscope::builders
