// elfutils does not build for Windows, so there no file opens, and nothing else here is reached.
#include "formats/elf/call_frames.h"
#include "formats/elf/functions.h"

namespace stallscope::elf {

std::unique_ptr<File> File::Open(const std::string& /*path*/) { return nullptr; }
std::unique_ptr<File> File::OwnVdso() { return nullptr; }
File::~File() = default;

CallFrames::CallFrames(std::unique_ptr<File> file) : file_(std::move(file)) {}
CallFrames::~CallFrames() = default;
const FrameRule* CallFrames::RuleAt(uint64_t /*file_offset*/) { return nullptr; }
CallFrames::Call CallFrames::CallBefore(uint64_t /*file_offset*/,
                                        const std::function<std::unique_ptr<File>()>& /*reopen*/) {
  return {};
}
bool CallFrames::IsStub(uint64_t /*file_offset*/) const { return false; }

Functions::Functions(const File& /*file*/, const std::string& /*path*/,
                     const std::vector<std::string>& /*roots*/) {}
std::string Demangle(const std::string& name) { return name; }

}  // namespace stallscope::elf
