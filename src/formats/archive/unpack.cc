#include "formats/archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "base/text.h"

namespace stallscope::archive {
namespace {

using Reader = std::unique_ptr<::archive, int (*)(::archive*)>;

std::string LastError(const Reader& reader) {
  const char* message = archive_error_string(reader.get());
  return std::string(message == nullptr ? "damaged data" : Trim(message));
}

class Unpacker {
 public:
  Unpacker(const InputFile& packed, bool (*wanted)(Bytes), Problems& problems, uint64_t max_bytes)
      : packed_(packed), wanted_(wanted), problems_(problems), spool_(max_bytes) {}

  Result<std::vector<InputFile>> Run() {
    archive_read_support_filter_gzip(reader_.get());
    archive_read_support_filter_zstd(reader_.get());
    archive_read_support_format_zip(reader_.get());
    archive_read_support_format_tar(reader_.get());
    archive_read_support_format_raw(reader_.get());
    int status = archive_read_open_memory(reader_.get(), packed_.bytes.data(), packed_.bytes.size());
    archive_entry* entry = nullptr;
    while (status >= ARCHIVE_WARN && damage_.empty()) {
      status = archive_read_next_header(reader_.get(), &entry);
      if (status == ARCHIVE_EOF || status < ARCHIVE_WARN) break;
      if (const Status copied = CopyMember(NameOf(entry)); !copied) return copied.error();
    }
    if (status < ARCHIVE_WARN) damage_ = LastError(reader_);
    if (damage_.empty()) return std::move(members_);
    if (members_.empty()) return Error{"cannot unpack it: " + damage_};
    problems_.Add("truncated",
                  fmt::format("{}: the archive is cut short or damaged ({})", packed_.name, damage_));
    return std::move(members_);
  }

 private:
  std::string NameOf(archive_entry* entry) const {
    const char* path = archive_entry_pathname_utf8(entry);
    if (path == nullptr || archive_format(reader_.get()) == ARCHIVE_FORMAT_RAW) return packed_.name;
    return fmt::format("{}:{}", packed_.name, path);
  }

  // Small reads, because an error drops what the failing one had already produced.
  Bytes ReadSome() {
    const la_ssize_t size = archive_read_data(reader_.get(), piece_.data(), piece_.size());
    if (size < 0) damage_ = LastError(reader_);
    return {piece_.data(), static_cast<size_t>(std::max<la_ssize_t>(size, 0))};
  }

  Status CopyMember(std::string name) {
    Bytes piece = ReadSome();
    if (piece.empty() || !wanted_(piece)) return Done{};
    if (members_.size() == kMaxMembers)
      return Error{fmt::format("it holds more than {} traces", kMaxMembers)};
    for (; !piece.empty(); piece = ReadSome()) {
      if (Status written = spool_.Write(piece); !written) return written;
    }
    Result<InputFile> member = spool_.Finish(std::move(name));
    if (!member) return member.error();
    members_.push_back(std::move(*member));
    return Done{};
  }

  const InputFile& packed_;
  bool (*wanted_)(Bytes);
  Problems& problems_;
  Spool spool_;
  Reader reader_{archive_read_new(), archive_read_free};
  std::vector<uint8_t> piece_ = std::vector<uint8_t>(16384);
  std::vector<InputFile> members_;

  std::string damage_;
};

}  // namespace

bool IsPacked(Bytes bytes) {
  const std::string_view start = AsText(bytes);
  return start.starts_with("\x1f\x8b\x08") || start.starts_with("\x28\xb5\x2f\xfd") ||
         start.starts_with("PK\x03\x04");
}

Result<std::vector<InputFile>> Unpack(const InputFile& packed, bool (*wanted)(Bytes), Problems& problems,
                                      uint64_t max_bytes) {
  return Unpacker(packed, wanted, problems, max_bytes).Run();
}

}  // namespace stallscope::archive
