#include "builders/tracedat_writer.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <cassert>
#include <sstream>
#include <utility>

namespace stallscope::builders {
namespace {

constexpr size_t kPageSize = 4096;
constexpr uint64_t kLargestDelta = (1 << 27) - 1;

// clang-format off
constexpr const char* kSwitchPrintFormat =
    R"("prev_state=%s", __print_flags(REC->prev_state & 0xff, "|", { 0x0001, "S" }, { 0x0002, "D" }, { 0x0004, "T" }, )"
    R"({ 0x0008, "t" }, { 0x0010, "X" }, { 0x0020, "Z" }, { 0x0040, "P" }, { 0x0080, "I" }))";

constexpr const char* kUsualEvents[][3] = {
    {"ftrace", "print", "ip:long buf:tail"},
    {"sched", "sched_waking sched_wakeup sched_wakeup_new", "comm:comm pid:s32 prio:s32 target_cpu:s32"},
    {"sched", "sched_migrate_task", "comm:comm pid:s32 prio:s32 orig_cpu:s32 dest_cpu:s32"},
    {"sched", "sched_process_fork", "parent_comm:comm parent_pid:s32 child_comm:comm child_pid:s32"},
    {"sched", "sched_process_exec", "filename:str pid:s32 old_pid:s32"},
    {"task", "task_newtask", "pid:s32 comm:comm clone_flags:long"},
    {"task", "task_rename", "pid:s32 oldcomm:comm newcomm:comm"},
    {"irq", "irq_handler_entry", "irq:s32 name:str"},
    {"irq", "irq_handler_exit", "irq:s32 ret:s32"},
    {"irq", "softirq_entry softirq_exit", "vec:u32"},
    {"timer", "hrtimer_expire_entry", "hrtimer:ptr now:u64 function:ptr"},
    {"timer", "hrtimer_expire_exit", "hrtimer:ptr"},
    {"block", "block_rq_insert block_rq_issue block_rq_complete", "dev:u32 sector:u64 nr_sector:u32 rwbs:comm"},
    {"dma_fence", "dma_fence_signaled dma_fence_wait_start dma_fence_wait_end", "driver:str timeline:str context:u32 seqno:u32"},
    {"gpu_scheduler", "drm_sched_job drm_run_job", "entity:ptr fence:ptr name:str id:u64"},
    {"gpu_scheduler", "drm_sched_process_job", "fence:ptr"},
    {"drm", "drm_vblank_event", "crtc:s32 seq:u32 time:u64 high_prec:u32"},
    {"drm", "drm_vblank_event_delivered", "file:ptr crtc:s32 seq:u32"},
};
// clang-format on

}  // namespace

TraceDatWriter::TraceDatWriter(TraceDatOptions options) : options_(std::move(options)) {
  for (const auto& [system, names, fields] : kUsualEvents) {
    std::istringstream words(names);
    for (std::string name; words >> name;) Define(system, name, fields);
  }
  Define(
      "sched", "sched_switch",
      "prev_comm:comm prev_pid:s32 prev_prio:s32 prev_state:long next_comm:comm next_pid:s32 next_prio:s32",
      kSwitchPrintFormat);
  StreamOf("", 0);
}

void TraceDatWriter::Define(const std::string& system, const std::string& name, std::string_view fields,
                            const std::string& print_format) {
  const size_t word = options_.long_size;
  const std::map<std::string, std::pair<const char*, size_t>> types{{"s32", {"int {}", 4}},
                                                                    {"u32", {"unsigned int {}", 4}},
                                                                    {"u16", {"u16 {}", 2}},
                                                                    {"u64", {"u64 {}", 8}},
                                                                    {"long", {"long {}", word}},
                                                                    {"ptr", {"void * {}", word}},
                                                                    {"comm", {"char {}[16]", 16}},
                                                                    {"str", {"__data_loc char[] {}", 4}},
                                                                    {"words", {"__data_loc u64[] {}", 4}},
                                                                    {"rel", {"__rel_loc char[] {}", 4}},
                                                                    {"tail", {"char {}[]", 0}}};
  Format format{system, next_id_++};
  format.text = fmt::format(
      "name: {}\nID: {}\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n\tfield:unsigned char "
      "common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
      name, format.id);
  size_t offset = 8;
  std::istringstream words{std::string(fields)};
  for (std::string field; words >> field;) {
    const std::string type = field.substr(field.find(':') + 1);
    const auto [declaration, size] = types.at(type);
    if (size == 4 || size == 8) offset = (offset + size - 1) / size * size;
    format.text += fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n",
                               fmt::format(fmt::runtime(declaration), field.substr(0, field.find(':'))),
                               offset, size, type == "s32" || type == "long" ? 1 : 0);
    format.fields.push_back({type, size, offset});
    offset += size;
  }
  format.text += "\nprint fmt: " + print_format + "\n";
  formats_[name] = std::move(format);
}

