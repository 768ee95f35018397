// Version 6: the parts one after another, then options, then a table of where each CPU's pages are.
#include <fmt/core.h>

#include "base/text.h"
#include "formats/tracedat/metadata.h"

namespace stallscope::tracedat {
namespace {

constexpr size_t kLabelSize = 10;

struct Instance {
  uint64_t offset;
  std::string name;
};

Error EndsInside(const File& file, std::string_view part) {
  return {
      fmt::format("the file is cut short or damaged: it ends at byte {}, inside the {} and before any event",
                  file.bytes.size(), part)};
}

std::vector<Instance> ReadOptions(ByteReader& reader, File& file, bool& has_clock) {
  std::vector<Instance> instances;
  for (uint16_t id = reader.U16(); id != kOptionDone; id = reader.U16()) {
    const Bytes data = reader.Take(reader.U32());
    ByteReader option(data, file.big_endian);
    if (id == kOptionBuffer) instances.push_back({option.U64(), ValidUtf8(option.Text())});
    has_clock = has_clock || id == kOptionClock;
    ApplyOption(id, data, file);
  }
  return instances;
}

// `unclaimed` is what the streams so far leave of the file. No two may share pages.
void ReadCpuTable(ByteReader& reader, const std::string& instance, uint32_t cpus, bool has_clock,
                  uint64_t& unclaimed, File& file) {
  ByteReader table(reader.Take(uint64_t{cpus} * 16), file.big_endian);
  std::string clock;
  if (has_clock) clock = SelectedClock(TextUpToZero(Slice(reader.Take(reader.U64()), 0, 256)));
  if (file.clock.empty()) file.clock = clock;
  while (table.remaining() > 0) {
    const auto cpu = static_cast<uint32_t>(table.position() / 16);
    const uint64_t offset = table.U64();
    const uint64_t size = table.U64();
    const uint64_t present = Slice(file.bytes, offset, size).size();
    if (present > unclaimed) {
      file.problems.Add("damaged_header",
                        fmt::format("the data of CPU {} overlaps another's and is left out", cpu));
      continue;
    }
    unclaimed -= present;
    AddPlainStream({instance, clock, cpu, file.page_size}, offset, size, file);
  }
}

}  // namespace

Status ReadVersion6(ByteReader& reader, File& file) {
  for (uint16_t part = kOptionHeaders; part <= kOptionThreadNames; ++part) {
    ReadPart(part, reader, file);
    if (!reader.ok()) return EndsInside(file, NameOfPart(part));
  }
  const uint32_t cpus = reader.U32();
  if (cpus > kMaxCpus) return Error{fmt::format("it names {} CPUs; the limit is {}", cpus, kMaxCpus)};
  std::string_view label = AsText(reader.Take(kLabelSize));
  std::vector<Instance> instances;
  bool has_clock = false;
  if (label.starts_with("options")) {
    instances = ReadOptions(reader, file, has_clock);
    label = AsText(reader.Take(kLabelSize));
  }
  file.cpu_count = cpus;
  if (label.starts_with("latency")) return LatencyTextRefusal();
  if (reader.remaining() < uint64_t{cpus} * 16 || !reader.ok()) return EndsInside(file, "options");
  if (!label.starts_with("flyrecord")) {
    return Error{fmt::format("its header is damaged: no table of CPU data at byte {}", reader.position())};
  }
  uint64_t unclaimed = file.bytes.size();
  ReadCpuTable(reader, "", cpus, has_clock, unclaimed, file);
  for (const Instance& instance : instances) {
    ByteReader table(Slice(file.bytes, instance.offset), file.big_endian);
    const uint64_t table_size = uint64_t{cpus} * 16;
    if (AsText(table.Take(kLabelSize)).starts_with("flyrecord") && table_size <= table.remaining() &&
        table_size <= unclaimed) {
      unclaimed -= table_size;
      ReadCpuTable(table, instance.name, cpus, has_clock, unclaimed, file);
    } else {
      file.problems.Add("truncated",
                        fmt::format("the data of instance \"{}\" is missing; the file ends at byte {}",
                                    instance.name, file.bytes.size()));
    }
  }
  return Done{};
}

}  // namespace stallscope::tracedat
