#include <fmt/core.h>

#include "analysis/basics/event_cursor.h"
#include "analysis/basics/overview.h"
#include "facts.h"
#include "formats/etl/catalog.h"
#include "formats/etl/file.h"
#include "formats/etl/plain_fields.h"
#include "formats/etl/record.h"

namespace stallscope::testing {
namespace {

constexpr const char* kThreadClass = "3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c";
constexpr const char* kStackClass = "def2fe46-7bd6-4b80-bd94-f57fe20d0ce3";

class EtlFacts : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SHARED_FILES();
    path = SharedPath("traces/etl") / GetParam();
    trace = Open({path});
    content = ReadFile(path);
    file = *etl::Open(AsBytes(content));
  }

  // Times were rounded down from ticks of over a nanosecond, so rounding up gives the ticks back.
  std::string Ticks(const std::string& time) const {
    return fmt::format("((({}) * {} + 999999999) / 1000000000)", time, file.header.counter_frequency);
  }
  int64_t Ticks(Time ts) const { return (ts * file.header.counter_frequency + kSecond - 1) / kSecond; }
  Facts Value(const std::string& sql) const { return QueryFacts(*trace, sql); }
  uint64_t Count(const char* guid, std::initializer_list<int> ids) const {
    uint64_t count = 0;
    for (const int id : ids) count += counts.value(guid, Facts::object()).value(std::to_string(id), 0);
    return count;
  }

  Facts HeaderFacts() const {
    const etl::Header& header = file.header;
    Facts by_type;
    std::vector<uint8_t> scratch;
    for (const etl::Buffer& buffer : file.buffers) {
      etl::WalkRecords(file.Content(buffer, scratch), [&](const etl::Record& record) {
        Facts& count = by_type[std::to_string(record.header_type())];
        count = count.is_null() ? 1 : count.get<int>() + 1;
        return true;
      });
    }
    EXPECT_EQ(file.buffers.size(), header.buffers_written);
    return {{"file", GetParam()},
            {"bytes", content.size()},
            {"sha256", RunProgram({"sha256sum", path}).out.substr(0, 64)},
            {"total_events", trace->info.events},
            {"pointer_size_in_header", trace->info.pointer_size},
            {"processors", trace->scheduling.cpus.size()},
            {"windows_build", std::stoi(trace->info.os_build)},
            {"events_lost", trace->info.lost_events},
            {"buffers_lost", trace->info.lost_buffers},
            {"buffers_written", header.buffers_written},
            {"buffer_size", header.buffer_size},
            {"log_file_mode", header.log_mode},
            {"clock_type", header.clock_type},
            {"clock_frequency", header.counter_frequency},
            {"start_filetime", header.start_filetime},
            {"end_filetime", header.end_filetime},
            {"header_duration_s", static_cast<double>(header.end_filetime - header.start_filetime) / 1e7},
            {"first_record_ticks", header.ticks},
            {"min_ticks", header.ticks + Ticks(trace->info.range.start)},
            {"max_ticks", header.ticks + Ticks(trace->info.range.end)},
            {"last_event_s", static_cast<double>(trace->info.range.end) / kSecond},
            {"compressed_buffers", std::ranges::count(file.buffers, true, &etl::Buffer::compressed)},
            {"records_by_header_type", by_type}};
  }

  Facts EventFacts() {
    uint64_t sum = 0;
    Time last = kNoTime;
    std::map<const EventType*, int> by_type;
    EventCursor cursor(*trace, kAllTime);
    while (const Event* event = cursor.Next()) {
      if (event->ts < std::exchange(last, event->ts)) ADD_FAILURE() << "out of order at " << last;
      sum += file.header.ticks + Ticks(event->ts);
      ++by_type[event->type];
    }
    for (const auto& [type, count] : by_type)
      counts[type->guid][std::to_string(type->id)] =
          Count(type->guid.c_str(), {static_cast<int>(type->id)}) + count;
    return {{"sum_of_all_timestamps", std::to_string(sum)},
            {"counts_by_provider_and_id_or_opcode", counts},
            {"cswitch", trace->scheduling.SwitchCount()},
            {"compact_cswitch_batches", Count(kThreadClass, {37})},
            {"ready_thread", Value("SELECT count(*) FROM wakeups")},
            {"sampled_profile", trace->samples.size()},
            {"stack_walk", Count(kStackClass, {32})},
            {"stack_key_references", Count(kStackClass, {37, 38})},
            {"dpc", Value("SELECT count(*) FROM interrupts WHERE level = 'deferred'")},
            {"isr", Value("SELECT count(*) FROM interrupts WHERE level = 'hardware'")},
            {"disk_reads", Value("SELECT count(*) FROM disk_io WHERE kind = 'read'")},
            {"disk_writes", Value("SELECT count(*) FROM disk_io WHERE kind = 'write'")}};
  }

