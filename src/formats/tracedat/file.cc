#include "formats/tracedat/file.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/tracedat/journal.h"
#include "formats/tracedat/metadata.h"

namespace stallscope::tracedat {
namespace {

constexpr std::string_view kMagic = "\x17\x08\x44tracing";

void ReportCutStreams(File& file) {
  const auto cut = std::ranges::count(file.streams, true, &Stream::cut);
  if (cut == 0 || file.problems.Count("truncated") > 0) return;
  const Stream& first = *std::ranges::find(file.streams, true, &Stream::cut);
  file.problems.Add("truncated",
                    fmt::format("the file ends at byte {}; the data of {} CPU buffer{} is cut or "
                                "missing, from CPU {} on",
                                file.bytes.size(), cut, cut == 1 ? "" : "s", first.cpu));
}

}  // namespace

bool IsTraceDat(Bytes bytes) { return AsText(bytes).starts_with(kMagic) || IsJournal(bytes); }

Result<File> Open(Bytes bytes) {
  if (IsJournal(bytes)) return OpenJournal(bytes);
  ByteReader start(bytes);
  start.Skip(kMagic.size());
  const std::string_view version = start.Text();
  File file;
  file.bytes = bytes;
  file.big_endian = start.U8() != 0;
  file.long_size = start.U8() == 4 ? 4 : 8;
  ByteReader reader(bytes, file.big_endian);
  reader.Skip(start.position());
  file.page_size = reader.U32();
  if (!reader.ok()) return Error{fmt::format("the file ends at byte {}, inside its header", bytes.size())};
  if (version != "6" && version != "7") {
    return Error{
        fmt::format("it is trace.dat version \"{}\"; versions 6 and 7 can be read", version.substr(0, 8))};
  }
  if (Status checked = CheckPageSize(file.page_size); !checked) return checked.error();
  file.version = version == "6" ? 6 : 7;
  const Status read = file.version == 6 ? ReadVersion6(reader, file) : ReadVersion7(reader, file);
  if (!read) return read.error();
  for (Stream& stream : file.streams) {
    if (stream.clock.empty()) stream.clock = file.clock;
    file.cpu_count = std::max(file.cpu_count, std::min(stream.cpu, kMaxCpus) + 1);
  }
  if (file.cpu_count > kMaxCpus) return TooManyCpus();
  ReportCutStreams(file);
  return file;
}

}  // namespace stallscope::tracedat
