#include "import/inputs.h"

#include <algorithm>
#include <filesystem>

#include "base/system.h"
#include "formats/archive/unpack.h"

namespace stallscope {
namespace {

// A shell's pipe always has its writer. Any other might never get one, and is refused.
bool IsShellPipe(const std::string& path) {
  std::error_code ignored;
  return (path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/")) &&
         std::filesystem::is_fifo(path, ignored);
}

Result<InputFile> OpenInput(const std::string& name) {
  // Opening standard input again could wait for a writer that has already finished.
  const bool is_stdin = name == "-" || name == "/dev/stdin";
  if (is_stdin ? !IsPipe(stdin) : !IsShellPipe(name)) {
    const auto mapped = is_stdin ? MappedFile::Map(stdin) : MappedFile::Open(name);
    if (!mapped) return mapped.error();
    return InputFile{name, (*mapped)->bytes(), *mapped};
  }
  const OwnedFile opened(is_stdin ? nullptr : std::fopen(name.c_str(), "rb"), std::fclose);
  std::FILE* const pipe = is_stdin ? stdin : opened.get();
  if (pipe == nullptr) return Error{"the pipe cannot be opened"};
  archive::Spool spool;
  std::vector<uint8_t> piece(1 << 16);
  while (const size_t size = std::fread(piece.data(), 1, piece.size(), pipe)) {
    if (const Status written = spool.Write(Bytes(piece).first(size)); !written) return written.error();
  }
  Result<InputFile> file = spool.Finish(name);
  if (file && file->bytes.empty()) return Error{"the pipe is empty"};
  return file;
}

}  // namespace

Result<std::vector<InputFile>> OpenInputs(const std::vector<std::string>& paths) {
  std::vector<InputFile> files;
  for (const std::string& path : paths) {
    // A shell's wildcard beside a named file easily gives one file twice.
    std::error_code ignored;
    const auto is_same = [&](const InputFile& file) {
      return std::filesystem::equivalent(file.name, path, ignored);
    };
    if (std::ranges::any_of(files, is_same)) continue;
    Result<InputFile> file = OpenInput(path);
    if (!file) return Error{path + ": " + file.error().message};
    files.push_back(std::move(*file));
  }
  return files;
}

}  // namespace stallscope
