#include "symbols/http.h"

#include <fmt/core.h>

namespace stallscope::symbols {

Download Refused(uint64_t http_status) {
  if (http_status == 404) return {Download::Outcome::kNotThere, "not on the server"};
  return {Download::Outcome::kFailed, fmt::format("HTTP status {}", http_status)};
}

Download TooLarge() { return {Download::Outcome::kFailed, "the file is too large"}; }

Download CannotWrite(const std::filesystem::path& file) {
  return {Download::Outcome::kFailed, "cannot write in " + file.parent_path().string()};
}

std::string EscapeForUrl(std::string_view text) {
  constexpr std::string_view kUnreserved =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
  std::string escaped;
  for (const char c : text) {
    escaped += kUnreserved.find(c) == std::string_view::npos ? fmt::format("%{:02X}", static_cast<uint8_t>(c))
                                                             : std::string(1, c);
  }
  return escaped;
}

std::string WithoutCredentials(std::string url) {
  const size_t scheme_end = url.find("://");
  if (scheme_end == std::string::npos) return url;
  const size_t host = scheme_end + 3;
  const size_t at = url.rfind('@', url.find('/', host));
  if (at != std::string::npos && at >= host) url.erase(host, at + 1 - host);
  return url;
}

}  // namespace stallscope::symbols
