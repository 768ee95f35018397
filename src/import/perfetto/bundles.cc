// Writes the events of ftrace bundles as the kernel did, a CPU on each core.
#include <fmt/core.h>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/perfetto/field_numbers.h"
#include "import/perfetto/source.h"

namespace stallscope::perfetto_import {
namespace {

using namespace perfetto;
using linux_import::FieldValue;
using linux_import::kUnknownFlags;
using linux_import::kUnknownPriority;
using linux_import::Logged;
using linux_import::RecordBatch;
using linux_import::StateBitOf;
using tracedat::EventFormat;

// The file has the kernel's own bits for a thread's state, and Linux 4.14 changed them.
bool HasOldStates(std::string_view release) {
  const auto [major, rest] = SplitOnce(release, '.');
  const std::optional<int> first = ParseNumber<int>(major);
  return first &&
         std::pair(*first, ParseNumber<int>(SplitOnce(rest, '.').first).value_or(0)) < std::pair(4, 14);
}

int64_t ModernStateOf(uint64_t old) {
  constexpr uint64_t kDead = 0x70;
  constexpr uint64_t kParked = 0x200;
  constexpr uint64_t kIdleWorker = 0x402;
  if ((old & kDead) != 0) return StateBitOf('X');
  if ((old & kIdleWorker) == kIdleWorker) return StateBitOf('I');
  return (old & kParked) != 0 ? StateBitOf('P') : static_cast<int64_t>(old & 0xF);
}

// Perfetto writes a device as user space numbers it.
uint64_t KernelDeviceOf(uint64_t device) {
  return ((device >> 8) & 0xFFF) << 20 | (device & 0xFF) | ((device >> 12) & 0xFFF00);
}

// Android's drivers write atrace's markers as events of their own. Empty for another kind of marker.
std::string MarkerTextOf(const FtraceEvent& event) {
  std::array<WireField, 7> at;
  for (const WireField& field : event.fields) {
    if (field.number < at.size()) at[field.number] = field;
  }
  const bool is_zero = event.number == ftrace_event::kZero;
  const uint64_t flag = at[1].value;
  char kind = static_cast<char>(at[5].value);
  if (is_zero) kind = flag == 1 ? 'B' : (flag == 2 ? 'E' : (flag == 4 ? 'C' : 0));
  if (!is_zero && !at[5]) kind = at[3].value != 0 ? 'B' : 'E';
  const std::string_view name = at[is_zero || !at[4] ? 2 : 4].Text();
  // Their pid may be the thread's, so a slice does not say what process that is in.
  if (kind == 'B') return fmt::format("B|0|{}", name);
  if (kind == 'C')
    return fmt::format("C|{}|{}|{}", at[is_zero ? 3 : 1].Id(), name, at[is_zero ? 4 : 6].Signed());
  return kind == 'E' ? "E|0" : "";
}

class BundleFeeder {
 public:
  explicit BundleFeeder(PerfettoSource& source)
      : source_(source),
        switch_(source.DefineSwitch(true)),
        print_(source.Define("ftrace", "print", "buf:text")),
        has_old_states_(HasOldStates(source.capture.release)) {}

  void Feed(const Logged& at, const FtraceEvent& event) {
    if (event.number == ftrace_event::kSwitch) return FeedSwitch(at, event);
    if (event.number == ftrace_event::kZero || event.number == ftrace_event::kDpuMarker) {
      const std::string text = MarkerTextOf(event);
      return text.empty() ? batch.AddOther(at) : batch.Add(at, print_, {std::string_view(text)});
    }
    if (event.number == ftrace_event::kGeneric) {
      const FtraceLayout layout = UnpackGeneric(event.fields, unpacked_);
      return FeedFields(at, layout, unpacked_, generic_kinds_[layout.name]);
    }
    const auto [kind, is_new] = kinds_.try_emplace(event.number);
    if (is_new) kind->second.layout = source_.layouts.Find(event.number);
    if (kind->second.layout == nullptr) return batch.AddOther(at);
    FeedFields(at, *kind->second.layout, event.fields, kind->second);
  }

  RecordBatch batch;
  const Bundle* bundle = nullptr;  // The one at hand.

 private:
  // The events of one kind nearly always have the same fields.
  struct Kind {
    const FtraceLayout* layout = nullptr;
    std::vector<std::pair<std::string_view, bool>> fields;  // Each with whether it is a text.
    const EventFormat* format = nullptr;
  };

