#include "record/windows/settings.h"

// clang-format off: the second needs the first.
#include "record/windows/support.h"
#include <bcrypt.h>
// clang-format on
#include <fmt/core.h>

#include "base/text.h"

namespace stallscope::record {
namespace {

// As EventSource and TraceLogging make it: SHA-1 of a fixed prefix and the name in capitals, in UTF-16BE.
etl::Guid GuidOfProviderName(std::string_view name) {
  std::wstring capitals = Widen(name);
  const auto size = static_cast<int>(capitals.size());
  LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_UPPERCASE, capitals.data(), size, capitals.data(), size, nullptr,
                nullptr, 0);
  std::vector<UCHAR> bytes{0x48, 0x2C, 0x2D, 0xB2, 0xC3, 0x90, 0x47, 0xC8,
                           0x87, 0xF8, 0x1A, 0x15, 0xBF, 0xC1, 0x30, 0xFB};
  for (const wchar_t unit : capitals)
    bytes.insert(bytes.end(), {static_cast<UCHAR>(unit >> 8), static_cast<UCHAR>(unit)});
  BCRYPT_ALG_HANDLE sha1 = nullptr;
  UCHAR hash[20]{};
  if (BCryptOpenAlgorithmProvider(&sha1, BCRYPT_SHA1_ALGORITHM, nullptr, 0) != 0) return {};
  const NTSTATUS status =
      BCryptHash(sha1, nullptr, 0, bytes.data(), static_cast<ULONG>(bytes.size()), hash, sizeof hash);
  BCryptCloseAlgorithmProvider(sha1, 0);
  hash[7] = (hash[7] & 0x0F) | 0x50;
  return status == 0 ? Load<etl::Guid>(hash) : etl::Guid{};
}

Result<Settings::Extra> ParseExtra(std::string_view text) {
  const auto [provider, rest] = SplitOnce(text, ':');
  const auto [keywords_text, level_text] = SplitOnce(rest, ':');
  const etl::Guid guid = provider.size() > 1 && provider.starts_with('*')
                             ? GuidOfProviderName(provider.substr(1))
                             : etl::Guid::Parse(provider);
  const std::optional<uint64_t> keywords =
      keywords_text.empty() ? UINT64_MAX : ParseNumber<uint64_t>(keywords_text);
  const std::optional<uint8_t> level = level_text.empty() ? uint8_t{5} : ParseNumber<uint8_t>(level_text);
  if (guid == etl::Guid{} || !keywords || !level) {
    return Error{
        fmt::format("\"{}\" is not PROVIDER[:KEYWORDS[:LEVEL]], such as *My.Provider:0xFF:4. For a provider "
                    "with a manifest, give the GUID that \"logman query providers\" lists",
                    text)};
  }
  return Settings::Extra{guid, *keywords, *level};
}

}  // namespace

Result<Settings> SettingsFor(const Options& options) {
  Settings settings{.ring_bytes = options.ring_bytes.value_or(0),
                    .buffer_bytes = options.buffer_bytes.value_or(0),
                    .samples_per_second = options.samples_per_second,
                    .switch_stacks = options.switch_stacks ? 1U : 0U,
                    .watches_markers = options.save_when.empty() ? 0U : 1U};
  if (options.extra_events.size() > settings.extras.size())
    return Error{fmt::format("at most {} providers can be added", settings.extras.size())};
  for (const std::string& text : options.extra_events) {
    const Result<Settings::Extra> extra = ParseExtra(text);
    if (!extra) return extra.error();
    settings.extras[settings.extra_count++] = *extra;
  }
  return settings;
}

}  // namespace stallscope::record