  // PerfView has names of its own for some providers and tasks.
  Facts BaselineFacts(const Facts& expected) const {
    const std::map<std::string, std::string> ours{
        {"Windows Kernel/DiskIO/Read", "DiskIo/Read"},
        {"Windows Kernel/DiskIO/Write", "DiskIo/Write"},
        {"Windows Kernel/Memory/HardFault", "PageFault/HardFault"},
        {"Windows Kernel/Image/DCStart", "Image/DCStart"},
        {"Windows Kernel/Image/DCStop", "Image/DCEnd"},
        {"Windows Kernel/Image/Load", "Process/ImageLoad"},
        {"Windows Kernel/Process/DCStart", "Process/DCStart"},
        {"Windows Kernel/Thread/Start", "Thread/Start"},
        {"Windows Kernel/Thread/Stop", "Thread/End"},
        {"Windows Kernel/PerfInfo/Sample", "PerfInfo/SampleProfile"},
        {"KernelTraceControl/ImageID", "ImageID/ImageID"},
        {"KernelTraceControl/ImageID/DbgID_RSDS", "ImageID/DbgID_RSDS"},
        {"solar_system/PrimitiveTypesTest", "solar_system/PrimitiveTypesTest"}};
    const Facts by_name =
        QueryMap(*trace, "SELECT provider || '/' || name k, count(*) v FROM events GROUP BY 1");
    Facts facts;
    for (const auto& [name, entry] : expected.items()) {
      const Facts in_file = name.ends_with("GC/Stop")
                                ? Facts(Count("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4", {2}))
                                : by_name.at(ours.at(name));
      const Facts shown = name.ends_with("Sample")
                              ? Value("SELECT count(*) FROM samples WHERE tid != 0 OR in_interrupt")
                              : in_file;
      facts[name] = {{"baseline", shown}, {"in_file", in_file}, {"agree", shown == in_file}};
    }
    return facts;
  }

  Facts SchedulerFacts() const {
    const auto by_field = [&](const char* field, const char* filter) {
      return QueryMap(
          *trace,
          fmt::format("SELECT fields ->> '{}' k, count(*) v FROM events WHERE name = 'CSwitch' {} GROUP BY 1",
                      field, filter));
    };
    const std::string ticks = fmt::format("sum({} - {})", Ticks("ts + dur"), Ticks("ts"));
    return {
        {"cswitch_per_cpu", QueryMap(*trace, "SELECT cpu k, count(*) v FROM sched GROUP BY 1")},
        {"cswitch_by_old_state", by_field("OldThreadState", "")},
        {"waits_by_reason", by_field("OldThreadWaitReason", "AND fields ->> 'OldThreadState' = 5")},
        {"focused_process_changes",
         Value("SELECT json_group_array(json_object('s', ts / 1e9, 'old', old_pid, 'new', pid, 'new_name', "
               "name)) "
               "FROM (SELECT * FROM focus JOIN processes USING (pid) ORDER BY ts)")},
        {"multi_main_marks", trace->marks.size()},
        {"cpu_by_process_top3",
         Value(
             "SELECT json_group_array(json_object('pid', pid, 'name', name, 'running_ticks', ticks, "
             "'running_ms', ms, 'switch_ins', ins, "
             "'samples_1ms', (SELECT count(*) FROM samples WHERE pid = top.pid))) FROM (SELECT pid, name, " +
             ticks +
             " ticks, sum(dur) / 1e6 ms, count(*) ins FROM sched JOIN processes USING (pid) GROUP BY pid "
             "ORDER BY ticks DESC LIMIT 3) top")}};
  }