  void FeedSwitch(const Logged& at, const FtraceEvent& event) {
    constexpr size_t kPlaceOfField[] = {0, 5, 0, 2, 4, 6, 1, 3};
    constexpr uint32_t kStateField = 4;
    std::array<FieldValue, 7> values{at.tid, kUnknownId, kUnknownPriority, kUnknownPriority};
    for (const WireField& field : event.fields) {
      if (field.number >= std::size(kPlaceOfField)) continue;
      FieldValue& value = values[kPlaceOfField[field.number]];
      value.text = field.Text();
      if (!field.has_bytes()) value.number = field.Signed();
      if (field.number == kStateField)
        value.number = has_old_states_ ? ModernStateOf(field.value) : field.Signed() & 0xFF;
    }
    batch.Add(at, switch_, values);
  }

  void FeedFields(const Logged& at, const FtraceLayout& layout, std::span<const WireField> fields,
                  Kind& kind) {
    constexpr size_t kMostFields = 256;
    present_.clear();
    values_.clear();
    for (const WireField& field : fields.first(std::min(fields.size(), kMostFields))) {
      const auto known = std::ranges::find(layout.fields, field.number, &FieldName::number);
      if (known == layout.fields.end() || known->name.empty()) continue;
      present_.emplace_back(known->name, field.has_bytes() || known->kind == 'k');
      if (known->kind == 'k') {
        values_.emplace_back(source_.capture.KernelSymbolIn(*bundle, field.value));
        continue;
      }
      const bool is_device = known->name == "dev" && layout.system == "block";
      values_.push_back(field.has_bytes()
                            ? FieldValue(field.Text())
                            : FieldValue(is_device ? KernelDeviceOf(field.value) : field.value));
    }
    if (kind.format == nullptr || present_ != kind.fields) {
      std::string declared;
      for (const auto& [name, is_text] : present_)
        declared += fmt::format("{}{}{}", declared.empty() ? "" : " ", name, is_text ? ":text" : "");
      kind.fields = present_;
      kind.format = &source_.Define(layout.system, layout.name, declared);
    }
    batch.Add(at, *kind.format, values_);
  }

  PerfettoSource& source_;
  const EventFormat& switch_;
  const EventFormat& print_;
  bool has_old_states_;
  std::unordered_map<uint32_t, Kind> kinds_;
  std::unordered_map<std::string_view, Kind> generic_kinds_;
  std::vector<WireField> unpacked_;
  std::vector<std::pair<std::string_view, bool>> present_;
  std::vector<FieldValue> values_;
};

}  // namespace

void PerfettoSource::FeedBundles(TraceBuilder& builder) {
  const std::vector<Bundle>& bundles = capture.bundles;
  std::vector<std::vector<size_t>> by_cpu;
  uint64_t bytes = 0;
  for (size_t number = 0; number < bundles.size(); ++number) {
    by_cpu.resize(std::max<size_t>(by_cpu.size(), bundles[number].cpu + 1));
    by_cpu[bundles[number].cpu].push_back(number);
    bytes += bundles[number].bytes.size();
  }
  file.cpu_count = by_cpu.size();
  // A bundle only says that something was lost. How much is known for the whole trace, if at all.
  const auto marks = static_cast<uint64_t>(std::ranges::count(bundles, true, &Bundle::follows_loss));
  const bool is_counted = capture.kernel_losses >= marks;
  file.dropped_events = is_counted ? capture.kernel_losses - marks : 0;
  std::atomic<uint64_t> damaged = 0;
  std::atomic<uint64_t> untimed = 0;
  ParallelFor(by_cpu.size(), [&](size_t cpu) {
    if (by_cpu[cpu].empty()) return;
    BundleFeeder feeder(*this);
    BundleReader reader;
    Running running;
    for (const size_t number : by_cpu[cpu]) {
      const Bundle& bundle = bundles[number];
      if (!builder.AdvanceOpening(bundle.bytes.size(), bytes)) return;
      if (bundle.follows_loss) {
        feeder.batch.AddLoss(bundle.cpu, is_counted ? 1 : 0);
        running = {};
      }
      running_before_[number] = running;
      feeder.bundle = &bundle;
      const bool is_whole = reader.Read(bundle.bytes, running, [&](const FtraceEvent& event) {
        const Time ts = capture.clocks.Convert(bundle.clock, event.ts);
        if (ts == kNoTime) return void(++untimed);
        times_[number].Include(ts);
        feeder.Feed({ts, bundle.cpu, event.tid, event.flags.value_or(kUnknownFlags)}, event);
      });
      if (is_whole || (capture.file.is_cut && number + 1 == bundles.size())) continue;
      ++damaged;
      running = {};
    }
    Take(cpu, std::move(feeder.batch));
  });
  file.problems.Add("damaged_event", "some events of an ftrace bundle cannot be read", damaged);
  file.problems.Add("mixed_clocks",
                    "no snapshot ties ftrace's clock to the trace's, so its events are left out", untimed);
}

}  // namespace stallscope::perfetto_import
