#include "record/linux/collector.h"

#include <fmt/core.h>
#include <libevdev/libevdev.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/linux/give_way.h"
#include "base/sort.h"
#include "base/text.h"
#include "formats/tracedat/pages.h"

namespace stallscope::record {
namespace {

using tracedat::Buffer;
using tracedat::OwnEvent;
using tracedat::OwnRecord;

// Of what no program did, the recorder is the author.
OwnRecord ByRecorder(Time ts, OwnEvent event, std::array<int64_t, 4> numbers, std::string texts) {
  return {ts, event, 0, getpid(), getpid(), numbers, std::move(texts)};
}

std::string Uname() {
  utsname names{};
  uname(&names);
  return fmt::format("{} {} {} {}", names.sysname, names.nodename, names.release, names.machine);
}

// Hands over, in time order, those before `horizon`.
template <typename Visit>
void ReleaseBefore(Time horizon, std::vector<OwnRecord>& records, Visit visit) {
  SortRuns(records, &OwnRecord::ts);  // In a backlog, most are in order from the round before.
  const auto end = std::ranges::lower_bound(records, horizon, {}, &OwnRecord::ts);
  std::for_each(records.begin(), end, visit);
  records.erase(records.begin(), end);
}

}  // namespace

struct Collector::PageReader {
  Collector& collector;