TraceDatWriter::Stream& TraceDatWriter::StreamOf(std::string_view instance, uint32_t cpu) {
  auto found = instances_.find(instance);
  if (found == instances_.end()) found = instances_.emplace(instance, options_.cpus).first;
  return found->second.at(cpu);
}

ByteWriter TraceDatWriter::Head(uint32_t type, uint64_t delta) const {
  return Writer().U32(options_.big_endian ? type << 27 | delta : delta << 5 | type);
}

void TraceDatWriter::Add(Context context, std::string_view event, const std::vector<Value>& values) {
  const auto known = formats_.find(event);
  assert(known != formats_.end());
  const Format& format = known->second;
  ByteWriter payload = Writer().U16(format.id).U8(context.flags).U8(0).U32(context.tid);
  std::string located;
  for (size_t i = 0; i < format.fields.size(); ++i) {
    const auto& [type, size, offset] = format.fields[i];
    payload.Zeros(offset - payload.size());
    const auto* text = std::get_if<std::string_view>(&values.at(i));
    if (text == nullptr) {
      payload.Int(std::get<int64_t>(values[i]), size);
    } else if (size == 4) {
      const size_t start = format.fields.back().offset + format.fields.back().size + located.size();
      const size_t end_mark = type == "words" ? 0 : 1;
      payload.U32((text->size() + end_mark) << 16 | (type == "rel" ? start - offset - 4 : start));
      located.append(*text).append(end_mark, '\0');
    } else {
      payload.Text(text->substr(0, size - 1));
      payload.bytes.resize(std::max(payload.size(), offset + size));
    }
  }
  payload.Raw(located).AlignTo(4);
  if (options_.observer) options_.observer(context, event, values, payload);

  Stream& stream = StreamOf(context.instance, context.cpu);
  constexpr size_t kMostOverhead = 16 + 8 + 16;  // The page's header and loss count, and this event's heads.
  if (stream.records.size() + payload.size() + kMostOverhead > kPageSize || context.ts < stream.last)
    ClosePage(stream);
  if (stream.records.empty()) stream.page_start = stream.last = context.ts;
  uint64_t delta = context.ts - std::exchange(stream.last, context.ts);
  if (delta > kLargestDelta) {
    const uint64_t time = absolute_times ? context.ts : delta;
    stream.records += Head(absolute_times ? 31 : 30, time & kLargestDelta).U32(time >> 27).bytes;
    delta = 0;
  }
  stream.records += payload.size() <= 28 * 4 ? Head(payload.size() / 4, delta).bytes
                                             : Head(0, delta).U32(payload.size() + 4).bytes;
  stream.records += payload.bytes;
}

void TraceDatWriter::AddPadding(uint32_t cpu) {
  Stream& stream = StreamOf("", cpu);
  stream.records += Head(29, 1).U32(12).Zeros(8).bytes;
  ++stream.last;
}

void TraceDatWriter::Lose(uint32_t cpu, uint64_t count) {
  if (options_.observer) options_.observer({.cpu = cpu}, "lost", {static_cast<int64_t>(count)}, {});
  ClosePage(StreamOf("", cpu));
  StreamOf("", cpu).lost = count;
}

void TraceDatWriter::ClosePage(Stream& stream) const {
  if (stream.records.empty()) return;
  const uint64_t flags = stream.lost ? (1U << 31) | (*stream.lost > 0 ? 1U << 30 : 0) : 0;
  ByteWriter page = Writer().U64(stream.page_start).Int(stream.records.size() | flags, options_.long_size);
  stream.pages +=
      page.Raw(stream.records).Int(stream.lost.value_or(0), options_.long_size).AlignTo(kPageSize).bytes;
  stream.records.clear();
  stream.lost.reset();
}

std::vector<std::string> TraceDatWriter::Parts() const {
  const size_t word = options_.long_size;
  const std::string page = fmt::format(
      "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n\tfield: local_t "
      "commit;\toffset:8;\tsize:{};\tsigned:1;\n"
      "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n\tfield: char "
      "data;\toffset:{};\tsize:{};\tsigned:1;\n",
      word, 8 + word, kPageSize - 8 - word);
  std::map<std::string, std::pair<uint32_t, std::string>> systems;
  for (const auto& [name, format] : formats_) {
    ++systems[format.system].first;
    systems[format.system].second += Writer().U64(format.text.size()).Raw(format.text).bytes;
  }
  const auto ftrace = systems.extract("ftrace").mapped();
  ByteWriter events = Writer().U32(systems.size());
  for (const auto& [system, formats] : systems) events.Text(system).U32(formats.first).Raw(formats.second);
  return {
      Writer().Text("header_page").U64(page.size()).Raw(page).Text("header_event").U64(2).Raw("#\n").bytes,
      Writer().U32(ftrace.first).Raw(ftrace.second).bytes,
      events.bytes,
      Writer().U32(kernel_symbols.size()).Raw(kernel_symbols).bytes,
      Writer().U32(printk_formats.size()).Raw(printk_formats).bytes,
      Writer().U64(thread_names.size()).Raw(thread_names).bytes};
}