  Facts GpuFacts() const {
    const auto events = [&](std::initializer_list<int> ids) { return Count(builders::kDxgKrnlGuid, ids); };
    const auto packets = [&](const std::string& filter) {
      return Value("SELECT count(submit_ts) FROM gpu_packets WHERE " + filter);
    };
    const auto by = [&](const char* key, int id) {
      return QueryMap(
          *trace, fmt::format("SELECT {} k, count(*) v FROM events WHERE event_id = {} GROUP BY 1", key, id));
    };
    Facts displays;
    for (const Overview::Screen& screen : MakeOverview(*trace).displays) {
      const std::vector<Time>& vsyncs = screen.row->vsyncs;
      displays.push_back({{"source", screen.row->number},
                          {"vsyncs", vsyncs.size()},
                          {"flips", screen.flips},
                          {"hz", static_cast<double>(vsyncs.size() - 1) * kSecond /
                                     static_cast<double>(vsyncs.back() - vsyncs.front())}});
    }
    // A flip has its vsync's time, that of event 17. The facts measure to event 273 of the same DPC.
    const std::string latency =
        Ticks(
            "SELECT min(ts) FROM events WHERE event_id = 273 AND ts BETWEEN flips.ts AND flips.ts + 100000") +
        " - " + Ticks("ready_ts");
    return {
        {"dma_packet_start", Value("SELECT count(queue_ts) FROM gpu_jobs")},
        {"dma_packet_stop", events({176})},
        {"dma_packet_interrupt", Value("SELECT count(end_ts) FROM gpu_jobs")},
        {"queue_packet_start_all", packets("1")},
        {"queue_packet_start_178", packets("kind NOT IN ('wait', 'signal')")},
        {"queue_packet_wait_244", packets("kind = 'wait'")},
        {"queue_packet_signal_245", packets("kind = 'signal'")},
        {"queue_packet_info", events({179})},
        {"queue_packet_stop", Value("SELECT count(end_ts) FROM gpu_packets")},
        {"vsync_dpc", Value("SELECT count(*) FROM vsyncs")},
        {"vsync_interrupt", events({181})},
        {"vsync_dpc_multiplane", events({273})},
        {"flip_168", events({168})},
        {"mmio_flip_116", events({116})},
        {"flip_multiplane_252", Value("SELECT count(request_ts) FROM flips")},
        {"mmio_flip_multiplane_259", Value("SELECT count(ready_ts) FROM flips")},
        {"present_184", events({184})},
        {"present_multiplane_251", events({251})},
        {"blit", events({166})},
        {"present_history_detailed", events({215})},
        {"adapter_device_context_node_events", events({24, 25, 26, 27, 28, 29, 30, 31, 32, 110, 250})},
        {"allocation_start", events({33})},
        {"allocation_stop", events({34})},
        {"dma_start_by_type", QueryMap(*trace,
                                       "SELECT CASE kind WHEN 'paging' THEN 1 WHEN 'preemption' THEN 3 ELSE "
                                       "0 END k, count(queue_ts) v FROM gpu_jobs GROUP BY 1")},
        {"dma_preempted", Value("SELECT sum(preempted) FROM gpu_jobs")},
        {"queue_178_by_type", by("fields ->> 'PacketType'", 178)},
        {"presents_184_by_pid", by("pid", 184)},
        {"displays", displays},
        {"any_packet_in_hardware_queue_ticks",
         Value("SELECT sum(max(0, stop - max(start, coalesce(reached, 0)))) FROM (SELECT *, max(stop) OVER "
               "(ORDER BY start ROWS BETWEEN UNBOUNDED "
               "PRECEDING AND 1 PRECEDING) reached FROM (SELECT " +
               Ticks("queue_ts") + " start, " + Ticks("end_ts") + " stop FROM gpu_jobs WHERE NOT partial))")},
        {"mmio_flip_to_vsync_ticks", Value("SELECT json_object('matched', count(t), 'min', min(t), 'max', "
                                           "max(t), 'sum', sum(t)) FROM (SELECT " +
                                           latency + " t FROM flips)")},
        {"present_history_tokens_matched_215_to_172",
         Value("SELECT count(*) FROM (SELECT event_id, lag(event_id) OVER (PARTITION BY fields ->> 'Token' "
               "ORDER BY ts) earlier FROM events "
               "WHERE event_id IN (172, 215)) WHERE event_id = 172 AND earlier = 215")}};
  }

  std::string path;
  TracePtr trace;
  std::string content;
  etl::File file;
  Facts counts = Facts::object();
};

