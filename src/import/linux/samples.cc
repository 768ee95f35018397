// The stacks in Stallscope's recordings, with the mappings and symbols that name their addresses.
#include <set>

#include "import/linux/families.h"
#include "import/linux/mappings.h"

namespace stallscope::linux_import {
namespace {

using namespace tracedat;

class Samples : public Family {
 public:
  explicit Samples(Importer& importer) : importer_(importer), trace_(importer.builder.trace) {
    importer.OnBrief(OwnEvent::kSample, ReaderOf(std::nullopt));
    importer.OnBrief(OwnEvent::kSwitchStack, ReaderOf(StackWalk::Taken::kAtSwitchOut));
    importer.OnBrief(OwnEvent::kWakeStack, ReaderOf(StackWalk::Taken::kAtWaking));
  }

  void Start() override {
    importer_.builder.ReserveForReplay(trace_.samples, importer_.CountOf(OwnEvent::kSample));
    importer_.builder.ReserveForReplay(trace_.stack_walks, importer_.CountOf(OwnEvent::kSwitchStack) +
                                                               importer_.CountOf(OwnEvent::kWakeStack));
  }

  void Finish() override {
    // Not in the replay, since here the cache misses overlap.
    for (Sample& sample : trace_.samples) {
      if (sample.address == 0 && sample.stack != kNone<StackId>)
        sample.address = trace_.stacks.frames()[sample.stack].address;
    }
    SortRuns(trace_.samples, &Sample::ts);
    SortRuns(trace_.stack_walks, &StackWalk::ts);
    AddKernel();
    for (const Source* source : importer_.sources) AddMappings(*source);
    std::ranges::stable_sort(trace_.images, {},
                             [](const Image& image) { return std::pair(image.process, image.base); });
  }

 private:
  // Without `taken`, of samples.
  BriefReader ReaderOf(std::optional<StackWalk::Taken> taken) {
    const auto prepare = [](const EventFormat& format) {
      return [ip = format.Find("ip"), callers = format.Find("callers")](const Payload& payload, CpuScan& scan,
                                                                        Brief& brief) {
        const auto innermost = std::bit_cast<std::array<uint8_t, 8>>(payload.Int(ip));
        brief.blob = scan.stacks.Add(innermost, payload.Content(callers));
        return true;
      };
    };
    return {prepare, [this, &builder = importer_.builder, taken](Time ts, CpuIndex cpu, const Brief& brief) {
              const ThreadId thread = builder.tasks.ThreadAt(brief.tid, brief.pid, ts);
              const StackId stack = builder.StackOf(cpu, brief.blob);
              if (taken) return trace_.stack_walks.push_back({ts, thread, stack, cpu, *taken});
              trace_.samples.push_back({.ts = ts, .thread = thread, .stack = stack, .cpu = cpu});
            }};
  }

  // The file gives where the kernel's functions start but not where they end, so each address is its own
  // symbol.
  void AddKernel() {
    constexpr uint64_t kUpperHalf = uint64_t{1} << 63;
    std::set<uint64_t> addresses;
    for (const StackFrame& frame : trace_.stacks.frames()) {
      if (frame.address >= kUpperHalf) addresses.insert(frame.address);
    }
    const auto recording = std::ranges::find_if(
        importer_.sources, [](const Source* source) { return source->file.recording_version != 0; });
    if (addresses.empty() || recording == importer_.sources.end()) return;
    std::vector<Symbol> symbols;
    for (const uint64_t address : addresses) {
      const std::string_view name = (*recording)->decoder.SymbolAt(address);
      if (!name.empty()) symbols.push_back({address, 1, trace_.strings.Intern(name)});
    }
    trace_.images.push_back({.base = kUpperHalf,
                             .size = kUpperHalf,
                             .path = trace_.strings.Intern("kernel"),
                             .file_offset = kUpperHalf,
                             .symbols = trace_.symbol_tables.Add(std::move(symbols))});
  }

  void AddMappings(const Source& source) {
    const std::vector<Bytes>& notes = source.file.notes;
    const auto on_clock = [&](Time ts) { return source.OnTraceClock(std::clamp(ts, -kMaxTime, kMaxTime)); };
    std::map<uint32_t, std::pair<StringId, SymbolTableId>> modules;
    for (const ModuleNote& note : DecodeNotes<ModuleNote>(notes))
      modules[note.module] = {trace_.strings.Intern(note.build_id), trace_.symbol_tables.Add({})};
    for (const SymbolNote& note : DecodeNotes<SymbolNote>(notes)) {
      if (const auto module = modules.find(note.module); module != modules.end())
        trace_.symbol_tables[module->second.second].push_back(
            {note.file_offset, note.size, trace_.strings.Intern(note.name)});
    }
    for (const auto& [number, module] : modules)
      std::ranges::sort(trace_.symbol_tables[module.second], {}, &Symbol::file_offset);
    Mappings mappings(trace_.images);
    for (const MappingNote& note : DecodeNotes<MappingNote>(notes)) {
      if (note.pid <= 0) continue;
      // The kernel maps a new program before it logs the exec, so the process is the one that ran the code.
      Image image{.process = importer_.builder.tasks.ProcessAt(note.pid, on_clock(note.seen)),
                  .base = note.start,
                  .size = note.size,
                  .path = trace_.strings.Intern(note.path),
                  .loaded = note.since <= 0 ? kNoTime : on_clock(note.since),
                  .file_offset = note.file_offset};
      if (const auto module = modules.find(note.module); module != modules.end())
        std::tie(image.debug_id, image.symbols) = module->second;
      mappings.Add(image);
    }
  }

  Importer& importer_;
  Trace& trace_;
};

}  // namespace

std::unique_ptr<Family> MakeSamples(Importer& importer) { return std::make_unique<Samples>(importer); }

}  // namespace stallscope::linux_import
