#include "scale.h"

#include <fmt/core.h>
#include <unistd.h>

#include <QApplication>
#include <array>
#include <ctime>
#include <span>

#include "base/parallel.h"
#include "base/process.h"
#include "base/text.h"
#include "builders/busy_machine.h"
#include "filtering.h"
#include "growth.h"
#include "import/load.h"
#include "measure.h"
#include "viewer/window/main_window.h"
#include "viewing.h"

namespace stallscope::bench {
namespace {

constexpr std::array kExtensions{".dat", ".zst.dat", ".etl", ".xpress.etl"};
constexpr int kRounds = 3;

// Files that are there already are kept: the largest take minutes to write.
std::string WriteFiles(const std::filesystem::path& folder, uint64_t events) {
  const size_t seconds = std::max<size_t>(1, events * 3600 / 100'000'000);
  std::string stem = folder / fmt::format("busy-{}s", seconds);
  const builders::Scenario scenario = builders::MakeBusyMachine(seconds);
  const auto write = [&](size_t kind) {
    if (std::filesystem::exists(stem + kExtensions[kind])) return;
    const auto compression = kind == 3 ? builders::EtlOptions::kXpress : builders::EtlOptions::kPlain;
    Write(stem + kExtensions[kind], kind < 2
                                        ? scenario.ToTraceDat({.version = kind == 0 ? 6 : 7,
                                                               .compression = kind == 0 ? "none" : "zstd"})
                                        : scenario.ToEtl({.buffer_size = 65536, .compression = compression}));
  };
  // A plain file beside a compressed one, to spare memory.
  for (const size_t first : {0, 1})
    ParallelFor(2, [&](size_t task) { write(task == 0 ? first : 3 - first); });
  sync();
  return stem;
}

void AtMost(std::string_view what, double time, double ratio, std::string_view of, double most) {
  Row(what, time, "ms",
      fmt::format("{:.2f} times {}; at most {}: {}", ratio, of, most, Verdict(ratio <= most)));
}

void ComparePeers(const std::string& stem, const std::string& stallscope) {
  const std::string peer = FolderOfThisProgram() / "bench-peer";
  const std::string dat = stem + ".dat";
  // The files may not all fit in the page cache, so each has its runs together. KernelShark needs the most
  // memory.
  std::vector<double> time =
      BestMilliseconds({{peer, "sum", dat}, {peer, "pages", dat}, {stallscope, "info", dat}}, kRounds);
  const std::vector<double> slow = BestMilliseconds({{peer, "tracecmd", dat}, {peer, "kernelshark", dat}}, 1);
  for (const char* extension : std::span(kExtensions).subspan(1))
    time.push_back(BestMilliseconds({{stallscope, "info", stem + extension}}, kRounds).front());
  Row("limit: sum of the trace.dat's words", time[0], "ms");
  Row("peer: a page walker that checks nothing", time[1], "ms");
  for (const auto& [peers, name, least] :
       {std::tuple(slow[0], "peer: libtracecmd loop", 2), {slow[1], "peer: KernelShark", 5}}) {
    Row(name, peers, "ms",
        fmt::format("{:.2f} times ours; at least {}: {}", peers / time[2], least,
                    Verdict(peers >= least * time[2])));
  }
  AtMost("info, trace.dat", time[2], time[2] / time[1], "the page walker", 1.4);
  AtMost("info, trace.dat with zstd", time[3], time[3] / time[2], "the plain", 2);
  AtMost("info, ETL", time[4], time[4] / time[2], "the trace.dat", 1.25);
  AtMost("info, ETL with XPRESS", time[5], time[5] / time[4], "the plain", 2);
}

double CpuMilliseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

// With a worker for each of the trace's CPUs, the thread that asks for the load is left with what cannot be
// split, and with a 64th of the rest. That holds however few cores this machine has.
void MeasureSerialShare(const std::string& file) {
  const size_t workers = WorkerCount();
  SetWorkerCount(64);
  const double own_before = CpuMilliseconds(CLOCK_THREAD_CPUTIME_ID);
  const double all_before = CpuMilliseconds(CLOCK_PROCESS_CPUTIME_ID);
  const LoadResult trace = LoadTrace({file});
  const double own = CpuMilliseconds(CLOCK_THREAD_CPUTIME_ID) - own_before;
  const double all = CpuMilliseconds(CLOCK_PROCESS_CPUTIME_ID) - all_before;
  SetWorkerCount(workers);
  if (!trace) throw std::runtime_error(trace.error().message);
  Row("the load's serial share, " + std::string(SplitOnce(BaseName(file), '.').second), 100 * own / all, "%",
      fmt::format("{:.0f} of {:.0f} ms of CPU time", own, all));
}

void MeasureMemory(const std::string& stem, const std::string& stallscope) {
  for (const char* extension : kExtensions) {
    const std::string file = stem + extension;
    const double events = CountEvents(file);
    const double bytes = CostOf({stallscope, "render", file, "--force", "-o", stem + ".svg"}).bytes / events;
    Row(fmt::format("memory an event with the lanes, {}", extension), bytes, "bytes",
        fmt::format("{} events in {}; at most 32: {}", FormatCount(static_cast<uint64_t>(events)),
                    FormatBytes(std::filesystem::file_size(file)), Verdict(bytes <= 32)));
  }
}

// Milliseconds to the first picture, to the whole, and to the answer.
std::array<double, 3> OpenInWindow(const std::string& file) {
  viewer::MainWindow window;
  window.resize(1920, 1080);
  window.show();
  const auto wait_for = [](viewer::TimelineWidget& one, viewer::TimelineWidget& other) {
    while (one.view() == nullptr && other.view() == nullptr)
      QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QApplication::processEvents();
  };
  const double first = MillisecondsOf([&] {
    window.Open({file});
    wait_for(window.first_look(), window.timeline());
  });
  const double whole = first + MillisecondsOf([&] { wait_for(window.timeline(), window.timeline()); });
  const double rest = MillisecondsOf([&] {
    while (window.workspace().explanation() == nullptr)
      QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  });
  return {first, whole, whole + rest};
}

void MeasureWindow(const std::string& file, const std::string& stallscope) {
  double info = 1e12;
  double first = 0;
  double whole = 1e12;
  double answer = 1e12;
  for (int round = 0; round < kRounds; ++round) {
    info = std::min(info, BestMilliseconds({{stallscope, "info", file}}, 1).front());
    const auto [to_first, to_whole, to_answer] = OpenInWindow(file);
    first = std::max(first, to_first);
    whole = std::min(whole, to_whole);
    answer = std::min(answer, to_answer);
  }
  Row("the window's first picture, " + std::string(SplitOnce(BaseName(file), '.').second), first, "ms",
      fmt::format("at most 1000: {}", Verdict(first <= 1000)));
  AtMost("its whole timeline", whole, whole / info, "info", 1.2);
  Row("its answer", answer, "ms", fmt::format("{:.2f} times info", answer / info));
}

}  // namespace

void MeasureScale(const std::filesystem::path& folder, uint64_t events) {
  const std::string stallscope = FolderOfThisProgram() / "stallscope";
  const std::string stem = WriteFiles(folder, events);
  fmt::print("{}: 64 CPUs, 2,000 threads\n", stem);
  ComparePeers(stem, stallscope);
  MeasureMemory(stem, stallscope);
  MeasureGrowth(WriteFiles(folder, events / 10) + ".dat", stem + ".dat",
                {{"info"}, {"explain"}, {"export", "--format", "perfetto", "--force", "-o", "/dev/null"}});
  for (const char* extension : {".dat", ".etl"}) {
    MeasureWindow(stem + extension, stallscope);
    MeasureSerialShare(stem + extension);
  }
  LoadResult trace = Error{};
  const double load_ms = MillisecondsOf([&] { trace = LoadTrace({stem + ".dat"}); });
  if (!trace) throw std::runtime_error(trace.error().message);
  MeasureDrawing(*trace, 8);
  MeasurePaths(**trace);
  MeasureFirstRows(*trace, load_ms);
}

void MeasureGeneratedGrowth(const std::filesystem::path& folder, uint64_t events) {
  const std::string tenth = WriteFiles(folder, events / 10);
  const std::string whole = WriteFiles(folder, events);
  for (const char* extension : {".dat", ".etl"}) MeasureGrowth(tenth + extension, whole + extension);
}

}  // namespace stallscope::bench
