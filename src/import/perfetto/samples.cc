// Samples and their stacks. A frame is a place in a file, or only a name, and has no address. So each file
// gets a stretch of addresses that no processor uses, and in it a place for each function that lacks one.
#include <set>

#include "base/text.h"
#include "formats/perfetto/field_numbers.h"
#include "import/perfetto/families.h"

namespace stallscope::perfetto_import {
namespace {

using namespace perfetto;

constexpr uint64_t kFirstModule = uint64_t{1} << 62;
constexpr uint64_t kModuleSize = uint64_t{1} << 40;
constexpr uint64_t kFirstNamedPlace = kModuleSize / 2;
constexpr size_t kMostModules = size_t{1} << 21;
constexpr size_t kDeepestStack = 4096;
// Stacks are given once and shared by processes, but each process needs its own images.
constexpr size_t kMostImages = size_t{1} << 22;

// A PDB's id, and that of some writers, is hexadecimal already.
std::string BuildIdText(std::string_view id) {
  const bool is_text =
      id.size() >= 32 && id.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  return is_text ? std::string(id) : Hex(AsBytes(id));
}

class Samples {
 public:
  explicit Samples(Importer& importer)
      : importer_(importer),
        capture_(importer.capture),
        trace_(importer.trace),
        first_module_(kFirstModule + trace_.symbol_tables.size() % kMostModules * kModuleSize) {}

  void Import() {
    for (const Record& note : capture_.notes) {
      if (note.field == packet::kModuleSymbols) ReadSymbols(note);
      if (note.field == packet::kPerfSample) CountLoss(note);
    }
    for (const Record& record : capture_.events) {
      if (record.field == packet::kPerfSample) Add(record);
    }
    for (Module& module : modules_) {
      std::vector<Symbol> symbols;
      symbols.reserve(module.names.size());
      for (const auto& [offset, name] : module.names) symbols.push_back({offset, 1, name});
      module.image.symbols = trace_.symbol_tables.Add(std::move(symbols));
    }
    for (const auto& [process, number] : loaded_) {
      trace_.images.push_back(modules_[number].image);
      trace_.images.back().process = process;
    }
  }

 private:
  using ModuleKey = std::pair<std::string, std::string>;  // Its path and its build id.
  struct Module {
    Image image;
    bool in_kernel = false;
    const std::map<uint64_t, std::string_view>* later_names = nullptr;
    std::map<uint64_t, StringId> names;  // By offset.
    std::map<StringId, uint64_t> named_places;
  };
  struct Mapped {
    size_t module;
    uint64_t bias;
  };
  struct Place {
    uint64_t address = 0;
    std::optional<size_t> module;
  };
  struct Stack {
    StackId id = kNone<StackId>;
    std::vector<size_t> modules;
    std::set<ProcessId> processes;
  };
  using Key = std::pair<const void*, uint64_t>;  // A sequence's interned data, and an id in that.

  // What `traceconv symbolize` adds. Of inlined calls, the outermost comes last.
  void ReadSymbols(const Record& note) {
    auto& names = later_names_[{std::string(note[module_symbols::kPath].Text()),
                                BuildIdText(note[module_symbols::kBuildId].Text())}];
    ForEachField(note.bytes(), module_symbols::kAddress, [&](const WireField& entry) {
      names[entry[address_symbols::kAddress].value] =
          entry[address_symbols::kLine][symbol_line::kFunction].Text();
    });
  }

  void CountLoss(const Record& record) {
    const uint64_t lost = std::min<uint64_t>(record[sample::kRecordsLost].value, UINT32_MAX) +
                          (record[sample::kSkipped] ? 1 : 0);
    trace_.problems.Add("lost_samples", "the profiler lost samples, or could not unwind them", lost);
  }

  Mapped MappingOf(const SequenceState& state, uint64_t iid) {
    const auto [entry, is_new] = mappings_.try_emplace({state.interned, iid});
    if (!is_new) return entry->second;
    const WireField message{.bytes = state.Find(interned::kMappings, iid).message};
    std::vector<uint64_t> parts;
    ForEachField(message.bytes, mapping::kPath, [&](const WireField& field) { AppendVarints(field, parts); });
    constexpr size_t kLongestText = 4096;
    std::string path;
    for (const uint64_t part : parts) {
      if (path.size() < kLongestText)
        path.append(parts.size() > 1 ? "/" : "")
            .append(state.Find(interned::kMappingPaths, part).text.substr(0, kLongestText));
    }
    const std::string_view id = state.Find(interned::kBuildIds, message[mapping::kBuildId].value).text;
    const ModuleKey key{path, BuildIdText(id.substr(0, kLongestText))};
    const size_t number =
        numbers_.try_emplace(key, std::min(modules_.size(), kMostModules - 1)).first->second;
    if (number == modules_.size()) {
      const auto later = later_names_.find(key);
      modules_.push_back(
          {{.base = first_module_ + number * kModuleSize,
            .size = kModuleSize,
            .path = trace_.strings.Intern(path),
            .debug_id = trace_.strings.Intern(key.second)},
           BaseName(path) == "kernel" || path.starts_with("[kernel") || message[mapping::kStart].Signed() < 0,
           later == later_names_.end() ? nullptr : &later->second});
    }
    return entry->second = {number, message[mapping::kLoadBias].value};
  }

