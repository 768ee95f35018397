// Samples and their stacks.
#include "base/text.h"
#include "formats/perfetto/field_numbers.h"
#include "import/common/named_frames.h"
#include "import/perfetto/families.h"

namespace stallscope::perfetto_import {
namespace {

using namespace perfetto;

constexpr size_t kDeepestStack = 4096;

// A PDB's id, and that of some writers, is hexadecimal already.
std::string BuildIdText(std::string_view id) {
  const bool is_text =
      id.size() >= 32 && id.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  return is_text ? std::string(id) : Hex(AsBytes(id));
}

class Samples {
 public:
  explicit Samples(Importer& importer)
      : importer_(importer), capture_(importer.capture), trace_(importer.trace), named_(importer.trace) {}

  void Import() {
    for (const Record& note : capture_.notes) {
      if (note.field == packet::kModuleSymbols) ReadSymbols(note);
      if (note.field == packet::kPerfSample) CountLoss(note);
    }
    for (const Record& record : capture_.events) {
      if (record.field == packet::kPerfSample) Add(record);
    }
    named_.Finish();
  }

 private:
  using ModuleKey = std::pair<std::string, std::string>;  // Its path and its build id.
  using Place = NamedFrames::Place;
  using Stack = NamedFrames::Stack;
  struct Mapped {
    size_t module;
    uint64_t bias;
    const std::map<uint64_t, std::string_view>* later_names;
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
    const auto later = later_names_.find(key);
    const bool in_kernel =
        BaseName(path) == "kernel" || path.starts_with("[kernel") || message[mapping::kStart].Signed() < 0;
    return entry->second = {named_.ModuleOf(key.first, key.second, in_kernel),
                            message[mapping::kLoadBias].value,
                            later == later_names_.end() ? nullptr : &later->second};
  }

  Place PlaceOf(const SequenceState& state, uint64_t iid) {
    const auto [entry, is_new] = frames_.try_emplace({state.interned, iid});
    if (!is_new) return entry->second;
    const WireField message{.bytes = state.Find(interned::kFrames, iid).message};
    const auto [module, bias, later_names] = MappingOf(state, message[frame::kMapping].value);
    const uint64_t pc = message[frame::kRelativePc].value;
    std::string_view text = state.Find(interned::kFunctionNames, message[frame::kFunction].value).text;
    if (text.empty() && later_names != nullptr && later_names->contains(pc)) text = later_names->at(pc);
    if (text.empty())
      return entry->second = pc < bias ? Place{pc} : named_.Unnamed(module, pc - bias).value_or(Place{pc});
    return entry->second = named_.Named(module, pc == 0 ? std::nullopt : std::optional(pc - bias), text);
  }

  Stack& StackOf(const SequenceState& state, uint64_t iid) {
    const auto [entry, is_new] = stacks_.try_emplace({state.interned, iid});
    Stack& stack = entry->second;
    if (!is_new) return stack;
    const Bytes message = state.Find(interned::kCallstacks, iid).message;
    if (message.empty()) trace_.problems.Add("undefined_stacks", "a sample's stack is not in the file");
    std::vector<uint64_t> frames;
    ForEachField(message, callstack::kFrame, [&](const WireField& field) { AppendVarints(field, frames); });
    std::vector<Place> places;
    for (; !frames.empty() && places.size() < kDeepestStack; frames.pop_back())
      places.push_back(PlaceOf(state, frames.back()));
    return stack = named_.StackOf(places);
  }

  void Add(const Record& record) {
    CountLoss(record);
    const WireField callstack = record[sample::kCallstack];
    if (!callstack) return;
    const Time ts = importer_.TimeOf(record);
    const ThreadId thread = importer_.ThreadOf(record[sample::kPid].Id(), record[sample::kTid].Id(), ts);
    const WireField cpu = record[sample::kCpu];
    named_.AddSample(ts, thread, cpu && cpu.value < kMaxCpus ? static_cast<CpuIndex>(cpu.value) : kNoCpu,
                     StackOf(capture_.StateOf(record), callstack.value));
  }

  Importer& importer_;
  const Capture& capture_;
  Trace& trace_;
  NamedFrames named_;
  std::map<ModuleKey, std::map<uint64_t, std::string_view>> later_names_;
  std::map<Key, Mapped> mappings_;
  std::map<Key, Place> frames_;
  std::map<Key, Stack> stacks_;
};

}  // namespace

// The family of Stallscope's own samples sorts the tables afterwards.
void ImportSamples(Importer& importer) { Samples(importer).Import(); }

}  // namespace stallscope::perfetto_import
