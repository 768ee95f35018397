// bench-record FOLDER: what recording costs the recorded program, beside perf. It needs root.
// docs/performance.md has the method and the latest figures.
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>

#include "base/mapped_file.h"
#include "base/process.h"
#include "base/text.h"
#include "formats/tracedat/file.h"
#include "formats/tracedat/own_events.h"
#include "measure.h"

namespace stallscope::bench {
namespace {

constexpr int kRounds = 5;

template <typename T>
T OrThrow(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

double NumberAfter(std::string_view key, const std::string& output) {
  const size_t at = output.find(key);
  if (at == std::string::npos) throw std::runtime_error(fmt::format("no {} in: {}", key, output));
  return std::stod(output.substr(at + key.size()));
}

struct Run {
  double nanoseconds = 0;
  double events = 0;
  double lost = 0;
};

class Recorders {
 public:
  explicit Recorders(const std::filesystem::path& folder)
      : ours_(folder / "recorded.dat"), perfs_(folder / "perf.data") {
    OutputOf({stallscope_, "record", "-o", ours_, "--duration", "100ms"});
    const auto mapped = OrThrow(MappedFile::Open(ours_));
    const tracedat::File file = OrThrow(tracedat::Open(mapped->bytes()));
    for (const tracedat::EventFormat& format : file.formats) {
      // The kernel does not let perf record the end of the interrupt that wakes perf.
      if (format.system != tracedat::kOwnSystem && format.system != "ftrace" &&
          format.name != "irq_work_exit")
        events_ += fmt::format("{}:{},", format.system, format.name);
    }
  }
  // They are traces of this machine, and large.
  ~Recorders() {
    std::error_code ignored;
    for (const std::string& path : {ours_, perfs_}) std::filesystem::remove(path, ignored);
  }

  Run Alone(const char* subject) const { return {NumberAfter("figure", OutputOf({subject_, subject}))}; }

  Run UnderStallscope(const char* subject, const Command& options = {}) const {
    std::filesystem::remove(ours_);  // Or it is kept as recorded.dat.old.
    Command command{stallscope_, "record", "--json", "-o", ours_};
    command.insert(command.end(), options.begin(), options.end());
    command.insert(command.end(), {"--", subject_, subject});
    const std::string output = OutputOf(command);
    return {NumberAfter("figure", output), NumberAfter("\"events\":", output),
            NumberAfter("\"lost_events\":", output)};
  }

  // With our events, our samples, our clock and our largest buffer.
  Run UnderPerf(const char* subject) const {
    std::filesystem::remove(perfs_);  // Or perf keeps it as perf.data.old.
    Run run{NumberAfter("figure", OutputOf({"perf", "record", "--all-cpus", "--clockid=monotonic",
                                            "--mmap-pages=16M", "--no-buildid", "--no-bpf-event", "-e",
                                            events_ + "cpu-clock/period=1000000,call-graph=fp/", "-o", perfs_,
                                            "--", subject_, subject}))};
    // tools/perf/Documentation/perf.data-file-format.txt. `perf report` takes seconds to count the same.
    constexpr size_t kDataSection = 40;
    const auto mapped = OrThrow(MappedFile::Open(perfs_));
    ByteReader section(Slice(mapped->bytes(), kDataSection));
    const uint64_t offset = section.U64();
    for (ByteReader records(Slice(mapped->bytes(), offset, section.U64())); records.remaining() > 0;) {
      const auto header = records.Read<perf_event_header>();
      const Bytes body = records.Take(header.size - sizeof header);
      if (header.type == PERF_RECORD_SAMPLE) ++run.events;
      if (header.type == PERF_RECORD_LOST) run.lost += static_cast<double>(ByteReader(Slice(body, 8)).U64());
    }
    return run;
  }

  // The limit: the kernel logs switches and wake-ups into a buffer of our own, and nobody reads it.
  Run UnderBareTracefs(const char* subject) const {
    constexpr const char* kScript = R"(set -e
      [ -d /sys/kernel/tracing/instances ] || mount -t tracefs none /sys/kernel/tracing
      instance=/sys/kernel/tracing/instances/stallscope-bench-$$
      mkdir $instance
      trap 'rmdir $instance' EXIT
      trap exit HUP INT TERM
      echo mono >$instance/trace_clock
      for event in sched_switch sched_waking; do echo 1 >$instance/events/sched/$event/enable; done
      "$@")";
    return {NumberAfter("figure", OutputOf({"sh", "-c", kScript, "sh", subject_, subject}))};
  }

 private:
  std::string stallscope_ = FolderOfThisProgram() / "stallscope";
  std::string subject_ = FolderOfThisProgram() / "bench-subject";
  std::string ours_;
  std::string perfs_;
  std::string events_;
};

using Runs = std::vector<Run>;

double Median(const Runs& runs, double Run::* figure) {
  std::vector<double> values;
  for (const Run& run : runs) values.push_back(run.*figure);
  return Percentile(values, 0.5);
}

double Lost(const Runs& runs) {
  double lost = 0;
  for (const Run& run : runs) lost += run.lost;
  return lost;
}

// Each run is set against the unrecorded one of its round, so a slow spell of the machine cancels out.
struct Slowdown {
  Slowdown(const Runs& runs, const Runs& alone) {
    std::vector<double> percents(runs.size());
    for (size_t i = 0; i < runs.size(); ++i)
      percents[i] = 100 * (runs[i].nanoseconds / alone[i].nanoseconds - 1);
    median = Percentile(percents, 0.5);
    range = fmt::format("{:.1f} to {:.1f}", Percentile(percents, 0), Percentile(percents, 1));
  }

