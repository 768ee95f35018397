// Writes trace.dat files event by event. trace-cmd reads what it writes.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "builders/byte_writer.h"

namespace stallscope::builders {

struct Context;
using EventValue = std::variant<int64_t, std::string_view>;

struct TraceDatOptions {
  uint32_t cpus = 4;
  int version = 6;
  std::string compression = "none";  // For version 7 also "zstd" or "zlib".
  bool big_endian = false;
  uint32_t long_size = 8;
  std::string clock = "mono";
  // Sees each event, to write it in another container too. A loss is the event "lost", with its count.
  std::function<void(const Context&, std::string_view event, const std::vector<EventValue>&,
                     std::string_view payload)>
      observer;
};

// Where and when an event is logged, and in what context.
struct Context {
  static constexpr uint8_t kHardIrq = 0x08;

  Time ts = 0;
  uint32_t cpu = 0;
  int32_t tid = 0;
  uint8_t flags = 0;
  std::string_view instance;
};

class TraceDatWriter {
 public:
  using Value = EventValue;

  // Defines the usual scheduler, interrupt, block, marker, fence and DRM events, as Linux 6.1 has them.
  explicit TraceDatWriter(TraceDatOptions options = {});

  // `fields` is "name:type ...". A type is s32, u32, u16, u64, long, ptr, comm (16 characters), str
  // (__data_loc), words (the same, of bytes), rel (__rel_loc) or tail (text to the end). A second definition
  // replaces the first.
  void Define(const std::string& system, const std::string& name, std::string_view fields,
              const std::string& print_format = "\"\"");

  // In time order for each CPU and instance; an earlier time starts a new page.
  void Add(Context context, std::string_view event, const std::vector<Value>& values);
  // The CPU's next page says that events were lost; 0 leaves the count out.
  void Lose(uint32_t cpu, uint64_t count);
  // As the kernel leaves an event that a filter discarded.
  void AddPadding(uint32_t cpu);

  // Only once.
  std::string Finish();

  std::string kernel_symbols;
  std::string printk_formats;
  std::string thread_names;
  std::vector<std::pair<uint16_t, std::string>> extra_options;
  bool absolute_times = false;  // Bridge long pauses with time stamps, not time extends.

 private:
  struct FieldSpec {
    std::string type;
    size_t size;
    size_t offset;
  };
  struct Format {
    std::string system;
    uint16_t id;
    std::vector<FieldSpec> fields;
    std::string text;
  };
  struct Stream {
    std::string pages;
    std::string records;
    Time page_start = 0;
    Time last = 0;
    std::optional<uint64_t> lost;
  };

  ByteWriter Writer() const { return ByteWriter(options_.big_endian); }
  Stream& StreamOf(std::string_view instance, uint32_t cpu);
  ByteWriter Head(uint32_t type, uint64_t delta) const;
  void ClosePage(Stream& stream) const;
  std::vector<std::string> Parts() const;
  std::string Compressed(std::string_view plain) const;
  void WriteVersion6(ByteWriter& file);
  void WriteVersion7(ByteWriter& file);

  TraceDatOptions options_;
  std::map<std::string, Format, std::less<>> formats_;
  std::map<std::string, std::vector<Stream>, std::less<>> instances_;
  uint16_t next_id_ = 5;
};

}  // namespace stallscope::builders