TEST_P(EtlFacts, AreAllReproduced) {
  const Facts expected = FactsOf(path);
  Facts ours = HeaderFacts();
  ours.update(EventFacts());
  if (expected.contains("perfview_baseline"))
    ours["perfview_baseline"] = BaselineFacts(expected["perfview_baseline"]);
  if (expected.contains("cswitch_per_cpu")) ours.update(SchedulerFacts());
  if (expected.contains("gpu")) ours["gpu"] = GpuFacts();
  if (expected.contains("samples_on_non_idle_threads")) {
    ours["samples_on_non_idle_threads"] = Value("SELECT count(*) FROM samples WHERE tid != 0");
    ours["samples_non_idle_or_in_dpc_isr"] =
        Value("SELECT count(*) FROM samples WHERE tid != 0 OR in_interrupt");
  }
  ExpectFacts(expected, ours, "");
  EXPECT_EQ(ProblemsOf(*trace), "");
}

TEST_P(EtlFacts, NumbersReadInPlaceAreThoseThatAreDecoded) {
  const etl::Catalog catalog;
  std::vector<uint8_t> scratch;
  size_t compared = 0;
  for (const etl::Buffer& buffer : file.buffers) {
    etl::WalkRecords(file.Content(buffer, scratch), [&](const etl::Record& record) {
      const etl::PlainFields plain(record, catalog.PlainLayoutOf(record));
      for (const Field& field : catalog.Decode(record)) {
        const etl::PlainField* const found = plain.Find(field.name);
        EXPECT_TRUE(found != nullptr || !plain.is_all()) << field.name;
        if (found == nullptr) break;
        const auto* const array = std::get_if<Field::Group>(&field.value);
        const std::span<const Field> items =
            array != nullptr ? std::span(array->items) : std::span(&field, 1);
        EXPECT_EQ(found->count, items.size()) << field.name;
        for (size_t item = 0; item < std::min<size_t>(found->count, items.size()); ++item)
          EXPECT_EQ(found->Item(item), items[item].Number()) << field.name;
        ++compared;
      }
      return !HasFailure() && compared < 200'000;
    });
  }
  EXPECT_GT(compared, 0);
}

INSTANTIATE_TEST_SUITE_P(Public, EtlFacts,
                         ::testing::Values("HTTP_Server.etl", "SelfDescribingSingleEvent.etl",
                                           "TraceLoggingTester.etl", "diaghub.etl", "diaghub.kernel.1.etl",
                                           "diaghub.user_injected.1.etl", "diaghub.user_paged.1.etl",
                                           "gcevents.etl", "kernel-process-win7.etl", "net.4.5.2.x64.etl",
                                           "powerpoint-cswitch-win7.etl", "primitive-types.etl",
                                           "smallEtlFile.etl", "steamvr-gpu-win10.etl"));

TracePtr OpenEtl(const char* name) { return Open({SharedPath("traces/etl") / name}); }

// The expected values are those of PerfView's baselines and of the format notes.
TEST(PublicEtl, PayloadsDecodeAsInPerfView) {
  SKIP_WITHOUT_SHARED_FILES();
  EXPECT_THAT(
      Query(*OpenEtl("primitive-types.etl"),
            "SELECT ts / 1000, fields FROM events WHERE provider = 'solar_system' LIMIT 1"),
      ::testing::StartsWith(
          R"(2942305,{"string_type":"Mercury","boolean_type":false,"char_type":"M","int16_type":-51,"int32_type":-102,"uint16_type":51,)"));
  EXPECT_EQ(Query(*OpenEtl("SelfDescribingSingleEvent.etl"),
                  "SELECT fields FROM events WHERE provider = 'MySource'"),
            R"({"a":{"b":"Hello","c":"World!"}})");
  const TracePtr net = OpenEtl("net.4.5.2.x64.etl");
  EXPECT_EQ(Query(*net,
                  "SELECT pid, tid, cpu, fields ->> 'Count', fields ->> 'ClrInstanceID' FROM events WHERE "
                  "provider LIKE '%DotNETRuntime' AND event_id = 1 LIMIT 1"),
            "3676,3680,7,1,9");
  EXPECT_EQ(
      Query(*net,
            "SELECT provider, count(*) FROM events WHERE guid LIKE '2e5dba47%' AND name NOT LIKE 'Event %'"),
      "System.Threading.Tasks.TplEventSource,8");
  EXPECT_EQ(Query(*net,
                  "SELECT substr(fields ->> 'daddr', 1, 20), fields ->> 'dport', fields ->> 'sport', fields "
                  "->> 'size' "
                  "FROM events WHERE provider = 'TcpIp' AND name = 'SendIPV6' LIMIT 1"),
            "2001:4898:e0:81:7cb9,445,64025,65652");
  EXPECT_EQ(Query(*OpenEtl("gcevents.etl"),
                  "SELECT fields ->> 'AllocationAmount', fields ->> 'TypeName' "
                  "FROM events WHERE name = 'GC/AllocationTick' LIMIT 1"),
            "109120,System.String");
}