  void OnRecord(Time ts, const tracedat::Payload& payload) const {
    ++collector.events;
    for (const tracedat::FieldFormat& field : collector.function_fields_[payload.type()])
      collector.kernel_symbols.Want(payload.Int(field));
    if (payload.type() != collector.marker_type_ || collector.watch.is_idle()) return;
    const auto [kind, fields] = SplitOnce(Trim(payload.Text(collector.marker_text_)), '|');
    const auto [pid, name] = SplitOnce(fields, '|');
    if (kind != "B" && kind != "E") return;
    collector.only_watched_.push_back({ts,
                                       kind == "B" ? OwnEvent::kZoneBegin : OwnEvent::kZoneEnd,
                                       0,
                                       ParseNumber<int32_t>(pid).value_or(0),
                                       Load<int32_t>(&payload.bytes[4]),
                                       {},
                                       std::string(name)});
  }
  void OnLoss(uint64_t count) const {
    collector.lost += std::max<uint64_t>(count, 1);
    collector.watch.ForgetAll();
  }
  void OnDamage() const {}
};

void Collector::TakeFormat(std::string_view content) {
  const auto [system, text] = SplitOnce(content, '\0');
  kernel_.formats.emplace_back(system, text);
  const tracedat::EventFormat format = tracedat::ParseEventFormat(system, text);
  const bool prints_function = std::ranges::any_of(
      std::array{"%ps", "%pS", "%pf", "%pF"},
      [&](const char* conversion) { return format.print_format.find(conversion) != std::string_view::npos; });
  for (const tracedat::FieldFormat& field : format.fields) {
    const tracedat::FieldFormat place{.offset = field.offset, .size = field.size, .shape = field.shape};
    if (field.name == "ip" || field.name == "function" ||
        (prints_function && field.type.ends_with('*') && field.name != "hrtimer" && field.name != "timer"))
      function_fields_[format.id].push_back(place);
    if (format.name == "print" && field.name == "buf")
      std::tie(marker_type_, marker_text_) = std::pair(format.id, place);
  }
}

void Collector::TakePage(Buffer buffer, uint32_t cpu, std::string_view page) {
  PageReader reader{*this};
  tracedat::WalkPages(page_layout_, kernel_.page_size, AsBytes(page), reader);
  kernel_pages_[{buffer, cpu}] += page;
  kernel_bytes_ += page.size();
}

void Collector::TakeInput(const InputEvent& input) {
  if (input.action == InputEvent::Action::kLost)
    return held_.push_back(ByRecorder(input.ts, OwnEvent::kLost, {1, input.ts}, "input"));
  constexpr const char* kActions[] = {"key down", "key up", "button down", "button up", "move", "wheel"};
  std::string texts;
  AppendText(texts, kActions[static_cast<size_t>(input.action)]);
  if (input.code != 0) {
    const char* name = libevdev_event_code_get_name(EV_KEY, input.code);  // "KEY_A", "BTN_LEFT".
    texts += name == nullptr ? fmt::format("code {}", input.code) : std::string(SplitOnce(name, '_').second);
  }
  held_.push_back(ByRecorder(input.ts, OwnEvent::kInput, {input.x, input.y}, texts));
}

void Collector::Take(const MessageHeader& header, std::string_view content) {
  ByteReader reader(AsBytes(content));
  switch (header.kind) {
    case Message::kPages:
      return TakePage(Buffer::kKernel, header.id, content);
    case Message::kMarkerPages:
      return TakePage(Buffer::kTopLevelMarkers, header.id, content);
    case Message::kPerfRecords:
      return perf.Add(header.id, AsBytes(content));
    case Message::kInput:
      return TakeInput(reader.Read<InputEvent>());
    case Message::kReading: {
      const Time ts = reader.I64();
      const std::string value = fmt::format("{}", reader.Read<double>());
      return held_.push_back(
          ByRecorder(ts, OwnEvent::kReading, {}, value + '\0' + std::string(reader.Text())));
    }
    case Message::kMissing: {
      const std::array texts{std::string(reader.Text()), std::string(reader.Text()),
                             std::string(reader.Text())};
      return NoteMissing(texts[0], texts[1], texts[2]);
    }
    case Message::kHeaderPage:
      kernel_.header_page = content;
      return;
    case Message::kHeaderEvent:
      kernel_.header_event = content;
      return;
    case Message::kPrintkFormats:
      kernel_.printk_formats = content;
      return;
    case Message::kFormat:
      return TakeFormat(content);
    case Message::kSymbols:
      return kernel_symbols.Load(content);
    case Message::kStackSource:
      return perf.AddSource(reader.U64(), static_cast<StackSource>(header.id));
    case Message::kProcess:
      return tasks.ReadCommandLine(header.id, content);
    case Message::kThread:
      captures.Fetch();
      return tasks.ReadThread(header.id, content);
    case Message::kMaps:
      return tasks.ReadMaps(header.id, content);
    case Message::kHelper:
      for (const int32_t pid : {getpid(), header.id}) notes.Add(tracedat::RecorderNote{pid});
      return;
    case Message::kStarted:
      start_ = reader.I64();
      kernel_.cpus = header.id;
      kernel_.page_size = getpagesize();
      kernel_.uname = Uname();
      own_pages_.emplace(kernel_.cpus, kernel_.page_size);
      return;
    case Message::kFailure:
    case Message::kCaptures:
    case Message::kTasks:
    case Message::kRound:
      return;
  }
}

void Collector::TakeFocus(Time ts, int32_t pid) {
  held_.push_back(ByRecorder(ts, OwnEvent::kFocus, {pid}, {}));
  notes.Replace(focus_, tracedat::FocusNote{ts, pid});
}

void Collector::NoteMissing(const std::string& what, const std::string& why, const std::string& fix) {
  if (missing_.insert(what).second) notes.Add(tracedat::MissingNote{what, why, fix});
}

void Collector::TakeNames() {
  for (const GivenName& given : std::exchange(markers.older_names, {})) {
    if (tasks.IsThreadOf(given.pid, given.tid)) tasks.OnGivenName(given.ts, given.tid, given.name);
  }
  for (const std::string& why : std::exchange(markers.untimed_gpus, {}))
    NoteMissing("some Vulkan timing", why,
                "use another queue or a newer driver, or rely on the kernel's GPU events");
}

void Collector::CloseRound(Time horizon) {
  captures.Release(horizon, perf, held_);
  user_symbols.ResolveInBackground();  // Now, so that the names reach a journal with their samples.
  TakeNames();
  // The task table knows of a thread only up to the horizon.
  std::erase_if(markers.names, [&](const GivenName& given) {
    if (given.ts < horizon) tasks.OnGivenName(given.ts, given.tid, given.name);
    return given.ts < horizon;
  });
  std::ranges::move(markers.records, std::back_inserter(held_));
  markers.records.clear();
  ReleaseBefore(horizon, held_, [this](OwnRecord& record) {
    if (record.ts < start_) return;
    if (!watch.is_idle() && record.stack.empty()) only_watched_.push_back(record);
    notes.numbers.Translate(record);
    own_pages_->Add(record);
    ++events;
    if (record.event != OwnEvent::kLost) return;
    lost += record.numbers[0];
    lost_by_recorder += record.numbers[0];
  });
  ReleaseBefore(horizon, only_watched_, [this](const OwnRecord& record) { watch.Add(record); });
  watch.LookForHangs(std::min(horizon, Now()),
                     [this](int32_t pid, int32_t tid) { return tasks.IsThreadOf(pid, tid); });
}

std::string Collector::Seal() {
  std::string entries;
  for (auto& [place, pages] : kernel_pages_) {
    GiveWay();
    entries += tracedat::PagesEntry(place.first, place.second, pages);
    pages.clear();
  }
  kernel_bytes_ = 0;
  for (uint32_t cpu = 0; cpu < kernel_.cpus; ++cpu) {
    GiveWay();
    entries += tracedat::PagesEntry(Buffer::kOwn, cpu, own_pages_->Take(cpu));
  }
  return entries;
}

}  // namespace stallscope::record
