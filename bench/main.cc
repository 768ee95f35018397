// stallscope-bench FOLDER PART [EVENTS]. docs/performance.md has the method and the latest figures.
#include <fmt/format.h>
#include <unistd.h>

#include <QApplication>
#include <map>
#include <ranges>

#include "analysis/causes/explain.h"
#include "base/process.h"
#include "base/text.h"
#include "builders/game.h"
#include "filtering.h"
#include "growth.h"
#include "import/load.h"
#include "measure.h"
#include "report/path_story.h"
#include "scale.h"
#include "viewer/widgets/appearance.h"
#include "viewing.h"
#include "workload.h"

namespace stallscope::bench {
namespace {

struct Shape {
  const char* name;
  uint32_t cpus;
  uint32_t threads;
};
constexpr Shape kShapes[] = {{"ping-pong", 2, 4}, {"migrating", 16, 400}};

void MeasureLoading(const std::string& dat, const std::string& etl, uint64_t events) {
  const std::string stallscope = FolderOfThisProgram() / "stallscope";
  const std::string peer = FolderOfThisProgram() / "bench-peer";
  const std::vector<Command> commands{{peer, "sum", dat},
                                      {peer, "tracecmd", dat},
                                      {stallscope, "info", dat},
                                      {stallscope, "info", etl},
                                      {stallscope, "explain", dat}};
  const std::vector<double> time = BestMilliseconds(commands);
  Row("limit: sum of the trace.dat's words", time[0], "ms");
  Row("peer: libtracecmd loop", time[1], "ms");
  Row("info, trace.dat", time[2], "ms",
      fmt::format("{:.2f} times as fast as the peer; at least 2: {}", time[1] / time[2],
                  Verdict(time[1] >= 2 * time[2])));
  Row("info, ETL", time[3], "ms",
      fmt::format("{:.2f} times the trace.dat; at most 1.5: {}", time[3] / time[2],
                  Verdict(time[3] <= 1.5 * time[2])));
  Row("explain, trace.dat", time[4], "ms",
      fmt::format("{:.2f} times the load; at most 3: {}", time[4] / time[2],
                  Verdict(time[4] <= 3 * time[2])));
  for (const auto& [index, name] : {std::pair(1, "peer"), {2, "trace.dat"}, {3, "ETL"}}) {
    const double bytes = CostOf(commands[index]).bytes / static_cast<double>(events);
    Row(fmt::format("memory an event, {}", name), bytes, "bytes",
        index == 1 ? "" : fmt::format("at most 48: {}", Verdict(bytes <= 48)));
  }
}

// A simulated game, of which one frame in twelve is late.
void MeasureExplaining(builders::Shape shape, const std::filesystem::path& folder) {
  const builders::Game game = builders::SimulateGame({.shape = shape, .frames = 10'000});
  const std::string stallscope = FolderOfThisProgram() / "stallscope";
  for (const auto& [system, extension] :
       {std::pair(builders::System::kLinux, "dat"), {builders::System::kWindows, "etl"}}) {
    const std::string file = folder / fmt::format("{}.{}", NameOf(shape), extension);
    Write(file, game.scenario.Write(system));
    sync();
    const LoadResult trace = LoadTrace({file});
    if (!trace) throw std::runtime_error(trace.error().message);
    fmt::print("{}.{}: {} frames, {} events\n", NameOf(shape), extension, FormatCount(game.frames.size()),
               FormatCount((*trace)->info.events));
    const std::vector<double> time =
        BestMilliseconds({{stallscope, "info", file}, {stallscope, "explain", file, "--json"}});
    Row("peer: info, which only loads", time[0], "ms");
    Row("explain", time[1], "ms",
        fmt::format("{:.2f} times the load; at most 1.5: {}", time[1] / time[0],
                    Verdict(time[1] <= 1.5 * time[0])));
    double slowest = 0;
    const Explanation explanation = Explain(**trace, *FindFrames(**trace, {}));
    for (const LateFrame& late : explanation.late_frames)
      slowest =
          std::max(slowest, MillisecondsOf([&] {
                     TellStory(**trace, AccountFor(**trace, explanation.frames, late.frame, &explanation));
                   }));
    Row("a late frame's path, slowest", slowest, "ms", fmt::format("under 50: {}", Verdict(slowest < 50)));
  }
}

void MeasureTables(const Shape& shape, const std::filesystem::path& folder, uint64_t events) {
  const std::string file = folder / fmt::format("{}-{}.dat", shape.name, events);
  Write(file, MakeWorkload(shape.cpus, shape.threads, events).ToTraceDat({}));
  sync();
  const LoadResult trace = LoadTrace({file});
  if (!trace) throw std::runtime_error(trace.error().message);
  fmt::print("{}: {} events\n", shape.name, FormatCount(events));
  MeasureFiltering(*trace);
}

void Measure(const Shape& shape, const std::filesystem::path& folder, uint64_t events) {
  const std::string stem = folder / fmt::format("{}-{}", shape.name, events);
  {
    const builders::Scenario workload = MakeWorkload(shape.cpus, shape.threads, events);
    Write(stem + ".dat", workload.ToTraceDat({}));
    Write(stem + ".etl", workload.ToEtl({.buffer_size = 65536}));
  }
  sync();  // So that writing the files back does not run beside the measurements.
  fmt::print("{}: {} events, {} CPUs, {} threads; trace.dat {} MB, ETL {} MB\n", shape.name,
             FormatCount(events), shape.cpus, shape.threads,
             std::filesystem::file_size(stem + ".dat") / 1'000'000,
             std::filesystem::file_size(stem + ".etl") / 1'000'000);
  MeasureLoading(stem + ".dat", stem + ".etl", events);
  const LoadResult trace = LoadTrace({stem + ".dat"});
  if (!trace) throw std::runtime_error(trace.error().message);
  MeasureDrawing(*trace, 16);
  MeasurePaths(**trace);
}

}  // namespace
}  // namespace stallscope::bench

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a benchmark may simply abort.
  using namespace stallscope;
  const std::string_view part = count > 2 ? words[2] : "";
  const std::map<std::string_view, uint64_t> usual_events{
      {"analyse", 5'000'000}, {"explain", 0}, {"filter", 10'000'000},
      {"growth", 10'000'000}, {"real", 0},    {"scale", 100'000'000}};
  const std::optional<uint64_t> events = !usual_events.contains(part) ? std::nullopt
                                         : count > 3                  ? ParseNumber<uint64_t>(words[3])
                                                                      : usual_events.at(part);
  if (!events) {
    fmt::print(stderr, "usage: stallscope-bench FOLDER {} [EVENTS]\n",
               fmt::join(std::views::keys(usual_events), "|"));
    return 2;
  }
  std::filesystem::create_directories(words[1]);
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qputenv("XDG_CONFIG_HOME", std::filesystem::absolute(words[1]).c_str());  // The window keeps recent files.
  const QApplication application(count, words);
  viewer::SetUpAppearance();
  if (part == "analyse") {
    for (const bench::Shape& shape : bench::kShapes) bench::Measure(shape, words[1], *events);
  } else if (part == "explain") {
    for (const builders::Shape shape : {builders::Shape::kPool, builders::Shape::kInFlight})
      bench::MeasureExplaining(shape, words[1]);
  } else if (part == "growth") {
    bench::MeasureGeneratedGrowth(words[1], *events);
  } else if (part == "real") {
    for (const char* name : {"game", "build", "server"})  // As real.py has recorded them.
      bench::MeasureGrowth(fmt::format("{}/{}-1.dat", words[1], name),
                           fmt::format("{}/{}-10.dat", words[1], name));
  } else if (part == "scale") {
    bench::MeasureScale(words[1], *events);
  } else {
    bench::MeasureTables(bench::kShapes[1], words[1], *events);
  }
  return 0;
}
