#include "builders/perf_writer.h"

#include <zstd.h>

#include <utility>

#include "base/bytes.h"

namespace stallscope::builders {
namespace {

constexpr size_t kPerfAttributeSize = 128;
constexpr uint64_t kFirstEventId = 700;

std::string PerfRecord(uint32_t type, uint16_t misc, std::string_view body) {
  return ByteWriter().U32(type).U16(misc).U16(8 + body.size()).Raw(body).bytes;
}

std::string PerfText(std::string_view text) {
  const ByteWriter padded = ByteWriter().Text(text).AlignTo(64);
  return ByteWriter().U32(padded.size()).Raw(padded).bytes;
}

}  // namespace

size_t PerfWriter::AddEvent(const std::string& name, uint32_t type, uint64_t config) {
  // Identifier, ip, tid, time, period; CPU; raw or call chain; branches, registers and stack.
  const uint64_t items = 0x10107 | (options_.with_cpu ? 0x80 : 0) | (type == 2 ? 0x400 : 0x20) |
                         (options_.copies_stacks ? 0x3800 : 0);
  // sample_id_all, comm_exec; use_clockid.
  const uint64_t flags = 1 << 18 | 1 << 24 | (options_.clock >= 0 ? 1 << 25 : 0);
  ByteWriter attribute;
  attribute.U32(type).U32(kPerfAttributeSize).U64(config).U64(1).U64(items).U64(0).U64(flags);
  attribute.Zeros(72 - attribute.size());
  if (options_.copies_stacks) attribute.U64(1 << 17).U64(0xFF0FFF);  // Branches with an index; 20 registers.
  attribute.Zeros(92 - attribute.size()).U32(std::max(options_.clock, 0)).AlignTo(kPerfAttributeSize);
  events_.push_back({name, attribute.bytes});
  return events_.size() - 1;
}

void PerfWriter::Record(uint32_t type, uint16_t misc, std::string_view body) {
  records_ += PerfRecord(type, misc, body);
}

ByteWriter PerfWriter::SampleHead(At at, size_t event, uint64_t ip) const {
  ByteWriter head = ByteWriter().U64(kFirstEventId + event).U64(ip).U32(at.pid).U32(at.tid).U64(at.ts);
  if (options_.with_cpu) head.U64(at.cpu);
  return head.U64(1);
}

void PerfWriter::Sample(At at, size_t event, const std::vector<uint64_t>& frames) {
  constexpr int64_t kUserContext = -512;
  ByteWriter body = SampleHead(at, event, frames.front()).U64(frames.size() + 1).U64(kUserContext);
  for (const uint64_t frame : frames) body.U64(frame);
  Record(9, 2, body);
}

void PerfWriter::CopiedSample(At at, size_t event, uint64_t ip, uint64_t sp,
                              const std::vector<uint64_t>& words) {
  ByteWriter body = SampleHead(at, event, ip).U64(0).U64(1).U64(0).Zeros(24);
  body.U64(2).Zeros(48).U64(sp).U64(sp).U64(ip).Zeros(88).U64(8 * words.size() + 64);
  for (const uint64_t word : words) body.U64(word);
  Record(9, 2, body.Zeros(64).U64(8 * words.size()));
}

void PerfWriter::Tracepoint(At at, size_t event, std::string_view payload) {
  ByteWriter raw = ByteWriter().U32(0).Raw(payload).AlignTo(8);
  raw.Patch(0, raw.size() - 4, 4);
  Record(9, 1, SampleHead(at, event, 0).Raw(raw));
}

void PerfWriter::SideBand(uint32_t type, uint16_t misc, At at, ByteWriter body) {
  body.AlignTo(8).U32(at.pid).U32(at.tid).U64(at.ts);
  if (options_.with_cpu) body.U64(at.cpu);
  Record(type, misc, body.U64(at.ts == 0 ? 0 : kFirstEventId));
}

void PerfWriter::Comm(At at, std::string_view name, bool exec) {
  SideBand(3, exec ? 1 << 13 : 0, at, ByteWriter().U32(at.pid).U32(at.tid).Text(name));
}

void PerfWriter::Fork(At at, int32_t pid, int32_t tid) {
  SideBand(7, 0, at, ByteWriter().U32(pid).U32(at.pid).U32(tid).U32(at.tid).U64(at.ts));
}

void PerfWriter::Exit(At at) {
  SideBand(4, 0, at, ByteWriter().U32(at.pid).U32(1).U32(at.tid).U32(1).U64(at.ts));
}

void PerfWriter::Map(At at, uint64_t start, uint64_t size, std::string_view path, std::string_view build_id) {
  ByteWriter body = ByteWriter().U32(at.pid).U32(at.tid).U64(start).U64(size).U64(0x1000);
  body.U32(build_id.size()).Raw(build_id).Zeros(20 - build_id.size()).U32(5).U32(2).Text(path);
  SideBand(10, build_id.empty() ? 2 : 2 | 1 << 14, at, body);
}

void PerfWriter::Switch(At at, bool out, bool preempted, std::optional<int32_t> other) {
  SideBand(other ? 15 : 14, (out ? 1 << 13 : 0) | (preempted ? 1 << 14 : 0), at,
           other ? ByteWriter().U32(*other).U32(*other) : ByteWriter());
}

void PerfWriter::Lose(At at, uint64_t count) {
  SideBand(2, 0, at, ByteWriter().U64(kFirstEventId).U64(count));
}

std::map<int, std::string> PerfWriter::Features() const {
  ByteWriter names = ByteWriter().U32(events_.size()).U32(kPerfAttributeSize);
  for (size_t i = 0; i < events_.size(); ++i)
    names.Raw(events_[i].attribute).U32(1).Raw(PerfText(events_[i].name)).U64(kFirstEventId + i);
  std::map<int, std::string> features{{4, PerfText("6.1.0")},
                                      {6, PerfText("x86_64")},
                                      {7, ByteWriter().U32(options_.cpus).U32(options_.cpus).bytes},
                                      {12, names.bytes}};
  if (options_.compressed) features[27] = ByteWriter().U32(0).U32(1).U32(1).U32(1).U32(1 << 20).bytes;
  if (options_.wall_ahead != 0)
    features[29] = ByteWriter().U32(1).U32(options_.clock).U64(options_.wall_ahead + 5).U64(5).bytes;
  return features;
}

// Compressed, it is one stream in pieces that respect no record's end.
std::string PerfWriter::Data() const {
  if (!options_.compressed) return records_;
  std::string packed(ZSTD_compressBound(records_.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), records_.data(), records_.size(), 1));
  std::string data;
  for (size_t at = 0; at < packed.size(); at += 500) data += PerfRecord(81, 0, packed.substr(at, 500));
  return data;
}

