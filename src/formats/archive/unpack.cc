#include "formats/archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"

namespace stallscope::archive {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;

bool IsGzip(Bytes bytes) { return AsText(bytes).starts_with("\x1f\x8b\x08"); }

// libarchive's filter for gzip does not check the CRC, and drops its last 64 KiB when the data is cut.
class GzipReader {
 public:
  explicit GzipReader(Bytes packed) : rest_(packed), status_(inflateInit2(&stream_, 16 + MAX_WBITS)) {}
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;
  ~GzipReader() { inflateEnd(&stream_); }

  // Fills `piece` unless the data ends first.
  Bytes Read(std::span<uint8_t> piece) {
    stream_.next_out = piece.data();
    stream_.avail_out = static_cast<uInt>(piece.size());
    while (status_ == Z_OK && stream_.avail_out > 0) {
      stream_.next_in = rest_.data();
      stream_.avail_in = static_cast<uInt>(std::min(rest_.size(), kPieceBytes));
      status_ = inflate(&stream_, Z_NO_FLUSH);
      rest_ = rest_.subspan(stream_.next_in - rest_.data());
      if (status_ == Z_STREAM_END && IsGzip(rest_)) status_ = inflateReset(&stream_);
    }
    return piece.first(piece.size() - stream_.avail_out);
  }

  std::string damage() const {
    if (status_ == Z_OK || status_ == Z_STREAM_END) return {};
    return stream_.msg == nullptr ? "its gzip data ends early" : stream_.msg;
  }

 private:
  Bytes rest_;
  z_stream stream_{};
  int status_;
};

class Unpacker {
 public:
  Unpacker(const InputFile& packed, bool (*wanted)(Bytes), Problems& problems, Allowance allowance)
      : packed_(packed), wanted_(wanted), problems_(problems), spool_(allowance.bytes, allowance.used) {}

  Result<std::vector<InputFile>> Run() {
    if (const Status copied = IsGzip(packed_.bytes) ? CopyGzip() : CopyMembers(); !copied)
      return copied.error();
    if (damage_.empty()) return std::move(members_);
    if (members_.empty()) return Error{"cannot unpack it: " + damage_};
    // zlib, libarchive and zstd tell it from other damage only by their words.
    if (damage_.find("check") != std::string::npos || damage_.find("CRC") != std::string::npos) {
      problems_.Add(
          "bad_checksum",
          fmt::format("{}: the archive fails its checksum ({}), so any figure may be wrong, and nothing "
                      "after that checksum is read",
                      packed_.name, damage_));
    } else {
      problems_.Add("truncated",
                    fmt::format("{}: the archive is cut short or damaged ({})", packed_.name, damage_));
    }
    return std::move(members_);
  }

 private:
  Status CopyGzip() {
    GzipReader gzip(packed_.bytes);
    Status copied = CopyMember(packed_.name, [&] { return gzip.Read(piece_); });
    damage_ = gzip.damage();
    return copied;
  }

  Status CopyMembers() {
    archive_read_support_filter_zstd(reader_.get());
    archive_read_support_format_zip(reader_.get());
    archive_read_support_format_tar(reader_.get());
    archive_read_support_format_raw(reader_.get());
    int status = archive_read_open_memory(reader_.get(), packed_.bytes.data(), packed_.bytes.size());
    archive_entry* entry = nullptr;
    while (status >= ARCHIVE_WARN && damage_.empty()) {
      status = archive_read_next_header(reader_.get(), &entry);
      if (status == ARCHIVE_EOF || status < ARCHIVE_WARN) break;
      cursor_ = {};
      if (Status copied = CopyMember(NameOf(entry), [this] { return ReadSome(); }); !copied) return copied;
    }
    if (status < ARCHIVE_WARN) NoteDamage();
    return Done{};
  }

  void NoteDamage() {
    const char* message = archive_error_string(reader_.get());
    damage_ = message == nullptr ? "damaged data" : Trim(message);
  }

  std::string NameOf(archive_entry* entry) const {
    const char* path = archive_entry_pathname_utf8(entry);
    if (path == nullptr || archive_format(reader_.get()) == ARCHIVE_FORMAT_RAW) return packed_.name;
    return fmt::format("{}:{}", packed_.name, path);
  }

  void ReadBlock() {
    const void* data = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(reader_.get(), &data, &size, &offset);
    cursor_.is_last = status != ARCHIVE_OK;
    if (status < ARCHIVE_OK) NoteDamage();
    // A zip that is cut just after a member gives the last block together with its error.
    if (data != nullptr) cursor_.block = {static_cast<const uint8_t*>(data), size};
    cursor_.hole = std::max<int64_t>(offset - cursor_.position, 0);
  }

  // By blocks, because an error in archive_read_data drops what that call had already produced.
  Bytes ReadSome() {
    std::span<uint8_t> room = piece_;
    while (!room.empty() && (cursor_.hole > 0 || !cursor_.block.empty() || !cursor_.is_last)) {
      const size_t size = std::min(room.size(), cursor_.hole > 0 ? cursor_.hole : cursor_.block.size());
      if (size == 0) {
        ReadBlock();
      } else if (cursor_.hole > 0) {
        std::ranges::fill(room.first(size), 0);
        cursor_.hole -= size;
      } else {
        std::ranges::copy(cursor_.block.first(size), room.begin());
        cursor_.block = cursor_.block.subspan(size);
      }
      room = room.subspan(size);
      cursor_.position += static_cast<int64_t>(size);
    }
    return Bytes(piece_).first(piece_.size() - room.size());
  }

  template <typename Read>
  Status CopyMember(std::string name, Read read) {
    Bytes piece = read();
    if (piece.empty() || !wanted_(piece)) return Done{};
    if (members_.size() == kMaxMembers)
      return Error{fmt::format("it holds more than {} traces", kMaxMembers)};
    for (; !piece.empty(); piece = read()) {
      if (Status written = spool_.Write(piece); !written) return written;
    }
    Result<InputFile> member = spool_.Finish(std::move(name));
    if (!member) return member.error();
    members_.push_back(std::move(*member));
    return Done{};
  }

  struct Cursor {
    int64_t position = 0;
    size_t hole = 0;  // The zeros of a sparse file that come before the block.
    Bytes block;
    bool is_last = false;
  };

  const InputFile& packed_;
  bool (*wanted_)(Bytes);
  Problems& problems_;
  Spool spool_;
  std::unique_ptr<::archive, int (*)(::archive*)> reader_{archive_read_new(), archive_read_free};
  Cursor cursor_;
  std::vector<uint8_t> piece_ = std::vector<uint8_t>(kPieceBytes);
  std::vector<InputFile> members_;
  std::string damage_;
};

}  // namespace

bool IsPacked(Bytes bytes) {
  using namespace std::string_view_literals;
  constexpr size_t kTarMagicAt = 257;
  const std::string_view start = AsText(bytes);
  const std::string_view tar = start.substr(std::min(start.size(), kTarMagicAt));
  return IsGzip(bytes) || start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("PK\x03\x04") ||
         tar.starts_with("ustar\00000"sv) || tar.starts_with("ustar  \0"sv);
}

Result<std::vector<InputFile>> Unpack(const InputFile& packed, bool (*wanted)(Bytes), Problems& problems,
                                      Allowance allowance) {
  return Unpacker(packed, wanted, problems, allowance).Run();
}

}  // namespace stallscope::archive
