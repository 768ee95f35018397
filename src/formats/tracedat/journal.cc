#include "formats/tracedat/journal.h"

#include <fmt/core.h>

#include <map>

#include "formats/tracedat/metadata.h"
#include "formats/tracedat/notes.h"
#include "formats/tracedat/own_events.h"

namespace stallscope::tracedat {
namespace {

constexpr std::string_view kJournalMagic = "Stallscope journal\n";

std::string Entry(uint16_t id, std::string_view plain, Buffer buffer = Buffer::kKernel, uint32_t cpu = 0) {
  std::string bytes;
  Append(bytes, id);
  Append(bytes, static_cast<uint16_t>(buffer));
  Append(bytes, cpu);
  return bytes + Compress(plain);
}

std::string FormatList(const std::vector<std::string>& formats) {
  std::string bytes;
  Append(bytes, static_cast<uint32_t>(formats.size()));
  for (const std::string& format : formats) bytes += Sized<uint64_t>(format);
  return bytes;
}

std::string FormatEntries(const KernelDescription& kernel) {
  std::map<std::string, std::vector<std::string>> systems{{std::string(kOwnSystem), OwnEventFormats()}};
  for (const auto& [system, format] : kernel.formats) systems[system].push_back(format);
  const std::string ftrace = FormatList(systems["ftrace"]);
  systems.erase("ftrace");
  std::string others;
  Append(others, static_cast<uint32_t>(systems.size()));
  for (const auto& [system, formats] : systems) {
    AppendText(others, system);
    others += FormatList(formats);
  }
  return Entry(kOptionFtraceFormats, ftrace) + Entry(kOptionEventFormats, others);
}

// A piece at a time, since readers hold a whole one in memory.
std::string Entries(uint16_t id, std::string_view plain, Buffer buffer, uint32_t cpu) {
  constexpr size_t kPiece = 1 << 20;
  std::string bytes;
  for (size_t at = 0; at < plain.size(); at += kPiece)
    bytes += Entry(id, plain.substr(at, kPiece), buffer, cpu);
  return bytes;
}

}  // namespace

const char* InstanceNameOf(Buffer buffer) {
  constexpr const char* kNames[] = {"", "stallscope", "markers"};
  return kNames[static_cast<size_t>(buffer)];
}

std::string StartJournal(const KernelDescription& kernel) {
  std::string bytes(kJournalMagic);
  Append(bytes, kRecordingVersion);
  Append(bytes, kernel.page_size);
  Append<uint32_t>(bytes, sizeof(intptr_t));
  std::string cpus;
  Append(cpus, kernel.cpus);
  std::string headers;
  AppendText(headers, "header_page");
  headers += Sized<uint64_t>(kernel.header_page);
  AppendText(headers, "header_event");
  headers += Sized<uint64_t>(kernel.header_event);
  return bytes + Entry(kOptionCpuCount, cpus) + Entry(kOptionUname, kernel.uname + '\0') +
         Entry(kOptionHeaders, headers) + FormatEntries(kernel) +

         Entry(kOptionPrintkFormats, Sized<uint32_t>(kernel.printk_formats));
}

std::string PagesEntry(Buffer buffer, uint32_t cpu, std::string_view pages) {
  return Entries(kOptionBuffer, pages, buffer, cpu);
}

std::string NotesEntry(std::string_view notes) { return notes.empty() ? "" : Entry(kOptionNotes, notes); }

std::string KernelSymbolsEntry(std::string_view kallsyms_lines) {
  return kallsyms_lines.empty() ? "" : Entry(kOptionKernelSymbols, kallsyms_lines);
}

bool IsJournal(Bytes bytes) { return AsText(bytes).starts_with(kJournalMagic); }

Result<Journal> SplitJournal(const std::vector<Bytes>& pieces) {
  ByteReader header(pieces.front());
  header.Skip(kJournalMagic.size());
  const uint32_t version = header.U32();
  Journal journal{.page_size = header.U32(), .long_size = header.U32()};
  if (!header.ok())
    return Error{fmt::format("the file ends at byte {}, inside its header", pieces.front().size())};
  if (version != kRecordingVersion) return Error{NewerRecordingMessage(version)};
  if (Status checked = CheckPageSize(journal.page_size); !checked) return checked.error();
  for (const Bytes& piece : pieces) {
    for (ByteReader reader(&piece == &pieces.front() ? header.rest() : piece); reader.remaining() > 0;) {
      const uint16_t id = reader.U16();
      const uint16_t buffer = reader.U16();
      const uint32_t cpu = reader.U32();
      const std::optional<Stored> content =
          TakeCompressed(reader, Compression::kZstd, id == kOptionBuffer ? kMaxChunkSize : kMaxSectionSize);
      if (!content || cpu >= kMaxCpus || buffer > static_cast<uint16_t>(Buffer::kTopLevelMarkers)) break;
      journal.entries.push_back({id, static_cast<Buffer>(buffer), cpu, *content});
    }
  }
  return journal;
}

Result<File> OpenJournal(Bytes bytes) {
  const Result<Journal> journal = SplitJournal({bytes});
  if (!journal) return journal.error();
  File file;
  file.bytes = bytes;
  file.page_size = journal->page_size;
  file.clock = "mono";
  file.recording_version = kRecordingVersion;
  std::vector<uint8_t>& symbols = file.expanded.emplace_back();
  std::map<std::pair<Buffer, uint32_t>, std::vector<Stored>> blocks;
  for (const JournalEntry& entry : journal->entries) {
    if (entry.id == kOptionBuffer) {
      blocks[{entry.buffer, entry.cpu}].push_back(entry.content);
    } else if (entry.id == kOptionKernelSymbols) {
      const Bytes lines = ExpandInto(file, entry.content);
      symbols.insert(symbols.end(), lines.begin(), lines.end());
      file.kernel_symbols = {symbols};
    } else if (entry.id == kOptionNotes) {
      file.notes.push_back(ExpandInto(file, entry.content));
    } else if (entry.id >= kOptionHeaders && entry.id <= kOptionThreadNames) {
      ByteReader reader(ExpandInto(file, entry.content));
      ReadPart(entry.id, reader, file);
      if (!reader.ok())
        file.problems.Add("damaged_header", fmt::format("the {} cannot be read", NameOfPart(entry.id)));
    } else {
      ApplyOption(entry.id, ExpandInto(file, entry.content), file);
    }
  }
  for (auto& [place, pages] : blocks) {
    const auto [buffer, cpu] = place;
    file.streams.push_back({InstanceNameOf(buffer), file.clock, cpu, file.page_size, std::move(pages),
                            buffer == Buffer::kKernel});
    file.cpu_count = std::max(file.cpu_count, cpu + 1);
  }
  if (file.cpu_count > kMaxCpus) return TooManyCpus();
  file.problems.Add("truncated", fmt::format("the file ends at byte {}: the recording is still running, or "
                                             "was killed or ran out of room; its last second may be missing",
                                             bytes.size()));
  return file;
}

}  // namespace stallscope::tracedat