  Place PlaceOf(const SequenceState& state, uint64_t iid) {
    const auto [entry, is_new] = frames_.try_emplace({state.interned, iid});
    if (!is_new) return entry->second;
    const WireField message{.bytes = state.Find(interned::kFrames, iid).message};
    const auto [number, bias] = MappingOf(state, message[frame::kMapping].value);
    Module& module = modules_[number];
    const uint64_t pc = message[frame::kRelativePc].value;
    std::string_view text = state.Find(interned::kFunctionNames, message[frame::kFunction].value).text;
    if (text.empty() && module.later_names != nullptr && module.later_names->contains(pc))
      text = module.later_names->at(pc);
    uint64_t offset = pc - bias;
    if (text.empty()) {
      const bool is_in_file = offset < kFirstNamedPlace && module.image.path != StringId::kEmpty;
      return entry->second = is_in_file ? Place{module.image.base + offset, number} : Place{pc};
    }
    const StringId name = trace_.strings.Intern(text);
    if (pc == 0 || offset >= kFirstNamedPlace ||
        module.names.try_emplace(offset, name).first->second != name) {
      offset =
          module.named_places.try_emplace(name, kFirstNamedPlace + module.named_places.size()).first->second;
      module.names[offset] = name;
    }
    return entry->second = {module.image.base + offset, number};
  }

  Stack& StackOf(const SequenceState& state, uint64_t iid) {
    const auto [entry, is_new] = stacks_.try_emplace({state.interned, iid});
    Stack& stack = entry->second;
    if (!is_new) return stack;
    const Bytes message = state.Find(interned::kCallstacks, iid).message;
    if (message.empty()) trace_.problems.Add("undefined_stacks", "a sample's stack is not in the file");
    std::vector<uint64_t> frames;
    ForEachField(message, callstack::kFrame, [&](const WireField& field) { AppendVarints(field, frames); });
    std::vector<uint64_t> addresses;
    for (; !frames.empty() && addresses.size() < kDeepestStack; frames.pop_back()) {
      const Place place = PlaceOf(state, frames.back());
      addresses.push_back(place.address);
      if (place.module && (stack.modules.empty() || stack.modules.back() != place.module))
        stack.modules.push_back(*place.module);
    }
    stack.id = trace_.stacks.Intern(addresses);
    return stack;
  }

  void Add(const Record& record) {
    CountLoss(record);
    const WireField callstack = record[sample::kCallstack];
    if (!callstack) return;
    const Time ts = importer_.TimeOf(record);
    const ThreadId thread = importer_.ThreadOf(record[sample::kPid].Id(), record[sample::kTid].Id(), ts);
    const auto cpu = static_cast<CpuIndex>(std::min<uint64_t>(record[sample::kCpu].value, kMaxCpus));
    Stack& stack = StackOf(capture_.StateOf(record), callstack.value);
    const bool has_frames = stack.id != kNone<StackId>;
    trace_.samples.push_back(
        {ts, has_frames ? trace_.stacks.frames()[stack.id].address : 0, thread, stack.id, cpu});
    const ProcessId process = trace_.ProcessOf(thread, ts);
    if (!stack.processes.insert(process).second || loaded_.size() > kMostImages) return;
    for (const size_t module : stack.modules)
      loaded_.emplace(modules_[module].in_kernel || process == kNone<ProcessId> ? ProcessId::kIdle : process,
                      module);
  }

  Importer& importer_;
  const Capture& capture_;
  Trace& trace_;
  uint64_t first_module_;  // Past those of any other file.
  std::vector<Module> modules_;
  std::map<ModuleKey, size_t> numbers_;
  std::map<ModuleKey, std::map<uint64_t, std::string_view>> later_names_;
  std::map<Key, Mapped> mappings_;
  std::map<Key, Place> frames_;
  std::map<Key, Stack> stacks_;
  std::set<std::pair<ProcessId, size_t>> loaded_;
};

}  // namespace

// The family of Stallscope's own samples sorts the tables afterwards.
void ImportSamples(Importer& importer) { Samples(importer).Import(); }

}  // namespace stallscope::perfetto_import
