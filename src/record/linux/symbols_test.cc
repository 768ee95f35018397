// Symbols of this very program, whose functions' addresses the linker gives.
#include "record/linux/symbols.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/linux/perf_records.h"
#include "support/traces.h"

namespace stallscope::record {
namespace {

using namespace tracedat;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

int Sought(int number) { return number + 1; }

uint64_t AddressOf(auto* function) { return reinterpret_cast<uint64_t>(function); }

class Symbols : public ::testing::Test {
 protected:
  template <typename Note>
  std::vector<Note> Notes() {
    symbols.Resolve();
    const std::string bytes = notes.All() + symbols.NotesFrom(0);
    return DecodeNotes<Note>({AsBytes(bytes)});
  }
  std::vector<std::string> Names() {
    std::vector<std::string> names;
    for (const SymbolNote& note : Notes<SymbolNote>()) names.push_back(note.name);
    return names;
  }
  // Those that stacks pointed into.
  std::vector<std::string> Mappings() {
    std::vector<std::string> texts;
    for (const MappingNote& note : Notes<MappingNote>())
      texts.push_back(
          fmt::format("{} {} {}+{} from {}", note.pid, note.path, note.start, note.size, note.file_offset));
    return texts;
  }
  void ReadThisProcess() {
    tasks.ReadThread(getpid(), ReadText("/proc/self/stat"));
    tasks.ReadMaps(getpid(), ReadText("/proc/self/maps"));
  }

  NoteBook notes;
  UserSymbols symbols;
  TaskTable tasks{notes, symbols};
};

TEST_F(Symbols, OnlyTheFunctionsThatStacksPointIntoAreKeptEachOnce) {
  ReadThisProcess();
  for (const uint64_t address : {AddressOf(Sought), AddressOf(Sought) + 2, uint64_t{16}})
    tasks.OnAddress(1, getpid(), address);
  EXPECT_THAT(Names(), ElementsAre("stallscope::record::(anonymous namespace)::Sought(int)"));
  const std::string notes_of_file =
      testing::RunProgram({"readelf", "--notes", LinkTarget("/proc/self/exe")}).out;
  EXPECT_THAT(notes_of_file, ::testing::HasSubstr("Build ID: " + Notes<ModuleNote>().at(0).build_id + "\n"));
}

TEST_F(Symbols, AStrippedLibraryGivesThePublicNameOfAnExportedFunction) {
  ReadThisProcess();
  tasks.OnAddress(1, getpid(), AddressOf(getppid));
  EXPECT_THAT(Names(), ElementsAre("getppid"));
}

TEST_F(Symbols, AFileThatIsCutOrNoElfGivesNoNames) {
  const testing::ScratchFolder scratch;
  const std::string program = testing::ReadFile("/proc/self/exe");
  for (const std::string& content :
       {std::string(), std::string("#!/bin/sh"), program.substr(0, 40), program.substr(0, 5000)}) {
    const std::string path = scratch.Write("file", content);
    const std::unique_ptr<elf::File> file = elf::File::Open(path);
    EXPECT_TRUE(!file || elf::Functions(*file, path, {""}).At(program.size() / 4) == nullptr);
  }
  EXPECT_EQ(elf::Demangle("f"), "f");
  EXPECT_EQ(elf::Demangle("_Znonsense"), "_Znonsense");
}

TEST(Demangling, ANameThatDoublesWithEachParameterStaysAsItIs) {
  std::string name = "_Z1f1AIiiE";
  for (const char earlier : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    if (earlier == '1') {
      EXPECT_EQ(elf::Demangle(name), "f(A<int, int>, A<A<int, int>, A<int, int> >)");
    }
    name += fmt::format("S_IS{0}_S{0}_E", earlier);
  }
  EXPECT_EQ(elf::Demangle(name), name);
}

TEST_F(Symbols, MappingsAreSplitByLaterOnesCopiedByForkAndDroppedByExec) {
  constexpr int32_t kParent = INT32_MAX - 1;  // No process has these numbers.
  constexpr int32_t kChild = INT32_MAX;
  tasks.ReadThread(kParent, fmt::format("{} (a) b (c) S 1 0 0 0 -1 0", kParent));
  EXPECT_EQ(Notes<ThreadNote>().at(0).name, "a) b (c");
  tasks.OnMap(kParent, {1, 100, 100, 1000, 0, "/old"});
  tasks.OnMap(kParent, {2, 120, 10, 0, 0, "//anon"});
  tasks.OnFork(3, kChild, kChild, kParent, kParent);
  tasks.OnExec(4, kParent, "other");
  tasks.OnAddress(5, kParent, 110);
  EXPECT_THAT(Mappings(), IsEmpty());
  for (const uint64_t address : {99, 119, 120, 130, 200}) tasks.OnAddress(5, kChild, address);
  EXPECT_THAT(Mappings(),
              ElementsAre("2147483647 /old 100+20 from 1000", "2147483647 [generated code] 120+10 from 120",
                          "2147483647 /old 130+70 from 1030"));
  tasks.OnExit(6, kChild);
  notes.ForgetThoseEndedBefore(6);
  EXPECT_EQ(Mappings().size(), 3);
  notes.ForgetThoseEndedBefore(7);
  EXPECT_THAT(Mappings(), IsEmpty());
  EXPECT_EQ(Notes<ProcessNote>().size(), 1);
}

TEST_F(Symbols, AStackEndsWhereItsWalkStraysIntoData) {
  ReadThisProcess();
  const uint64_t code = AddressOf(Sought);
  const std::vector<uint64_t> kept{0xFFFF'0010, 0xFFFF'0020 - 1, code, code + 1, kStackCutShort};
  for (const uint64_t data : {uint64_t{0x64726F7773736170}, uint64_t{UINT64_MAX}}) {
    const std::vector<uint64_t> walk{
        PERF_CONTEXT_KERNEL, 0xFFFF'0010, 0xFFFF'0020, PERF_CONTEXT_USER, code, code + 2, data,
        data - 9000,         code};
    builders::ByteWriter sample;
    sample.U32(PERF_RECORD_SAMPLE).U16(PERF_RECORD_MISC_KERNEL).U16(48 + 8 * walk.size());
    sample.U64(1).U64(walk[1]).U32(getpid()).U32(getpid()).U64(5).U64(walk.size());
    for (const uint64_t address : walk) sample.U64(address);
    KernelSymbols kernel;
    PerfRecords perf(tasks, kernel);
    perf.Add(0, AsBytes(sample.bytes));
    std::vector<OwnRecord> records;
    perf.Release(kMaxTime, records);
    EXPECT_EQ(records.at(0).stack, kept);
  }
}

TEST(KernelSymbols, KeepsTheLineOfEachFunctionAskedForOnce) {
  KernelSymbols symbols;
  symbols.Load("ff30 t last\t[module]\nff10 T first\nff20 T unused\n");
  for (const uint64_t address : {0xFF00, 0xFF1F, 0xFF10, 0xFF30}) symbols.Want(address);
  EXPECT_EQ(symbols.lines(), "ff10 T first\nff30 t last\t[module]\n");
}

}  // namespace
}  // namespace stallscope::record
