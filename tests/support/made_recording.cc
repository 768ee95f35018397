#include "support/made_recording.h"

#include <stdexcept>

#include "base/mapped_file.h"
#include "support/paths.h"

namespace stallscope::testing {
namespace {

using namespace std::string_literals;
using namespace tracedat;

constexpr uint32_t kCpus = 2;
constexpr uint32_t kPageSize = 4096;

constexpr const char* kHeaderPage =
    "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
    "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
    "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
    "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

void AddNotes(MadeRecording& made) {
  made.AddNote(ProcessNote{0, 10, 1, "game --fast"});
  made.AddNote(ThreadNote{0, 10, 10, false, "game"});
  made.AddNote(ThreadNote{0, 11, 10, false, "game"});
  made.AddNote(GivenNameNote{0, 11, "Render thread"});
  made.AddNote(ThreadNote{0, 20, 20, false, "editor"});
  made.AddNote(MappingNote{0, 200, 10, 0x5000, 0x1000, 0x2000, 1, "/opt/game"});
  made.AddNote(ModuleNote{1, "c0ffee"});
  made.AddNote(SymbolNote{1, 0x2100, 0x10, "main"});
  made.AddNote(SymbolNote{1, 0x2200, 0x10, "Draw()"});
  made.AddNote(MissingNote{"heat", "it is cold", "wait for summer"});
  made.AddNote(FocusNote{0, 20});
  made.AddNote(TargetNote{10});
  made.kernel_symbols = "ffffffff81000000 T schedule\n";
}

}  // namespace

MadeRecording::MadeRecording()
    : pages_(kCpus, kPageSize),
      journal_(StartJournal({kPageSize, kCpus, "Linux made 6.1 x86_64", kHeaderPage, "# no header\n"})) {}

const std::string& MadeRecording::Flush() {
  journal_ += NotesEntry(std::exchange(notes_, {})) + KernelSymbolsEntry(std::exchange(kernel_symbols, {}));
  for (uint32_t cpu = 0; cpu < kCpus; ++cpu) journal_ += PagesEntry(Buffer::kOwn, cpu, pages_.Take(cpu));
  return journal_;
}

std::string AsTraceDat(std::string_view journal) {
  const Result<Journal> entries = SplitJournal({AsBytes(journal)});
  if (!entries) throw std::runtime_error(entries.error().message);
  std::string file;
  const auto append = [&](std::string_view bytes) -> Status { return file += bytes, Done{}; };
  return WriteTraceDat(*entries, append) ? file : "";
}

std::string FrozenRecording(std::string_view name) {
  const auto file = MappedFile::Open(SourcePath("tests/frozen/").append(name));
  if (!file) throw std::runtime_error(file.error().message);
  return std::string(AsText((*file)->bytes()));
}

std::string JournalOfEverything() {
  MadeRecording made;
  AddNotes(made);
  const auto add = [&](Time ts, OwnEvent event, int32_t tid, std::array<int64_t, 4> numbers = {},
                       std::string texts = {}, std::vector<uint64_t> stack = {}) {
    made.Add({ts, event, tid == 11 ? 1U : 0U, 10, tid, numbers, std::move(texts), std::move(stack)});
  };
  add(100, OwnEvent::kFrame, 10, {}, "Frame");
  add(110, OwnEvent::kZoneBegin, 10, {}, "Update");
  add(200, OwnEvent::kSample, 10, {}, {}, {0x520F, 0x5100});
  add(210, OwnEvent::kWakeStack, 10, {}, {}, {0x5210, 0x7000});
  add(220, OwnEvent::kSwitchStack, 10, {}, {}, {0xFFFFFFFF81000010, 0x5100});
  add(190, OwnEvent::kZoneEnd, 10);  // It reached the recorder late.
  add(230, OwnEvent::kMark, 11, {}, "Level 2");
  add(240, OwnEvent::kCounter, 10, {}, "-2.5\0Enemies"s);
  add(250, OwnEvent::kReading, 10, {}, "41\0heat"s);
  add(260, OwnEvent::kFocus, 10, {10});
  add(270, OwnEvent::kInput, 10, {}, "key down\0A"s);
  add(280, OwnEvent::kInput, 10, {3, -4}, "move");
  add(300, OwnEvent::kGpuSubmit, 11, {1}, "Card\0graphics\0Shadows"s);
  add(310, OwnEvent::kGpuSubmit, 11, {2}, "Card\0graphics\0Scene"s);
  add(311, OwnEvent::kGpuDependency, 11, {2, 1});
  add(330, OwnEvent::kPresent, 11, {2, 320, 0xABC, 1});
  add(510, OwnEvent::kGpuWait, 11, {2, 340, 0});
  add(520, OwnEvent::kGpuJob, 11, {1, 305, 400, 3});
  add(521, OwnEvent::kGpuJob, 11, {2, 410, 500, 3});
  add(600, OwnEvent::kFrame, 10, {}, "Frame");
  add(700, OwnEvent::kLost, 10, {7, 690}, "samples");
  return made.Flush();
}

}  // namespace stallscope::testing
