// bench-json FOLDER [MEGABYTES]: loads a PyTorch trace and a plain Chrome one of that size, beside simdjson.
// bench-json --peer FILE: a bare pass of simdjson over the fields that an import reads.
#include <fmt/core.h>
#include <simdjson.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "measure.h"

namespace stallscope::bench {
namespace {

int PassWithSimdjson(const char* path) {
  const simdjson::padded_string text = simdjson::padded_string::load(path);
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document = parser.iterate(text);
  double sum = 0;
  for (simdjson::ondemand::object event : document["traceEvents"]) {
    for (simdjson::ondemand::field field : event) {
      const simdjson::ondemand::raw_json_string key = field.key();
      if (key == "ph" || key == "cat" || key == "name") {
        sum += static_cast<double>(field.value().get_string().value().size());
      } else if (key == "ts" || key == "dur" || key == "pid" || key == "tid" || key == "id") {
        sum += field.value().get_double();
      } else if (key == "args") {
        for (simdjson::ondemand::field argument : field.value().get_object()) {
          if (argument.key() == "correlation" || argument.key() == "stream" || argument.key() == "device")
            sum += argument.value().get_double();
        }
      }
    }
  }
  fmt::print("sum {}\n", sum);
  return 0;
}

// Two operators, their launch and its kernel, laid out as Kineto does.
std::string PyTorchEvents(uint64_t turn) {
  const uint64_t ts = 4'000'000'000'000 + turn * 40;
  std::string text;
  const auto add = [&](const char* category, const std::string& name, int pid, uint64_t after, int dur,
                       const std::string& args) {
    text += fmt::format(R"(
  {{
    "ph": "X", "cat": "{}", "name": "{}", "pid": {}, "tid": {},
    "ts": {}.{:03}, "dur": {}.125,
    "args": {{
      "External id": {}, {}
    }}
  }},)",
                        category, name, pid, pid == 0 ? 7 : pid + turn / 1000 % 2, ts + after, turn % 500,
                        dur, turn, args);
  };
  const std::string of_operator = fmt::format(R"("Record function id": 0, "Ev Idx": {})", turn);
  add("cpu_op", fmt::format("aten::outer{}", turn % 40), 1102, 0, 30, of_operator);
  add("cpu_op", fmt::format("aten::inner{}", turn % 70), 1102, 2, 20, of_operator);
  add("cuda_runtime", "cudaLaunchKernel", 1102, 5, 6, fmt::format(R"("cbid": 211, "correlation": {})", turn));
  add("kernel",
      fmt::format("void at::native::vectorized_elementwise_kernel<4, at::native::Functor{}<float>, "
                  "at::detail::Array<char*, 3> >(int)",
                  turn % 50),
      0, 15, 25,
      fmt::format(
          R"("queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {}, "registers per thread": 30, "grid": [4, 106, 1], "block": [128, 1, 1])",
          turn));
  for (const char phase : {'s', 'f'}) {
    text += fmt::format(R"(
  {{
    "ph": "{}", "id": {}, "pid": 0, "tid": 7, "ts": {}.000,
    "cat": "ac2g", "name": "ac2g"
  }},)",
                        phase, turn, ts + 5);
  }
  return text;
}

// Short events of sixteen threads, each written when it ends.
std::string ChromeEvents(uint64_t turn) {
  std::string text;
  for (uint64_t depth = 4; depth > 0; --depth) {
    text += fmt::format(
        R"({{"name":"Task{}","cat":"work","ph":"X","pid":1,"tid":{},"ts":{}.{:03},"dur":{}}},{})",
        (turn + depth) % 200, turn % 16 + 1, 1'000'000 + turn * 2 + depth, turn % 997, 20 - 3 * depth, '\n');
  }
  return text;
}

void MeasureJson(const std::string& path, uint64_t bytes, std::string (*events)(uint64_t)) {
  {
    std::ofstream file(path, std::ios::binary);
    file << R"({"traceEvents": [)";
    for (uint64_t turn = 1, written = 0; written < bytes; ++turn) {
      const std::string text = events(turn);
      file << text;
      written += text.size();
    }
    file << R"({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "bench"}}]})";
  }
  sync();
  fmt::print("{}: {} MB\n", path, bytes / 1'000'000);
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  const Command load{self.parent_path() / "stallscope", "info", path};
  // simdjson takes no document of 4 GiB.
  const bool has_peer = bytes < simdjson::SIMDJSON_MAXSIZE_BYTES;
  const double memory = CostOf(load).bytes;
  Row("memory", memory / 1e6, "MB",
      fmt::format("less than the file: {}", Verdict(memory < static_cast<double>(bytes))));
  if (!has_peer) return Row("info", MillisecondsOf([&] { OutputOf(load); }), "ms");
  const std::vector<double> time = BestMilliseconds({{self, "--peer", path}, load});
  Row("peer: a bare simdjson pass", time[0], "ms");
  Row("info", time[1], "ms",
      fmt::format("{:.2f} times the peer; at most 3: {}", time[1] / time[0],
                  Verdict(time[1] <= 3 * time[0])));
}

}  // namespace
}  // namespace stallscope::bench

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a benchmark may simply abort.
  using namespace stallscope;
  if (count == 3 && std::string_view(words[1]) == "--peer") return bench::PassWithSimdjson(words[2]);
  const std::optional<uint64_t> megabytes = count > 2 ? ParseNumber<uint64_t>(words[2]) : 500;
  if (count < 2 || !megabytes) return std::fputs("usage: bench-json FOLDER [MEGABYTES]\n", stderr), 2;
  for (const auto& [name, events] :
       {std::pair("pytorch.json", &bench::PyTorchEvents), {"chrome.json", &bench::ChromeEvents}}) {
    const std::filesystem::path path = std::filesystem::path(words[1]) / name;
    bench::MeasureJson(path, *megabytes * 1'000'000, events);
    std::filesystem::remove(path);
  }
  return 0;
}
