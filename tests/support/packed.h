// Archives of up to 1 MiB, written by libarchive.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <vector>

namespace stallscope::testing {

// `kind` is "gzip", "zstd", "zip", "stored" for a zip without compression, or "ustar" or "gnutar".
inline std::string Pack(std::string_view kind, const std::vector<std::string>& members) {
  std::string packed(1 << 20, '\0');
  size_t size = 0;
  ::archive* writer = archive_write_new();
  const std::string name(kind == "stored" ? "zip" : kind);
  const bool is_filter = kind == "gzip" || kind == "zstd";
  archive_write_set_format_by_name(writer, is_filter ? "raw" : name.c_str());
  if (is_filter) archive_write_add_filter_by_name(writer, name.c_str());
  if (kind == "stored") archive_write_zip_set_compression_store(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, packed.data(), packed.size(), &size);
  for (const std::string& member : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, std::to_string(&member - members.data()).c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, static_cast<int64_t>(member.size()));
    archive_write_header(writer, entry);
    archive_write_data(writer, member.data(), member.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return packed.substr(0, size);
}

}  // namespace stallscope::testing
