#include "symbols/cabinet.h"

#include <archive.h>

#include <fstream>
#include <memory>
#include <vector>

namespace stallscope::symbols {

Status UnpackCabinet(const std::filesystem::path& cabinet, const std::filesystem::path& file,
                     const std::function<bool()>& keep_going) {
  constexpr size_t kBlockSize = 1 << 16;
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_format_cab(reader.get());
  archive_entry* entry = nullptr;
  if (archive_read_open_filename(reader.get(), cabinet.string().c_str(), kBlockSize) != ARCHIVE_OK ||
      archive_read_next_header(reader.get(), &entry) < ARCHIVE_WARN)
    return Error{"it is not a cabinet"};
  std::ofstream out(file, std::ios::binary);
  std::vector<char> block(kBlockSize);
  la_ssize_t size = 0;
  while (out && keep_going() && (size = archive_read_data(reader.get(), block.data(), block.size())) > 0)
    out.write(block.data(), size);
  out.close();
  if (!out) return Error{"cannot write in " + file.parent_path().string()};
  if (size != 0) return Error{"the cabinet is damaged"};
  return Done{};
}

}  // namespace stallscope::symbols