std::string PerfWriter::Finish() const {
  std::map<int, std::string> features = Features();
  ByteWriter file = ByteWriter().Raw("PERFILE2").U64(options_.pipe ? 16 : 104);
  if (options_.pipe) {
    for (size_t i = 0; i < events_.size(); ++i)
      file.Raw(PerfRecord(64, 0, ByteWriter().Raw(events_[i].attribute).U64(kFirstEventId + i)));
    for (const auto& [bit, content] : features)
      file.Raw(PerfRecord(80, 0, ByteWriter().U64(bit).Raw(content)));
    const ByteWriter padded = ByteWriter().Raw(tracing_data).AlignTo(8);
    if (!tracing_data.empty()) file.Raw(PerfRecord(66, 0, ByteWriter().U32(padded.size()))).Raw(padded);
    return file.Raw(Data()).bytes;
  }
  if (!tracing_data.empty()) features[1] = tracing_data;
  uint64_t bits = 0;
  for (const auto& [bit, content] : features) bits |= uint64_t{1} << bit;
  const std::string data = Data();
  const size_t attributes_at = 104 + 8 * events_.size();
  const size_t attributes_size = (kPerfAttributeSize + 16) * events_.size();
  file.U64(kPerfAttributeSize + 16).U64(attributes_at).U64(attributes_size);
  file.U64(attributes_at + attributes_size).U64(data.size()).Zeros(16).U64(bits).Zeros(24);
  for (size_t i = 0; i < events_.size(); ++i) file.U64(kFirstEventId + i);
  for (size_t i = 0; i < events_.size(); ++i) file.Raw(events_[i].attribute).U64(104 + 8 * i).U64(8);
  size_t next = file.Raw(data).size() + 16 * features.size();
  for (const auto& [bit, content] : features)
    file.U64(std::exchange(next, next + content.size())).U64(content.size());
  for (const auto& [bit, content] : features) file.Raw(content);
  return std::move(file.bytes);
}

std::string ToPerfData(const Scenario& scenario, PerfOptions options) {
  options.cpus = scenario.cpus;
  PerfWriter writer(options);
  writer.AddEvent("dummy:HG", 1, 9);
  for (const auto& [tid, thread] : scenario.threads) {
    if (tid != 0) writer.Comm({0, 0, thread.pid, tid}, thread.name.substr(0, 15));
  }
  std::map<std::string, size_t, std::less<>> events;
  std::map<uint32_t, Time> last;
  // As perf does, it empties each CPU's buffer in turn, and then ends the round.
  std::map<uint32_t, std::vector<std::function<void()>>> buffers;
  const auto end_round = [&] {
    for (const auto& [cpu, buffer] : std::exchange(buffers, {}))
      std::ranges::for_each(buffer, [](const auto& write) { write(); });
    writer.Record(68, 0, {});
  };
  const auto add = [&](const Context& at, std::string_view event, const std::vector<EventValue>& values,
                       std::string_view payload) {
    constexpr size_t kRecordsInHalfABuffer = 2300;
    const PerfWriter::At logged{event == "lost" ? last[at.cpu] : at.ts, at.cpu,
                                scenario.threads.at(at.tid).pid, at.tid};
    last[at.cpu] = logged.ts;
    if (event == "lost") {
      buffers[at.cpu].emplace_back(
          [&writer, logged, count = std::get<int64_t>(values[0])] { writer.Lose(logged, count); });
      return;
    }
    auto known = events.find(event);
    if (known == events.end()) {
      const std::string name = (event.starts_with("sched_") ? "sched:" : "other:") + std::string(event);
      known = events.emplace(event, writer.AddEvent(name, 2, Load<uint16_t>(AsBytes(payload).data()))).first;
    }
    buffers[at.cpu].emplace_back([&writer, logged, number = known->second, bytes = std::string(payload)] {
      writer.Tracepoint(logged, number, bytes);
    });
    if (buffers[at.cpu].size() == kRecordsInHalfABuffer) end_round();
  };
  // The descriptions are those at the start of a trace.dat, under another version.
  const std::string head = scenario.ToTraceDat({.observer = add});
  end_round();
  writer.tracing_data = head.substr(0, head.find("options  ") - 4).replace(10, 1, "0.6");
  return writer.Finish();
}

}  // namespace stallscope::builders