  double median;
  std::string range;
};

void MeasurePingPong(const Recorders& recorders) {
  fmt::print("A pipe ping-pong on one CPU\n");
  Runs alone, ours, bare, perfs;
  for (int round = 0; round < kRounds; ++round) {
    alone.push_back(recorders.Alone("ping-pong"));
    ours.push_back(recorders.UnderStallscope("ping-pong"));
    bare.push_back(recorders.UnderBareTracefs("ping-pong"));
    perfs.push_back(recorders.UnderPerf("ping-pong"));
  }
  const Slowdown our(ours, alone);
  const Slowdown perf(perfs, alone);
  Row("round trip, not recorded", Median(alone, &Run::nanoseconds) / 1000, "us");
  Row("slowdown under stallscope record", our.median, "%", our.range);
  Row("peer: slowdown under perf record", perf.median, "%", perf.range);
  Row("our slowdown over the peer's", our.median / perf.median, "x",
      fmt::format("at most 0.4: {}", Verdict(our.median <= 0.4 * perf.median)));
  const Slowdown limit(bare, alone);
  Row("limit: two events that nobody reads", limit.median, "%",
      fmt::format("{}; {:.2f} times the peer's", limit.range, limit.median / perf.median));
  Row("events in a run, stallscope record", Median(ours, &Run::events) / 1e6, "M");
  Row("peer: events in a run, perf record", Median(perfs, &Run::events) / 1e6, "M");
  Row("lost in all runs, stallscope record", Lost(ours), "",
      fmt::format("target 0: {}", Verdict(Lost(ours) == 0)));
  Row("peer: lost in all runs, perf record", Lost(perfs), "");
}

void MeasureFrames(const Recorders& recorders) {
  fmt::print("A 60 Hz frame loop\n");
  Runs alone, ours, unsampled, perfs;
  for (int round = 0; round < kRounds; ++round) {
    ours.push_back(recorders.UnderStallscope("frames"));
    alone.push_back(recorders.Alone("frames"));
    unsampled.push_back(recorders.UnderStallscope("frames", {"--sample-rate", "0"}));
    perfs.push_back(recorders.UnderPerf("frames"));
  }
  const Slowdown our(ours, alone);
  const Slowdown without(unsampled, alone);
  const Slowdown perf(perfs, alone);
  Row("a frame's work, not recorded", Median(alone, &Run::nanoseconds) / 1e6, "ms");
  Row("slowdown under stallscope record", our.median, "%",
      fmt::format("{}; target under 1: {}", our.range, Verdict(our.median < 1)));
  Row("the same with --sample-rate 0", without.median, "%", without.range);
  Row("peer: slowdown under perf record", perf.median, "%", perf.range);
}

void MeasureZones(const Recorders& recorders) {
  fmt::print("A zone of stallscope.h\n");
  Runs alone, ours;
  for (int round = 0; round < kRounds; ++round) {
    alone.push_back(recorders.Alone("zones"));
    ours.push_back(recorders.UnderStallscope("zones"));
  }
  const double idle = Median(alone, &Run::nanoseconds);
  Row("when nothing records", idle, "ns", fmt::format("target under 5: {}", Verdict(idle < 5)));
  Row("while recording", Median(ours, &Run::nanoseconds), "ns");
  Row("lost in all runs", Lost(ours), "");
}

// perf would mount tracefs for the whole machine, and leave it there.
void KeepMountsPrivate() {
  if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0)
    throw std::runtime_error("recording needs root, and in a container --privileged --pid=host");
}

}  // namespace
}  // namespace stallscope::bench

int main(int count, char** words) {
  using namespace stallscope::bench;
  if (count != 2) return std::fputs("usage: bench-record FOLDER\n", stderr), 2;
  try {
    KeepMountsPrivate();
    const Recorders recorders(words[1]);
    MeasurePingPong(recorders);
    MeasureFrames(recorders);
    MeasureZones(recorders);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-record: %s\n", error.what());
    return 1;
  }
}
