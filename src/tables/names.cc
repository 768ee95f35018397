// Columns of modules, functions and stacks. Rows whose addresses have the same name get the same code.
#include "base/key_map.h"
#include "base/text.h"
#include "tables/columns.h"

namespace stallscope::tables {
namespace {

constexpr uint32_t kUnnamed = UINT32_MAX;
constexpr size_t kRowsInAStep = 8192;

class Namer {
 public:
  Namer(const Trace& trace, Naming naming) : trace_(trace), naming_(naming) {}

  void FindImageChanges() {
    for (const Image& image : trace_.images) {
      if (image.loaded != kNoTime) changes_.emplace_back(image.process, image.loaded);
      if (image.unloaded != kNoTime) changes_.emplace_back(image.process, image.unloaded + 1);
    }
    std::sort(changes_.begin(), changes_.end());
  }

  uint32_t CodeOf(const CodePlace& place) {
    const ProcessId process = trace_.ProcessOf(place.thread, place.ts);
    if (naming_ == Naming::kStack)
      return place.stack == kNone<StackId> ? kUnnamed : NameStack(process, place);
    return place.address == 0 ? kUnnamed : NameAddress(process, place.address, place.ts);
  }

  std::string LabelOf(Code code) const {
    return names_[naming_ == Naming::kStack ? frames_.keys()[code].code : code];
  }
  Code CallerOf(Code frame) const {
    const uint32_t caller = frames_.keys()[frame].parent;
    return caller == kUnnamed ? kNull : caller;
  }

  std::vector<std::vector<uint32_t>> codes;  // By part and row.

 private:
  uint32_t NameAddress(ProcessId process, uint64_t address, Time ts) {
    const Image* image = trace_.FindImage(process, address, ts);
    const bool by_module = naming_ == Naming::kModule;
    if (image == nullptr && by_module) return kUnnamed;
    const uint32_t seen =
        addresses_.Intern(image == nullptr ? kUnnamed : static_cast<uint32_t>(image - trace_.images.data()),
                          by_module ? 0 : static_cast<Code>(address));
    if (seen == name_of_address_.size()) {
      name_of_address_.push_back(names_.Intern(by_module ? std::string(BaseName(trace_.strings[image->path]))
                                                         : trace_.DescribeAddress(process, address, ts)));
    }
    return name_of_address_[seen];
  }

  // A stack keeps its names until the process or the kernel loads or unloads an image.
  uint32_t EpochOf(ProcessId process, Time ts) {
    const auto changes_until = [&](ProcessId owner) {
      return std::upper_bound(changes_.begin(), changes_.end(), std::pair(owner, ts)) - changes_.begin();
    };
    return epochs_.Intern(Index(process), changes_until(process) << 32 | changes_until(ProcessId::kIdle));
  }

  uint32_t NameStack(ProcessId process, const CodePlace& place) {
    const uint32_t epoch = EpochOf(process, place.ts);
    uint32_t frame = kUnnamed;
    unnamed_.clear();
    for (StackId stack = place.stack; stack != kNone<StackId>; stack = trace_.stacks.frames()[stack].caller) {
      if (const uint32_t seen = stacks_.Find(epoch, Index(stack)); seen != KeyMap::kAbsent) {
        frame = frame_of_stack_[seen];
        break;
      }
      unnamed_.push_back(stack);
    }
    for (auto stack = unnamed_.rbegin(); stack != unnamed_.rend(); ++stack) {
      frame = frames_.Intern(frame, NameAddress(process, trace_.stacks.frames()[*stack].address, place.ts));
      stacks_.Intern(epoch, Index(*stack));
      frame_of_stack_.push_back(frame);
    }
    return frame;
  }

  const Trace& trace_;
  Naming naming_;
  Dictionary names_;
  KeyMap frames_;  // A tree of names.
  KeyMap addresses_;
  std::vector<uint32_t> name_of_address_;
  std::vector<std::pair<ProcessId, Time>> changes_;
  KeyMap epochs_;
  KeyMap stacks_;
  std::vector<uint32_t> frame_of_stack_;
  std::vector<StackId> unnamed_;
};

}  // namespace

TableColumn NamedColumn(const Trace& trace, const std::string& name, const std::string& title, Naming naming,
                        const std::vector<size_t>& sizes,
                        const std::function<CodePlace(uint32_t part, uint32_t row)>& place_of) {
  const auto namer = std::make_shared<Namer>(trace, naming);
  namer->codes.resize(sizes.size());
  std::vector<uint32_t> part_of_step{0};
  for (uint32_t part = 0; part < sizes.size(); ++part)
    part_of_step.insert(part_of_step.end(), (sizes[part] + kRowsInAStep - 1) / kRowsInAStep, part);
  const auto step = [=](size_t number) {
    if (number == 0) return namer->FindImageChanges();
    const uint32_t part = part_of_step[number];
    std::vector<uint32_t>& codes = namer->codes[part];
    codes.reserve(sizes[part]);
    for (const size_t end = std::min(sizes[part], codes.size() + kRowsInAStep); codes.size() < end;)
      codes.push_back(namer->CodeOf(place_of(part, static_cast<uint32_t>(codes.size()))));
  };
  return {.name = name,
          .title = title,
          .unit = naming == Naming::kStack ? Unit::kStack : Unit::kText,
          .read = Each([codes = &namer->codes](uint32_t part, uint32_t row) {
            return (*codes)[part][row] == kUnnamed ? kNull : (*codes)[part][row];
          }),
          .label = [namer](Code code) { return namer->LabelOf(code); },
          .caller = [namer](Code frame) { return namer->CallerOf(frame); },
          .preparation = std::make_shared<Preparation>(part_of_step.size(), true, step),
          .remake = [=, &trace] { return NamedColumn(trace, name, title, naming, sizes, place_of); }};
}

}  // namespace stallscope::tables
