// The input is an ELF file, and also the registers and the stack of a thread that runs its code.
#include "formats/elf/call_frames.h"
#include "formats/elf/functions.h"
#include "formats/elf/unwinder.h"

namespace {

using namespace stallscope;

class FileAsSpace : public elf::AddressSpace {
 public:
  explicit FileAsSpace(Bytes bytes) : bytes_(AsText(bytes)), frames_(elf::File::FromMemory(bytes_)) {}

  std::optional<Code> CodeAt(uint64_t address) override { return Code{&frames_, address % bytes_.size()}; }
  std::unique_ptr<elf::File> OpenFileAt(uint64_t /*address*/) override {
    return elf::File::FromMemory(bytes_);
  }

 private:
  std::string bytes_;
  elf::CallFrames frames_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const Bytes bytes(data, size);
  const std::unique_ptr<elf::File> file = elf::File::FromMemory(std::string(AsText(bytes)));
  if (!file) return 0;
  const elf::Functions functions(*file, "", {});
  FileAsSpace space(bytes);
  const uint64_t code = file->code_segments().empty() ? 0 : file->code_segments().front().file_offset;
  // A few places for each input, since one unwinding costs as much as opening the file.
  constexpr uint64_t kStride = 0x180;
  const uint64_t first = std::hash<std::string_view>()(AsText(bytes)) % kStride;
  for (uint64_t offset = code + first; offset - code < 0x600; offset += kStride) {
    if (const elf::Functions::Function* function = functions.At(offset)) elf::Demangle(function->name);
    elf::UserState state{.stack_address = 0, .stack = bytes};
    state.registers.fill(offset % size & ~uint64_t{7});
    state.registers[elf::kIp] = offset;
    std::vector<uint64_t> stack(248);
    elf::Unwind(state, space, stack);
  }
  return 0;
}
