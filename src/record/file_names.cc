#include "record/file_names.h"

#include <fmt/chrono.h>

#include "base/mapped_file.h"
#include "base/replace_file.h"
#include "formats/etl/file.h"
#include "formats/tracedat/file.h"
#include "formats/tracedat/journal.h"
#include "record/recorder.h"

namespace stallscope::record {
namespace {

enum class OldFile : uint8_t { kNothing, kOwnRecording, kOtherRecording, kOther };

OldFile OldFileAt(const std::filesystem::path& path) {
  using enum OldFile;
  using namespace std::string_view_literals;
  if (!HoldsData(path)) return kNothing;
  const auto mapped = MappedFile::Open(path.string());
  if (!mapped) return kOther;
  const Bytes bytes = (*mapped)->bytes();
  if (etl::IsEtl(bytes)) {
    constexpr std::string_view kSessionName = "S\0t\0a\0l\0l\0s\0c\0o\0p\0e\0-"sv;  // In the header.
    return AsText(bytes).substr(0, 1024).find(kSessionName) != std::string_view::npos ? kOwnRecording
                                                                                      : kOtherRecording;
  }
  if (!tracedat::IsTraceDat(bytes)) return kOther;
  if (tracedat::IsJournal(bytes)) return kOwnRecording;
  const Result<tracedat::File> file = tracedat::Open(bytes);
  return file && file->recording_version != 0 ? kOwnRecording : kOtherRecording;
}

std::filesystem::path OldNameOf(std::filesystem::path path) { return path += ".old"; }

}  // namespace

Status CheckOutput(const std::filesystem::path& output) {
  for (const std::filesystem::path& path : {output, OldNameOf(output)}) {
    const OldFile old = OldFileAt(path);
    if (old == OldFile::kNothing) break;
    if (old == OldFile::kOwnRecording) continue;
    return Error{
        fmt::format("cannot write {}: it exists and is no recording of Stallscope's; choose another name, or "
                    "give --force to replace it",
                    path.string())};
  }
  return Done{};
}

std::filesystem::path MakeRoomAt(const std::filesystem::path& output, bool force) {
  uint32_t number = 0;
  if (!force && !CheckOutput(output)) return NextSavePath(output, number);
  std::error_code error;
  if (const OldFile old = OldFileAt(output); old == OldFile::kOwnRecording || old == OldFile::kOtherRecording)
    rename(output, OldNameOf(output), error);
  return error ? NextSavePath(output, number) : output;
}

std::filesystem::path DefaultOutput(const std::filesystem::path& folder) {
  const std::string stem =
      fmt::format("{:%Y-%m-%d_%H-%M-%S}_{}", fmt::localtime(std::time(nullptr)), NameOfUser());
  std::filesystem::path path = folder / (stem + kExtension);
  std::error_code ignored;
  for (int number = 2;
       exists(path, ignored) || exists(std::filesystem::path(path) += ".stallscope.part", ignored); ++number)
    path = folder / fmt::format("{}_{}{}", stem, number, kExtension);
  return path;
}

std::filesystem::path NextSavePath(const std::filesystem::path& output, uint32_t& last_number) {
  std::filesystem::path path = output;
  std::error_code ignored;
  do {
    path.replace_filename(
        fmt::format("{}-{}{}", output.stem().string(), ++last_number, output.extension().string()));
  } while (exists(symlink_status(path, ignored)));
  return path;
}

}  // namespace stallscope::record
