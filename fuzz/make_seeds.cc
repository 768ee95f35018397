// make-seeds FOLDER PDB...: writes each harness's first inputs to FOLDER/HARNESS.
#include <map>
#include <span>

#include "base/mapped_file.h"
#include "base/process.h"
#include "builders/compress.h"
#include "builders/cuda_program.h"
#include "builders/msfz_writer.h"
#include "exercise.h"
#include "support/packed.h"
#include "symbols/pdb/msf.h"

namespace stallscope::fuzz {
namespace {

using Seeds = std::map<std::string, std::vector<std::string>>;

Seeds TraceSeeds() {
  Seeds seeds{{"etl", EtlSeeds()},
              {"json", JsonSeeds()},
              {"nsight", {builders::SampleCudaProgram().ToNsight()}},
              {"perfetto", PerfettoSeeds()},
              {"perf", PerfSeeds()},
              {"tracedat", TraceDatSeeds()},
              {"ftrace", FtraceTextSeeds()}};
  std::vector<std::string> all;
  for (const auto& [harness, some] : seeds) all.insert(all.end(), some.begin(), some.end());
  seeds["import"] = seeds["analysis"] = all;
  return seeds;
}

void AddPackedSeeds(Seeds& seeds) {
  const std::string text = seeds["ftrace"][1];
  for (const auto compress :
       {builders::CompressXpress, builders::CompressXpressHuffman, builders::CompressLznt1})
    seeds["compression"].push_back(compress(text));
  for (const char* kind : {"gzip", "zstd", "zip", "stored", "gnutar"})
    seeds["archive"].push_back(testing::Pack(kind, {text}));
  seeds["archive"].push_back(testing::Pack("stored", {testing::Pack("gzip", {text}), "notes", text}));
}

Status AddPdbSeeds(const char* path, Seeds& seeds) {
  using enum builders::MsfzMethod;
  const auto file = MappedFile::Open(path);
  const Result<symbols::Msf> msf = file ? symbols::Msf::Open((*file)->bytes()) : file.error();
  if (!msf) return msf.error();
  seeds["pdb"].emplace_back(AsText((*file)->bytes()));
  std::vector<std::string> streams(32);
  for (size_t i = 0; i < streams.size(); ++i) streams[i] = msf->Read(i);
  for (const auto method : {kStored, kZstd, kDeflate})
    seeds["pdb"].push_back(builders::WriteMsfz(streams, method, 1000));
  return Done{};
}

}  // namespace
}  // namespace stallscope::fuzz

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a build step may simply abort.
  using namespace stallscope;
  if (count < 2) return 1;
  fuzz::Seeds seeds = fuzz::TraceSeeds();
  fuzz::AddPackedSeeds(seeds);
  seeds["jit_map"] = {"f80 100 JS:*update game.js:3\n0x1040 0x20 Builtin:Call\r\n10f0 40 \xc3\xa9\n"};
  seeds["pointer"] = {"PATH:/builds/x/game.pdb\r\n", R"(\\host\share\game.pdb)", "MSG: gone"};
  for (const char* path : std::span(words + 2, words + count)) {
    if (!fuzz::AddPdbSeeds(path, seeds)) return 1;
  }
  for (const auto& [harness, inputs] : seeds) {
    const std::filesystem::path folder = std::filesystem::path(words[1]) / harness;
    std::filesystem::create_directories(folder);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!WriteWholeFile(folder / ("seed-" + std::to_string(i)), inputs[i])) return 1;
    }
  }
  return 0;
}
