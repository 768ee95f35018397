// From a journal to a version 7 trace.dat (trace-cmd.dat.v7(5)). Pages are copied as they were compressed.
#include <fmt/core.h>
#include <zstd.h>

#include <map>

#include "base/text.h"
#include "formats/tracedat/journal.h"
#include "formats/tracedat/metadata.h"
#include "formats/tracedat/notes.h"

namespace stallscope::tracedat {
namespace {

constexpr size_t kChunkHeaderSize = 8;

std::string SectionHeader(uint16_t id, bool compressed, uint64_t size) {
  std::string bytes;
  Append(bytes, id);
  Append<uint16_t>(bytes, compressed ? 1 : 0);
  Append<uint32_t>(bytes, 0);  // All share the one description in the strings section.
  Append(bytes, size);
  return bytes;
}

std::string Chunk(const Stored& stored) {
  std::string bytes;
  Append(bytes, static_cast<uint32_t>(stored.bytes.size()));
  Append(bytes, stored.plain_size);
  return bytes.append(AsText(stored.bytes));
}

std::string Option(uint16_t id, std::string_view content) {
  std::string bytes;
  Append(bytes, id);
  return bytes + Sized<uint32_t>(content);
}

// For other readers, which do not know the notes.
std::string ThreadNames(std::string_view notes) {
  std::map<int32_t, std::string> names;
  for (const ThreadNote& thread : DecodeNotes<ThreadNote>({AsBytes(notes)})) {
    if (!Trim(thread.name).empty()) names[thread.tid] = Printable(Trim(thread.name));
  }
  std::string lines;
  for (const auto& [tid, name] : names) lines += fmt::format("{} {}\n", tid, name);
  return Sized<uint64_t>(lines);
}

class Writer {
 public:
  explicit Writer(const Journal& journal) : journal_(journal) {
    front_ = "\x17\x08\x44tracing";
    AppendText(front_, "7");
    Append<uint8_t>(front_, 0);
    Append<uint8_t>(front_, journal.long_size);
    Append(front_, journal.page_size);
    AppendText(front_, "zstd");
    AppendText(front_, ZSTD_versionString());
    const size_t options_pointer = front_.size();
    Append<uint64_t>(front_, 0);
    AddDescriptions();
    const uint64_t options_at = front_.size();
    std::memcpy(&front_[options_pointer], &options_at, sizeof options_at);
    // The options have the same size whatever offsets they hold.
    front_ += OptionsSection(options_at + OptionsSection(0).size());
  }

  Status Write(const std::function<Status(std::string_view)>& write) const {
    Status status = write(front_);
    uint64_t at = front_.size();
    const auto put = [&](std::string_view bytes) {
      if (status) status = write(bytes);
      at += bytes.size();
    };
    for (const auto& [buffer, cpus] : buffers_) {
      const uint64_t start = at + SectionHeader(0, true, 0).size();
      put(SectionHeader(kOptionBuffer, true, EndOf(cpus, start, nullptr) - start));
      for (const auto& [cpu, chunks] : cpus) {
        std::string count(Aligned(at) - at, '\0');
        Append(count, static_cast<uint32_t>(chunks.size()));
        put(count);
        for (const Stored& chunk : chunks) put(Chunk(chunk));
      }
    }
    return status;
  }

 private:
  using Cpus = std::map<uint32_t, std::vector<Stored>>;

  uint64_t Aligned(uint64_t offset) const {
    return (offset + journal_.page_size - 1) / journal_.page_size * journal_.page_size;
  }

  void AddSection(uint16_t id, const std::string& chunk) {
    std::string offset;
    Append<uint64_t>(offset, front_.size());
    if (id != kOptionStrings) options_ += Option(id, offset);
    front_ += SectionHeader(id, true, chunk.size()) + chunk;
  }

  void AddDescriptions() {
    std::string notes;
    std::string symbols;
    std::vector<uint8_t> scratch;
    for (const JournalEntry& entry : journal_.entries) {
      if (entry.id == kOptionBuffer) {
        buffers_[entry.buffer][entry.cpu].push_back(entry.content);
      } else if (entry.id == kOptionNotes) {
        notes += AsText(Expand(entry.content, scratch));
      } else if (entry.id == kOptionKernelSymbols) {
        symbols += AsText(Expand(entry.content, scratch));
      } else if (entry.id >= kOptionHeaders) {
        AddSection(entry.id, Chunk(entry.content));
      } else {
        options_ += Option(entry.id, AsText(Expand(entry.content, scratch)));
      }
    }
    AddSection(kOptionKernelSymbols, Compress(Sized<uint32_t>(symbols)));
    AddSection(kOptionThreadNames, Compress(ThreadNames(notes)));
    AddSection(kOptionStrings, Compress(std::string("Stallscope") + '\0'));
    options_ += Option(kOptionClock, std::string("[mono]") + '\0');
    std::string versioned;
    Append(versioned, kRecordingVersion);
    options_ += Option(kOptionNotes, versioned + Compress(notes));
  }

  // Lays a buffer's CPUs out from `at`, and lists them in `table` if it is given.
  uint64_t EndOf(const Cpus& cpus, uint64_t at, std::string* table) const {
    for (const auto& [cpu, chunks] : cpus) {
      uint64_t size = 0;
      for (const Stored& chunk : chunks) size += kChunkHeaderSize + chunk.bytes.size();
      if (table != nullptr) {
        Append(*table, cpu);
        Append(*table, Aligned(at));
        Append(*table, size);
      }
      at = Aligned(at) + sizeof(uint32_t) + size;
    }
    return at;
  }

  std::string OptionsSection(uint64_t data_at) const {
    std::string options = options_;
    for (const auto& [buffer, cpus] : buffers_) {
      std::string table;
      Append(table, data_at);
      AppendText(table, InstanceNameOf(buffer));
      AppendText(table, "mono");
      Append(table, journal_.page_size);
      Append(table, static_cast<uint32_t>(cpus.size()));
      data_at = EndOf(cpus, data_at + SectionHeader(0, true, 0).size(), &table);
      options += Option(kOptionBuffer, table);
    }
    options += Option(kOptionDone, std::string(8, '\0'));
    return SectionHeader(kOptionDone, false, options.size()) + options;
  }

  const Journal& journal_;
  std::string front_;  // All that comes before the pages.
  std::string options_;
  std::map<Buffer, Cpus> buffers_;
};

}  // namespace

Status WriteTraceDat(const Journal& journal, const std::function<Status(std::string_view)>& write) {
  return Writer(journal).Write(write);
}

}  // namespace stallscope::tracedat
