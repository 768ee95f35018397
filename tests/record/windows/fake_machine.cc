// The events of the fake ETW: the game's, each only if the session asked for it.
#include "formats/etl/file.h"
#include "formats/etl/record.h"
#include "record/windows/fake_etw.h"

namespace stallscope::testing {
namespace {

using builders::At;
using builders::ByteWriter;
using builders::EtlWriter;

// From the table of EnableFlags.
ULONG FlagOf(uint8_t group, uint16_t opcode) {
  if (group == 5 && opcode == 36) return 0x10;
  if (group == 5 && opcode == 50) return 0x800;
  if (group == 15) return opcode == 46 ? 0x100'0000 : 0x20;
  return std::map<uint8_t, ULONG>{{1, 0x100}, {3, 0x1}, {5, 0x2}, {20, 0x4}}.at(group);
}

// From the providers' manifests: its keywords and its level.
std::pair<uint64_t, UCHAR> ClassOf(const std::string& provider, uint16_t id) {
  if (provider == builders::kDxgKrnlGuid) return {id >= 27 && id <= 32 ? 0x840 : 0x1, 4};
  if (provider == builders::kWin32kGuid) return {0x1000, 4};
  if (provider == builders::kPixGuid) return {0x8, 4};
  return provider.starts_with("9e9bba3c") ? std::pair(0x1, 5)
                                          : std::pair(0x2, 0);  // The compositor, or DXGI.
}

class FakeFileWriter {
 public:
  FakeFileWriter(const FakeSession& session, const builders::EtlOptions& options, int64_t end)
      : session_(session),
        writer_(options),
        clock_(session.start, options.ticks_per_second),
        end_(clock_.ToTime(end)) {}

  std::string Write(const std::string& game) {
    const etl::File file = *etl::Open(AsBytes(game));
    std::vector<std::pair<uint16_t, etl::Record>> rundown;
    for (const etl::Buffer& buffer : std::span(file.buffers).subspan(1)) {
      etl::WalkRecords(buffer.stored, [&](const etl::Record& record) {
        const bool is_kernel = record.kind == etl::Record::Kind::kKernel;
        const bool is_rundown =
            is_kernel ? record.id == 3 : record.id == 29 || record.id == 32 || record.id == 250;
        if (is_rundown) rundown.emplace_back(buffer.cpu, record);
        // A ring has lost its start.
        if (is_rundown ? is_kernel && !is_ring() : (flags() & 0x10) != 0)
          Copy({clock_.ToTime(record.ticks), buffer.cpu, record.tid, record.pid}, record, record.id);
        return true;
      });
    }
    AddSample();
    for (const auto& [cpu, record] : rundown) {
      if (record.kind == etl::Record::Kind::kKernel && !is_ring()) Copy({end_, cpu}, record, 4);
      if (record.kind != etl::Record::Kind::kKernel && session_.state_captures.size() > (is_ring() ? 1U : 0U))
        Copy({end_, cpu}, record, record.id);
    }
    if (!is_ring() && (flags() & 0x4) != 0) AddOwnImage();
    std::ranges::reverse(is_ring() ? std::span(writer_.buffers) : std::span<std::string>());
    return writer_.Finish();
  }

 private:
  ULONG flags() const { return session_.properties.EnableFlags; }
  bool is_ring() const { return (session_.properties.LogFileMode & 0x400) != 0; }

  void Copy(At at, const etl::Record& record, uint16_t id) {
    const auto version = static_cast<uint8_t>(record.version);
    if (record.kind == etl::Record::Kind::kKernel) {
      const uint8_t group = record.bytes[7];
      if ((flags() & FlagOf(group, id)) == 0) return;
      return writer_.Kernel(at, record.tid < 0 ? EtlWriter::kPerfInfo : EtlWriter::kSystem, group, id,
                            version, AsText(record.payload));
    }
    const std::string provider = record.provider.Text();
    if (provider == builders::kPixGuid && !session_.has_pix_events) return;
    const auto enabled = session_.providers.find(provider);
    const auto [keywords, level] = ClassOf(provider, id);
    if (enabled != session_.providers.end() && (enabled->second.keywords & keywords) != 0 &&
        enabled->second.level >= level &&
        (enabled->second.only.empty() || enabled->second.only.contains(id))) {
      writer_.Event(at, {provider, id, version}, AsText(record.payload));
    }
  }

  static uint64_t OwnBase() { return reinterpret_cast<uintptr_t>(GetModuleHandleW(nullptr)); }

  void AddSample() {
    if ((flags() & FlagOf(15, 46)) == 0) return;
    const At at{end_, 0, kFakePid + 4, kFakePid};
    writer_.Kernel(at, EtlWriter::kPerfInfo, 15, 46, 2,
                   ByteWriter().U64(OwnBase() + 0x1000).U32(at.tid).U32(1));
    if (!session_.stacks.contains({"ce1dbfb4-137e-4da6-87b0-3f59aa102cbc", 46})) return;
    writer_.Kernel(at, EtlWriter::kPerfInfo, 24, 32, 2,
                   ByteWriter().U64(writer_.TicksOf(end_)).U32(at.pid).U32(at.tid).U64(OwnBase() + 0x1000));
  }

  // This program, so that there is a real file behind the path.
  void AddOwnImage() {
    const auto* headers = std::bit_cast<const IMAGE_NT_HEADERS*>(
        OwnBase() + std::bit_cast<const IMAGE_DOS_HEADER*>(OwnBase())->e_lfanew);
    wchar_t path[1024]{};
    GetModuleFileNameW(nullptr, path, ARRAYSIZE(path));
    ByteWriter payload;
    payload.U64(OwnBase())
        .U64(headers->OptionalHeader.SizeOfImage)
        .U32(kFakePid)
        .U32(headers->OptionalHeader.CheckSum);
    payload.Zeros(32).Wide(uR"(\??\)" + std::u16string(path, path + wcslen(path)));
    writer_.Kernel({end_}, EtlWriter::kSystem, 20, 4, 3, payload);
  }

  const FakeSession& session_;
  EtlWriter writer_;
  etl::Clock clock_;
  Time end_;
};

}  // namespace

builders::Game FakeGame() {
  return builders::SimulateGame(
      {.shape = builders::Shape::kCompositor, .frames = 30, .kinds = {builders::PlantKind::kIo}});
}

int64_t TicksIn(Duration duration) {
  LARGE_INTEGER rate;
  QueryPerformanceFrequency(&rate);
  return duration * rate.QuadPart / kSecond;
}

std::string FakeFile(const FakeSession& session, int64_t end) {
  const builders::Scenario scenario = FakeGame().scenario;
  const builders::EtlOptions options{.cpus = scenario.cpus,
                                     .ticks_per_second = TicksIn(kSecond),
                                     .first_tick = session.start,
                                     .buffer_size = session.properties.BufferSize * 1024,
                                     .log_mode = session.properties.LogFileMode};
  std::string file = FakeFileWriter(session, options, end).Write(scenario.ToEtl(options));
  // The header record ends with the session's name and the file's. As much of the first as fits goes there.
  const std::string names = ByteWriter().Wide("Builder").Wide("built.etl").bytes;
  const std::u16string name(session.name.begin(), session.name.end());
  return file.replace(file.find(names), names.size(),
                      ByteWriter().Wide(name.substr(0, names.size() / 2 - 2)).U16(0).bytes);
}

}  // namespace stallscope::testing