// Nothing in the file names its numbers, so each name is held against the count of another event, from the
// facts.
TEST(PublicEtl, TheGraphicsKernelsNumbersHaveTheRightNames) {
  SKIP_WITHOUT_SHARED_FILES();
  const TracePtr trace = OpenEtl("steamvr-gpu-win10.etl");
  std::map<std::string, int> names;
  std::set<std::string> undecoded;
  EventCursor cursor(*trace, kAllTime);
  for (const Event* event = cursor.Next(); event != nullptr; event = cursor.Next()) {
    const bool is_counted = event->type->id == 105 || event->type->id == 22;
    if (!is_counted && names[event->type->name]++ > 0) continue;
    const Fields fields = DecodeEvent(*trace, *event);
    if (is_counted) ++names[fields.back().meaning];
    if (FindField(fields, "data") != nullptr || event->type->name.starts_with("Event "))
      undecoded.insert(event->type->name);
  }
  const Facts gpu = FactsOf(SharedPath("traces/etl/steamvr-gpu-win10.etl"))["gpu"];
  EXPECT_EQ(names[""], 0);
  EXPECT_EQ(names["DxgkPresent"], gpu["present_184"]["value"]);
  EXPECT_EQ(names["DxgkPresentMultiPlaneOverlay3"], gpu["present_multiplane_251"]["value"]);
  EXPECT_EQ(names["NotifyVSync"], gpu["vsync_dpc"]["value"]);
  for (const char* name : {"DdiPreemptCommand", "Success"})
    EXPECT_EQ(names[name], gpu["dma_start_by_type"]["value"]["3"]) << name;
  EXPECT_THAT(undecoded, ::testing::ElementsAre("ExtendedProfiler", "ExtendedProfiler/Start",
                                                "ExtendedProfiler/Stop", "PartitionInfo"));
}

TEST(PublicEtl, EverySampleOfTheWindows7TraceButTheLastFewHasItsStack) {
  SKIP_WITHOUT_SHARED_FILES();
  const TracePtr trace = OpenEtl("powerpoint-cswitch-win7.etl");
  // An independent check: the stack's innermost frame is where the sample itself was taken.
  EXPECT_GT(std::stoi(Query(*trace,
                            "SELECT count(*) FROM samples JOIN stacks USING (stack_id) WHERE stacks.address "
                            "= samples.address")),
            136'000);
}

TEST(PublicEtl, EnginesAreInferredWithoutRundown) {
  SKIP_WITHOUT_SHARED_FILES();
  EXPECT_EQ(Query(*OpenEtl("steamvr-gpu-win10.etl"),
                  "SELECT count(start_ts), count(DISTINCT context), round(sum(end_ts - start_ts) / 1e6, 1), "
                  "sum(pid = 4), (SELECT count(DISTINCT queue) FROM gpu_jobs) "
                  "FROM gpu_jobs GROUP BY queue ORDER BY 1 DESC LIMIT 1"),
            "2007,6,433.6,0,4");
}

TEST(PublicEtl, FourFilesOfOneCaptureMergeOnTheFirstClockAndShareSchemas) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string stem = SharedPath("traces/etl/diaghub");
  const TracePtr trace = Open(
      {stem + ".etl", stem + ".kernel.1.etl", stem + ".user_injected.1.etl", stem + ".user_paged.1.etl"});
  EXPECT_EQ(trace->info.events, 62379 + 16335 + 4 + 22035);
  EXPECT_EQ(trace->info.files[2].range.start, (13780215107 - 13764840754) * 100);
  EXPECT_EQ(Query(*trace, "SELECT count(*) FROM events WHERE name LIKE '%JittingStarted'"), "5409");
}

}  // namespace
}  // namespace stallscope::testing
