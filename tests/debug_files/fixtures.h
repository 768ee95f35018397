// The PDBs in this folder with what LLVM's tools say of them, and ETL files whose stacks point into one.
#pragma once

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "builders/etl_writer.h"
#include "support/traces.h"

namespace stallscope::testing {

struct PdbFixture {
  explicit PdbFixture(const std::string& name = "game")
      : bytes(ReadFile(SourcePath("tests/debug_files/") + name + ".pdb")) {
    constexpr uint64_t kCodeStart = 0x1000;
    std::istringstream lines(ReadFile(SourcePath("tests/debug_files/") + name + ".txt"));
    lines >> id;
    for (std::string first, rest; lines >> first >> std::ws && std::getline(lines, rest);) {
      if (first == "function") {
        starts[rest.substr(rest.find(' ') + 1)] = kCodeStart + std::stoull(rest, nullptr, 16);
      } else {
        frames[std::stoull(first, nullptr, 16)] = rest;
      }
    }
  }

  // Of the function whose mangled name holds `name`.
  uint64_t StartOf(std::string_view name) const {
    for (const auto& [mangled, start] : starts) {
      if (mangled.find(name) != std::string::npos) return start;
    }
    throw std::runtime_error("no such function");
  }
  // The first byte whose frames start with `text`.
  uint64_t OffsetOf(std::string_view text) const {
    for (const auto& [offset, chain] : frames) {
      if (chain.starts_with(text)) return offset;
    }
    throw std::runtime_error("no such frame");
  }

  std::string bytes;
  std::string id;
  std::map<std::string, uint64_t> starts;
  std::map<uint64_t, std::string> frames;  // "function:line", innermost first.
};

// Images, samples and stacks of one process. It can stand alone, or be merged with a Scenario's ETL.
class SampledEtl {
 public:
  static constexpr int32_t kPid = 100;
  static constexpr uint64_t kBase = 0x1'4000'0000;

  explicit SampledEtl(uint32_t cpus = 2) : writer_({.cpus = cpus}) {}

  void LoadImage(Time ts, uint64_t base, const std::string& path, const std::string& pdb = {},
                 const std::string& id = {}) {
    WriteImage(ts, 3, 10, base, path);
    if (pdb.empty()) return;
    const std::string guid = id.substr(0, 8) + "-" + id.substr(8, 4) + "-" + id.substr(12, 4) + "-" +
                             id.substr(16, 4) + "-" + id.substr(20, 12);
    writer_.Classic(
        {ts}, "b3e675d7-2554-4f18-830b-2762732560de", 36, 0,
        Bytes().U64(base).U32(kPid).Guid(guid).U32(std::stoul(id.substr(32), nullptr, 16)).Text(pdb));
  }
  void UnloadImage(Time ts, uint64_t base, const std::string& path) { WriteImage(ts, 20, 2, base, path); }

  // `stack` is innermost first.
  void Sample(Time ts, uint32_t cpu, int32_t tid, const std::vector<uint64_t>& stack, bool in_dpc = false) {
    writer_.Kernel({ts, cpu}, builders::EtlWriter::kPerfInfo, 15, 46, 2,
                   Bytes().U64(stack.front()).U32(tid).U16(1).U16(in_dpc ? 1 : 0));
    Stack(ts, cpu, tid, stack);
  }
  void Stack(Time ts, uint32_t cpu, int32_t tid, const std::vector<uint64_t>& stack) {
    Bytes payload;
    payload.U64(writer_.TicksOf(ts)).U32(tid == 0 ? 0 : kPid).U32(tid);
    for (const uint64_t address : stack) payload.U64(address);
    writer_.Kernel({ts, cpu}, builders::EtlWriter::kPerfInfo, 24, 32, 2, payload);
  }
  std::string Finish() { return writer_.Finish(); }

 private:
  using Bytes = builders::ByteWriter;

  void WriteImage(Time ts, uint8_t group, uint8_t opcode, uint64_t base, const std::string& path) {
    writer_.Kernel({ts}, builders::EtlWriter::kSystem, group, opcode, 3,
                   Bytes().U64(base).U64(0x10000).U32(kPid).Zeros(12).U64(0).Zeros(16).Wide(path));
  }

  builders::EtlWriter writer_;
};

// Ten samples of game.exe, a millisecond apart: six in Touch, inlined in Collide, inlined in Physics; three
// in Draw; and one in Start, which called them.
inline std::string SampledGame(const PdbFixture& pdb) {
  SampledEtl etl;
  etl.LoadImage(0, SampledEtl::kBase, "C:\\game\\game.exe", "C:\\game\\game.pdb", pdb.id);
  const auto at = [&](const char* frame) { return SampledEtl::kBase + pdb.OffsetOf(frame); };
  for (int i = 1; i <= 10; ++i) {
    // A call returns to the first byte of the next line.
    if (i <= 6) etl.Sample(i * kMs, 0, 104, {at("game::Body::Touch:9"), at("Start:36")});
    if (i > 6 && i < 10) etl.Sample(i * kMs, 0, 104, {at("game::Draw"), at("Start:37")});
    if (i == 10) etl.Sample(i * kMs, 0, 104, {at("Start:37")});
  }
  return etl.Finish();
}

}  // namespace stallscope::testing
