#include "record/windows/image_files.h"

#include <fmt/core.h>

#include "base/mapped_file.h"
#include "record/windows/support.h"

namespace stallscope::record {
namespace {

void ReadVersion(const std::wstring& path, ImageIdentity& identity) {
  DWORD unused = 0;
  std::vector<uint8_t> resource(GetFileVersionInfoSizeW(path.c_str(), &unused));
  void* value = nullptr;
  UINT size = 0;
  if (resource.empty() ||
      GetFileVersionInfoW(path.c_str(), 0, static_cast<DWORD>(resource.size()), resource.data()) == 0 ||
      VerQueryValueW(resource.data(), LR"(\VarFileInfo\Translation)", &value, &size) == 0 || size < 4) {
    return;
  }
  const auto [language, code_page] = Load<std::array<uint16_t, 2>>(static_cast<const uint8_t*>(value));
  const std::wstring table = Widen(fmt::format(R"(\StringFileInfo\{:04x}{:04x}\)", language, code_page));
  for (size_t i = 0; i < identity.version.size(); ++i) {
    const std::u16string_view key = ImageIdentity::kVersionKeys[i];
    const std::wstring query = table + std::wstring(key.begin(), key.end());
    if (key.empty() || VerQueryValueW(resource.data(), query.c_str(), &value, &size) == 0) continue;
    const std::u16string_view text(static_cast<const char16_t*>(value), size);
    identity.version[i] = text.substr(0, text.find(u'\0'));
  }
}

}  // namespace

std::optional<ImageIdentity> FindImageIdentity(const std::string& nt_path) {
  const std::string path =
      nt_path.starts_with(R"(\??\)") ? R"(\\?\)" + nt_path.substr(4) : R"(\\?\GLOBALROOT)" + nt_path;
  const auto file = MappedFile::Open(path);
  std::optional<ImageIdentity> identity = file ? ReadImageIdentity((*file)->bytes()) : std::nullopt;
  if (identity) ReadVersion(Widen(path), *identity);
  return identity;
}

}  // namespace stallscope::record
