#include "formats/perf/records.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"

namespace stallscope::perf {
namespace {

// The bits of sample_type.
enum SampleItem : uint64_t {
  kItemIp = 1 << 0,
  kItemTid = 1 << 1,
  kItemTime = 1 << 2,
  kItemAddress = 1 << 3,
  kItemRead = 1 << 4,
  kItemCallChain = 1 << 5,
  kItemId = 1 << 6,
  kItemCpu = 1 << 7,
  kItemPeriod = 1 << 8,
  kItemStreamId = 1 << 9,
  kItemRaw = 1 << 10,
  kItemBranches = 1 << 11,
  kItemIdentifier = 1 << 16,
};

// Without a popcount instruction, this is quicker for the few bits that are set.
size_t SizeOfItems(uint64_t items) {
  size_t size = 0;
  for (; items != 0; items &= items - 1) size += sizeof(uint64_t);
  return size;
}

// perf keeps the id at one place in the records of all attributes, so the first tells where.
const Attribute* AttributeOf(const File& file, const Record& record) {
  if (file.attributes.empty()) return nullptr;
  const Attribute& first = file.attributes.front();
  const uint64_t items = first.sample_type;
  const bool has_id =
      (items & (kItemId | kItemIdentifier)) != 0 && (record.type == kSample || first.sample_id_all);
  if (file.attributes.size() == 1 || !has_id) return &first;
  const uint64_t passed = (items & kItemIdentifier) != 0 ? 0 : items;
  const size_t at =
      record.type == kSample
          ? SizeOfItems(passed & (kItemIp | kItemTid | kItemTime | kItemAddress))
          : record.body.size() - sizeof(uint64_t) - SizeOfItems(passed & (kItemStreamId | kItemCpu));
  const uint64_t id = ByteReader(Slice(record.body, at)).U64();
  if (const uint64_t near = id - file.first_id;
      near < file.attribute_of_near_id.size() && file.attribute_of_near_id[near] != UINT32_MAX)
    return &file.attributes[file.attribute_of_near_id[near]];
  const auto found = file.attribute_of_id.find(id);
  if (found != file.attribute_of_id.end()) return &file.attributes[found->second];
  return id == 0 || record.type != kSample ? &first : nullptr;
}

Bytes TakeWords(ByteReader& reader, uint64_t count, size_t size_of_each = sizeof(uint64_t)) {
  return reader.Take(std::min<uint64_t>(count, UINT16_MAX) * size_of_each);
}

void SkipCounterValues(ByteReader& reader, uint64_t format) {
  constexpr uint64_t kTimes = 1 | 2;
  constexpr uint64_t kIdAndLost = 4 | 16;
  constexpr uint64_t kGroup = 8;
  const uint64_t count = (format & kGroup) != 0 ? reader.U64() : 1;
  reader.Skip(SizeOfItems(format & kTimes));
  TakeWords(reader, count, sizeof(uint64_t) + SizeOfItems(format & kIdAndLost));
}

// A sample and a sample id have their common items in one order. Each of those before the counters is a word.
void ReadItems(Bytes bytes, uint64_t items, Record& record) {
  const uint8_t* at = bytes.data();
  size_t words_left = bytes.size() / sizeof(uint64_t);
  const auto take = [&](uint64_t item, uint64_t otherwise) {
    if ((items & item) == 0) return otherwise;
    if (words_left == 0) [[unlikely]] {
      record.damaged = true;
      return otherwise;
    }
    --words_left;
    return Load<uint64_t>(std::exchange(at, at + sizeof(uint64_t)));
  };
  if (record.type == kSample) take(kItemIdentifier, 0);
  record.ip = take(kItemIp, 0);
  const uint64_t ids = take(kItemTid, UINT64_MAX);
  record.pid = static_cast<int32_t>(ids);
  record.tid = static_cast<int32_t>(ids >> 32);
  if (const auto ts = static_cast<Time>(take(kItemTime, 0)); ts > 0 && ts < kMaxTime) record.ts = ts;
  record.address = take(kItemAddress, 0);
  take(kItemId, 0);
  take(kItemStreamId, 0);
  if (const auto cpu = static_cast<uint32_t>(take(kItemCpu, UINT64_MAX)); cpu < kMaxCpus) record.cpu = cpu;
  record.period = take(kItemPeriod, 0);
  if (record.damaged) return;
  ByteReader reader(bytes.subspan(at - bytes.data()));
  if ((items & kItemRead) != 0) SkipCounterValues(reader, record.attribute->read_format);
  if ((items & kItemCallChain) != 0) record.call_chain = TakeWords(reader, reader.U64());
  if ((items & kItemRaw) != 0) record.raw = reader.Take(reader.U32());
  record.later_items = reader.rest();
  record.damaged = !reader.ok();
}

Fields DecodeSample(const Record& sample) {
  const uint64_t items = sample.attribute == nullptr ? 0 : sample.attribute->sample_type;
  Fields fields;
  if (sample.raw.empty() && (items & kItemIp) != 0) fields.push_back({"ip", Field::Address{sample.ip}});
  if ((items & kItemAddress) != 0) fields.push_back({"addr", Field::Address{sample.address}});
  if (sample.raw.empty() && (items & kItemPeriod) != 0) fields.push_back({"period", sample.period});
  std::vector<uint64_t> frames;
  ReadCallChain(sample, frames);
  Field::Group chain{.is_array = true};
  for (const uint64_t frame : frames) chain.items.push_back({.value = Field::Address{frame}});
  if ((items & kItemCallChain) != 0) fields.push_back({"callchain", std::move(chain)});
  if (items == 0 || sample.damaged) fields.push_back({"data", Hex(sample.body)});
  return fields;
}

}  // namespace

void ReadRecord(const File& file, Bytes rest, Record& record) {
  record.type = Load<uint32_t>(rest.data());
  record.misc = Load<uint16_t>(rest.data() + 4);
  record.bytes = rest.first(Load<uint16_t>(rest.data() + 6));
  record.body = record.bytes.subspan(kRecordHeaderSize);
  record.attribute = record.type >= kFirstOfTheTool ? nullptr : AttributeOf(file, record);
  record.damaged = record.type < kFirstOfTheTool && record.attribute == nullptr;
  record.ts = kNoTime;
  record.cpu = Record::kUnknownCpu;
  record.call_chain = record.raw = record.later_items = {};
  uint64_t items = record.attribute == nullptr ? 0 : record.attribute->sample_type;
  ByteReader reader(record.body);
  if (record.type != kSample && record.attribute != nullptr) {
    constexpr uint64_t kOfSampleId =
        kItemTid | kItemTime | kItemId | kItemStreamId | kItemCpu | kItemIdentifier;
    items &= record.attribute->sample_id_all ? kOfSampleId : 0;
    record.body = reader.Take(record.body.size() - SizeOfItems(items));
  }
  ReadItems(reader.rest(), items, record);
}

Record ReadRecord(const File& file, Bytes rest) {
  Record record;
  ReadRecord(file, rest, record);
  return record;
}

void ReadCallChain(const Record& sample, std::vector<uint64_t>& frames) {
  constexpr uint64_t kFirstMarker = UINT64_MAX - 4094;
  frames.clear();
  for (ByteReader reader(sample.call_chain); reader.remaining() > 0;) {
    if (const uint64_t frame = reader.U64(); frame < kFirstMarker) frames.push_back(frame);
  }
}

std::optional<UserCopy> UserCopyOf(const File& file, const Record& sample) {
  constexpr uint64_t kBranchesHaveIndex = 1 << 17;
  constexpr uint64_t kBranchesHaveCounters = 1 << 19;
  constexpr uint64_t kAbi64 = 2;
  // perf's number (asm/perf_regs.h) of each register in DWARF's order.
  constexpr std::array<int, 17> kNumbers{0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8};
  const Attribute& attribute = *sample.attribute;
  if (!attribute.copies_stacks()) return std::nullopt;
  ByteReader reader(sample.later_items);
  if ((attribute.sample_type & kItemBranches) != 0) {
    const uint64_t count = reader.U64();
    reader.Skip(SizeOfItems(attribute.branch_sample_type & kBranchesHaveIndex));
    TakeWords(reader, count, 24 + SizeOfItems(attribute.branch_sample_type & kBranchesHaveCounters));
  }
  const uint64_t abi = reader.U64();
  if (abi == 0) return std::nullopt;
  const Bytes values = reader.Take(SizeOfItems(attribute.user_registers));
  const Bytes stack = reader.Take(reader.U64());
  const uint64_t filled = stack.empty() ? 0 : reader.U64();
  if (!reader.ok() || abi != kAbi64 || !file.is_x86_64) return UserCopy();
  elf::UserState state{.stack = Slice(stack, 0, filled)};
  for (size_t i = 0; i < kNumbers.size(); ++i) {
    const uint64_t bit = uint64_t{1} << kNumbers[i];
    if ((attribute.user_registers & bit) == 0) return UserCopy();
    state.registers[i] = Load<uint64_t>(&values[SizeOfItems(attribute.user_registers & (bit - 1))]);
  }
  state.stack_address = state.registers[7];
  return UserCopy{state};
}

Task TaskOf(const Record& record) {
  ByteReader reader(record.body);
  Task task{.pid = reader.I32()};
  const bool has_parent = record.type == kFork || record.type == kExit;
  if (has_parent) task.parent_pid = reader.I32();
  task.tid = reader.I32();
  if (has_parent) task.parent_tid = reader.I32();
  if (record.type == kComm) task.name = reader.Text();
  return task;
}

Mapping MappingOf(const Record& record) {
  constexpr uint16_t kIsData = 1 << 13;
  constexpr uint16_t kHasBuildId = 1 << 14;
  ByteReader reader(record.body);
  Mapping mapping{.pid = reader.I32(), .is_code = (record.misc & kIsData) == 0};
  reader.I32();
  mapping.start = reader.U64();
  mapping.size = std::min(reader.U64(), UINT64_MAX - mapping.start);
  mapping.file_offset = reader.U64();
  if (record.type == kMmap2) {
    const Bytes identity = reader.Take(24);
    if ((record.misc & kHasBuildId) != 0 && !identity.empty())
      mapping.build_id = Slice(identity, 4, identity[0]);
    if ((record.misc & kHasBuildId) == 0) mapping.inode = ByteReader(Slice(identity, 8)).U64();
    reader.Skip(8);
  }
  mapping.path = reader.Text();
  return mapping;
}

uint64_t LostCountOf(const Record& record) {
  return ByteReader(Slice(record.body, record.type == kLost ? sizeof(uint64_t) : 0)).U64();
}

std::string NameOfRecordType(uint32_t type) {
  // From 1, and from kFirstOfTheTool.
  constexpr std::string_view kOfTheKernel =
      "MMAP LOST COMM EXIT THROTTLE UNTHROTTLE FORK READ SAMPLE MMAP2 AUX ITRACE_START LOST_SAMPLES SWITCH "
      "SWITCH_CPU_WIDE NAMESPACES KSYMBOL BPF_EVENT CGROUP TEXT_POKE AUX_OUTPUT_HW_ID";
  constexpr std::string_view kOfTheTool =
      "ATTR EVENT_TYPE TRACING_DATA BUILD_ID FINISHED_ROUND ID_INDEX AUXTRACE_INFO AUXTRACE AUXTRACE_ERROR "
      "THREAD_MAP CPU_MAP STAT_CONFIG STAT STAT_ROUND EVENT_UPDATE TIME_CONV FEATURE COMPRESSED "
      "FINISHED_INIT "
      "COMPRESSED2";
  std::string_view names = type < kFirstOfTheTool ? kOfTheKernel : kOfTheTool;
  for (uint32_t skipped = type - (type < kFirstOfTheTool ? kMmap : kFirstOfTheTool);
       skipped > 0 && !names.empty(); --skipped)
    names = SplitOnce(names, ' ').second;
  return names.empty() ? fmt::format("Record {}", type) : std::string(SplitOnce(names, ' ').first);
}

Fields DecodeRecord(const Record& record) {
  const Task task = TaskOf(record);
  switch (record.type) {
    case kSample:
      return DecodeSample(record);
    case kMmap:
    case kMmap2: {
      const Mapping mapping = MappingOf(record);
      return {{"pid", int64_t{mapping.pid}},
              {"addr", Field::Address{mapping.start}},
              {"len", mapping.size},
              {"pgoff", mapping.file_offset},
              {"filename", ValidUtf8(mapping.path)}};
    }
    case kComm:
      return {{"pid", int64_t{task.pid}},
              {"tid", int64_t{task.tid}},
              {"comm", ValidUtf8(task.name)},
              {"exec", record.is_exec()}};
    case kFork:
    case kExit:
      return {{"pid", int64_t{task.pid}},
              {"tid", int64_t{task.tid}},
              {"ppid", int64_t{task.parent_pid}},
              {"ptid", int64_t{task.parent_tid}}};
    case kSwitch:
      return {{"out", record.is_switch_out()}, {"preempted", record.is_preempted()}};
    case kSwitchCpuWide:
      return {{"out", record.is_switch_out()},
              {"preempted", record.is_preempted()},
              {"next_prev_pid", int64_t{task.pid}},
              {"next_prev_tid", int64_t{task.tid}}};
    case kLost:
    case kLostSamples:
      return {{"lost", LostCountOf(record)}};
    default:
      return record.body.empty() ? Fields() : Fields{{"data", Hex(record.body)}};
  }
}

}  // namespace stallscope::perf