void TraceDatWriter::WriteVersion6(ByteWriter& file) {
  for (const std::string& part : Parts()) file.Raw(part);
  file.U32(options_.cpus).Text("options  ").U16(4).U32(0);
  for (const auto& [id, data] : extra_options) file.U16(id).U32(data.size()).Raw(data);
  std::map<std::string, size_t> offset_at;
  for (const auto& [name, streams] : instances_) {
    if (name.empty()) continue;
    offset_at[name] = file.U16(3).U32(name.size() + 9).size();
    file.U64(0).Text(name);
  }
  file.U16(0);
  const std::string clock = "[" + options_.clock + "]";
  for (auto& [name, streams] : instances_) {
    if (!name.empty()) file.Patch(offset_at[name], file.size(), 8);
    size_t table = file.Text("flyrecord").size();
    file.Zeros(16 * streams.size()).U64(clock.size()).Raw(clock).AlignTo(kPageSize);
    size_t size = file.size();
    for (const Stream& stream : streams) size += stream.pages.size();
    file.bytes.reserve(size);
    for (auto& stream : streams) {
      file.Patch(table, file.size(), 8);
      file.Patch(table + 8, stream.pages.size(), 8);
      file.Raw(std::exchange(stream.pages, {}));
      table += 16;
    }
  }
}

std::string TraceDatWriter::Compressed(std::string_view plain) const {
  std::string packed(ZSTD_compressBound(plain.size()) + 64, '\0');
  uLongf size = packed.size();
  if (options_.compression == "zstd") {
    size = ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1);
  } else {
    compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
             plain.size());
  }
  return Writer().U32(size).U32(plain.size()).Raw(packed.substr(0, size)).bytes;
}

// As trace-cmd does, it writes the options that locate the events last.
void TraceDatWriter::WriteVersion7(ByteWriter& file) {
  const bool compresses = options_.compression != "none";
  size_t link_at = file.Text(options_.compression).Text(compresses ? "1" : "").size();
  file.U64(0);
  ByteWriter options = Writer();
  const auto write_options = [&] {
    file.Patch(link_at, file.size(), 8);
    file.U16(0).U16(0).U32(0).U64(options.size() + 14).Raw(std::exchange(options.bytes, {}));
    link_at = file.U16(0).U32(8).size();
    file.U64(0);
  };
  uint16_t id = 16;
  for (const std::string& part : Parts()) {
    const std::string stored = compresses ? Compressed(part) : part;
    options.U16(id).U32(8).U64(file.size());
    file.U16(id++).U16(compresses ? 1 : 0).U32(0).U64(stored.size()).Raw(stored);
  }
  options.U16(8).U32(4).U32(options_.cpus);
  for (const auto& [option, data] : extra_options) options.U16(option).U32(data.size()).Raw(data);
  write_options();
  for (const auto& [name, streams] : instances_) {
    const size_t section = file.size();
    file.U16(3).U16(compresses ? 1 : 0).U32(0).U64(0);
    ByteWriter table = Writer();
    for (const Stream& stream : streams) {
      if (stream.pages.empty()) continue;
      constexpr size_t kChunk = 10 * kPageSize;
      const size_t start = file.AlignTo(kPageSize).size();
      compresses ? file.U32((stream.pages.size() + kChunk - 1) / kChunk) : file.Raw(stream.pages);
      for (size_t at = 0; compresses && at < stream.pages.size(); at += kChunk)
        file.Raw(Compressed(std::string_view(stream.pages).substr(at, kChunk)));
      table.U32(&stream - streams.data()).U64(start).U64(file.size() - start);
    }
    file.Patch(section + 8, file.size() - section - 16, 8);
    const ByteWriter buffer = Writer()
                                  .U64(section)
                                  .Text(name)
                                  .Text(options_.clock)
                                  .U32(kPageSize)
                                  .U32(table.size() / 20)
                                  .Raw(table);
    options.U16(3).U32(buffer.size()).Raw(buffer);
  }
  write_options();
}

std::string TraceDatWriter::Finish() {
  for (auto& [name, streams] : instances_) {
    for (Stream& stream : streams) ClosePage(stream);
  }
  ByteWriter file = Writer().Raw("\x17\x08\x44tracing").Text(std::to_string(options_.version));
  file.U8(options_.big_endian ? 1 : 0).U8(options_.long_size).U32(kPageSize);
  if (options_.version == 6) {
    WriteVersion6(file);
  } else {
    WriteVersion7(file);
  }
  return std::move(file.bytes);
}

}  // namespace stallscope::builders
