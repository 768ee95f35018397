#include "formats/tracedat/metadata.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/tracedat/labelled_number.h"
#include "formats/tracedat/notes.h"

namespace stallscope::tracedat {
namespace {

void ReadHeaders(ByteReader& reader, File& file) {
  reader.Text();
  const EventFormat page = ParseEventFormat({}, AsText(reader.Take(reader.U64())));
  reader.Text();
  reader.Skip(reader.U64());
  // The size of a long at the start of the file is trace-cmd's own, which can be narrower than the kernel's.
  const uint32_t commit_size = page.Find("commit").size;
  if (commit_size == 4 || commit_size == 8) file.long_size = commit_size;
  file.page_data_offset = std::clamp(page.Find("data").offset, 8 + file.long_size, 64U);
}

void ReadFormats(std::string_view system, ByteReader& reader, File& file) {
  for (uint32_t left = reader.U32(); left > 0 && reader.ok(); --left) {
    EventFormat format = ParseEventFormat(system, AsText(reader.Take(reader.U64())));
    if (!format.name.empty()) file.formats.push_back(std::move(format));
  }
}

void AddOffset(std::string_view text, uint64_t unit, File& file) {
  const auto offset = static_cast<uint64_t>(ParseNumber<int64_t>(Trim(text)).value_or(0));
  file.time_offset = static_cast<int64_t>(static_cast<uint64_t>(file.time_offset) + offset * unit);
}

void ReadNotes(ByteReader& reader, File& file) {
  file.recording_version = reader.U32();
  if (file.recording_version != kRecordingVersion)
    return file.problems.Add("newer_recording", NewerRecordingMessage(file.recording_version));
  const Stored stored =
      TakeCompressed(reader, Compression::kZstd, kMaxSectionSize).value_or(Stored{.plain_size = 1});
  file.notes.push_back(ExpandInto(file, stored));
  if (file.notes.back().size() < stored.plain_size)
    file.problems.Add("damaged_header", "the recording's names and symbols cannot be read");
}

}  // namespace

void ReadPart(uint16_t part, ByteReader& reader, File& file) {
  switch (part) {
    case kOptionHeaders:
      return ReadHeaders(reader, file);
    case kOptionFtraceFormats:
      return ReadFormats("ftrace", reader, file);
    case kOptionEventFormats:
      for (uint32_t left = reader.U32(); left > 0 && reader.ok(); --left)
        ReadFormats(reader.Text(), reader, file);
      return;
    case kOptionKernelSymbols:
      file.kernel_symbols = {reader.Take(reader.U32())};
      return;
    case kOptionPrintkFormats:
      file.printk_formats = AsText(reader.Take(reader.U32()));
      return;
    default:
      file.thread_names = AsText(reader.Take(reader.U64()));
  }
}

const char* NameOfPart(uint16_t part) {
  constexpr const char* kNames[] = {"page description", "ftrace event formats", "event formats",
                                    "kernel symbols",   "printk formats",       "thread names"};
  return kNames[part - kOptionHeaders];
}

void ApplyOption(uint16_t id, Bytes data, File& file) {
  ByteReader reader(data, file.big_endian);
  const std::string_view text = TextUpToZero(data);
  switch (id) {
    case kOptionDate:
      return AddOffset(text, kMicrosecond, file);
    case kOptionOffset:
      return AddOffset(text, 1, file);
    case kOptionCpuStat:
      // Plain "overrun" is left out: it is a ring's old events making room, not a hole in what was kept.
      file.dropped_events += NumberAfter<uint64_t>(text, "dropped events:", '\n') +
                             NumberAfter<uint64_t>(text, "commit overrun:", '\n');
      return;
    case kOptionClock:
      file.clock = SelectedClock(text);
      return;
    case kOptionUname:
      file.uname = ValidUtf8(text);
      return;
    case kOptionCpuCount:
      if (data.size() != 4) {
        file.thread_processes = text;
      } else {
        file.cpu_count = reader.U32();
      }
      return;
    case kOptionNotes:
      return ReadNotes(reader, file);
    case kOptionTscToNanoseconds:
      file.tsc_multiplier = reader.U32();
      file.tsc_shift = std::min(reader.U32(), 32U);
      return;
    default:
      return;
  }
}

std::string SelectedClock(std::string_view list) {
  const bool has_choice = list.find('[') != std::string_view::npos;
  return ValidUtf8(Trim(has_choice ? SplitOnce(SplitOnce(list, '[').second, ']').first : list));
}

void AddPlainStream(Stream stream, uint64_t offset, uint64_t size, File& file) {
  if (size == 0) return;
  const Bytes pages = Slice(file.bytes, offset, size);
  stream.cut = stream.cut || pages.size() < size;
  const size_t block_size = std::max<size_t>(1, (256 << 10) / stream.page_size) * stream.page_size;
  for (size_t at = 0; at < pages.size(); at += block_size)
    stream.blocks.push_back({Slice(pages, at, block_size)});
  file.streams.push_back(std::move(stream));
}

Bytes ExpandInto(File& file, const Stored& stored) {
  if (stored.plain_size > file.expansion_left) return {};
  file.expansion_left -= stored.plain_size;
  return Expand(stored, file.expanded.emplace_back());
}

Status CheckPageSize(uint32_t size) {
  if (size >= 128 && size <= kMaxPageSize) return Done{};
  return Error{fmt::format("its header is damaged: it gives a page size of {} bytes", size)};
}

Error TooManyCpus() { return {fmt::format("it names more CPUs than the limit of {}", kMaxCpus)}; }

std::string NewerRecordingMessage(uint32_t version) {
  return fmt::format(
      "it is a recording of format version {}, and this release knows {}; a later one reads it whole",
      version, kRecordingVersion);
}

Error LatencyTextRefusal() {
  return {"it holds a latency tracer's text, not events; record with events (trace-cmd record -e ...)"};
}

}  // namespace stallscope::tracedat
