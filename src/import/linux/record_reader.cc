#include "import/linux/record_reader.h"

#include <fmt/core.h>
#include <cassert>

namespace stallscope::linux_import {

Routes::Routes(const Source& source, Importer& importer) : by_type(UINT16_MAX + 1) {
  for (const tracedat::EventFormat* format : source.formats) {
    if (by_type[format->id].to == To::kUndescribed)
      by_type[format->id] = RouteOf(*format, source.file.big_endian, importer);
  }
}

Routes::Route Routes::RouteOf(const tracedat::EventFormat& format, bool big_endian, Importer& importer) {
  const auto add = [](To to, auto& readers, auto reader) {
    readers.push_back(std::move(reader));
    return Route{to, static_cast<uint16_t>(readers.size() - 1)};
  };
  if (format.name == "sched_switch") return add(To::kSwitches, switches, SwitchReader(format, big_endian));
  if (const auto kind = WakeKindOf(format.name))
    return add(To::kWakes, wakes, WakeReader(format, *kind, big_endian));
  if (const auto event = InterruptEventOf(format)) return add(To::kInterrupts, interrupts, *event);
  const auto brief = importer.briefs.find(format.name);
  if (!importer.handlers.contains(format.name) && brief == importer.briefs.end()) return {To::kNowhere};
  Wanted entry{&format, &importer.handlers[format.name], importer.descriptions.contains(format.name)};
  const bool has_brief = brief != importer.briefs.end();
  assert(!has_brief || brief->second.has_handler || entry.handlers->empty());
  if (has_brief && entry.handlers->size() == size_t{brief->second.has_handler}) {
    entry.brief = &brief->second;
    entry.shorten = brief->second.prepare(format);
    entry.pid = format.Find("pid");
  }
  if (format.name.starts_with("stallscope_")) entry.earlier_by = format.Find("earlier_by");
  return add(To::kFamilies, wanted, std::move(entry));
}

RecordReader::RecordReader(const Source& source, uint16_t file, const Routes& routes, CpuScan& scan,
                           TimeRange part)
    : source_(source),
      file_(file),
      routes_(routes),
      scan_(scan),
      part_(part),
      interrupts_(scan, source.decoder),
      switches_before_(scan.cpu.switches.size()) {}

void RecordReader::KeepForFamilies(Time ts, const tracedat::Payload& payload, uint16_t route) {
  const Routes::Wanted& wanted = routes_.wanted[route];
  // One that was logged seconds late is replayed that much sooner, which keeps its thread's order.
  const Duration late = std::clamp(payload.Int(wanted.earlier_by), -kMaxTime / 2, kMaxTime / 2);
  ts = Shifted(ts, LatenessInReplay(late) - late);
  if (wanted.brief != nullptr) {
    Brief brief{.tid = static_cast<int32_t>(payload.Int(source_.tid_field)),
                .pid = static_cast<int32_t>(payload.Int(wanted.pid)),
                .earlier_by = LatenessInReplay(late)};
    if (wanted.shorten(payload, scan_, brief)) return scan_.KeepBrief(ts, brief, file_, route);
  }
  scan_.Keep(ts, payload.bytes, transient, file_, route);
}

void RecordReader::OpenGap() {
  in_gap_ = true;
  interrupts_.Forget();
}

void RecordReader::OnRecordOutside(Time ts, const tracedat::Payload& payload, Routes::Route route) {
  if (ts < part_.start && route.to == Routes::To::kFamilies && routes_.wanted[route.reader].describes)
    scan_.Keep(ts, payload.bytes, transient, file_, route.reader);
}

void RecordReader::OnLoss(uint64_t count) {
  constexpr uint64_t kPlausible = uint64_t{1} << 40;
  if (count == 0 || count > kPlausible) {
    scan_.problems.Add("uncounted_loss",
                       "the kernel marked a loss without its size; each counts as one lost event");
    count = 1;
  }
  scan_.lost_events += count;
  OpenGap();
}

void RecordReader::OnDamage() {
  scan_.problems.Add("damaged_page", fmt::format("{}: a page of CPU {} cannot be read to its end",
                                                 source_.input.name, scan_.cpu.index));
  OpenGap();
}

TimeRange RecordReader::EndBlock(uint64_t bytes) {
  if (block_range_.start <= last_) block_range_.Include(last_);
  totals_.range.Include(block_range_);
  totals_.bytes += bytes;
  return std::exchange(block_range_, kNoRange);
}

StreamTotals RecordReader::Finish() {
  if (in_gap_) scan_.cpu.gaps.push_back({last_, kMaxTime});
  // Each ring wraps on its own, so a CPU is known only from its own first event.
  if (scan_.cpu.switches.size() > switches_before_) scan_.NoteSwitchStream(totals_.range, file_);
  scan_.problems.Add("out_of_order", "time goes backward within a CPU's buffer; the events are sorted",
                     inversions_);
  scan_.problems.Add("undescribed_events",
                     "the file lacks the format of some events; they are listed as bytes", undescribed_);
  return totals_;
}

}  // namespace stallscope::linux_import
