// The only code that uses the network.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace stallscope::symbols {

inline constexpr uint64_t kLargestDownload = uint64_t{16} << 30;

struct Download {
  enum class Outcome : uint8_t { kDone, kNotThere, kFailed, kUnreachable };
  Outcome outcome = Outcome::kDone;
  std::string why;
};

// Whatever the outcome, `file` may have been written. `keep_going` is asked at least once a second.
Download DownloadTo(const std::filesystem::path& file, const std::string& url,
                    const std::function<bool()>& keep_going);

// The outcomes that both systems word alike.
Download Refused(uint64_t http_status);
Download TooLarge();
Download CannotWrite(const std::filesystem::path& file);

// As one part of a URL's path.
std::string EscapeForUrl(std::string_view text);
// For showing: without the name and password that it may hold.
std::string WithoutCredentials(std::string url);

}  // namespace stallscope::symbols
