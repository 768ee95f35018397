// With WinHTTP, which has the system's proxy and certificates. Its calls are made asynchronously, because
// only those may be cancelled.

#include <array>
#include <bit>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <optional>

#include "base/text.h"
#include "base/windows/win32.h"
#include "symbols/http.h"

// After windows.h, which they need.
#include <shlwapi.h>
#include <winhttp.h>

namespace stallscope::symbols {
namespace {

using Outcome = Download::Outcome;
using Internet = std::unique_ptr<void, decltype(&WinHttpCloseHandle)>;

std::wstring Unescaped(std::wstring text) {
  UrlUnescapeW(text.data(), nullptr, nullptr, URL_UNESCAPE_INPLACE);
  return text.erase(std::wcslen(text.c_str()));
}

class Request {
 public:
  explicit Request(const std::function<bool()>& keep_going) : keep_going_(keep_going) {}
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  // Until it says that the handle is closed, WinHTTP may call back and write to the buffer.
  ~Request() {
    request_.reset();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !gets_callbacks_; });
  }

  // Returns once the headers have come.
  Status Send(const std::string& url) {
    if (!Open(win32::Widen(url))) return Failure(GetLastError());
    const auto self = reinterpret_cast<DWORD_PTR>(this);
    if (Status sent = Await(WinHttpSendRequest(request_.get(), nullptr, 0, nullptr, 0, 0, self)); !sent)
      return sent;
    return Await(WinHttpReceiveResponse(request_.get(), nullptr));
  }

  std::optional<uint64_t> Number(DWORD header) const {
    std::array<wchar_t, 32> text{};
    DWORD size = sizeof text;
    if (!WinHttpQueryHeaders(request_.get(), header, nullptr, text.data(), &size, nullptr))
      return std::nullopt;
    return ParseNumber<uint64_t>(win32::Narrow(text.data()));
  }

  // Empty at the end.
  Result<std::string_view> Read() {
    if (const Status read = Await(WinHttpReadData(request_.get(), buffer_.data(), buffer_.size(), nullptr));
        !read)
      return read.error();
    return std::string_view(buffer_.data(), bytes_read_);
  }

 private:
  static Error Failure(DWORD code) { return win32::ErrorOf(code, GetModuleHandleW(L"winhttp.dll")); }

  // By default WinHTTP follows ten redirects, and none from https to http.
  bool Open(const std::wstring& url) {
    constexpr auto kWanted = static_cast<DWORD>(-1);
    constexpr int kConnectMs = 15'000;
    constexpr int kSilenceMs = 90'000;
    URL_COMPONENTS parts{.dwStructSize = sizeof parts,
                         .dwHostNameLength = kWanted,
                         .dwUserNameLength = kWanted,
                         .dwPasswordLength = kWanted,
                         .dwUrlPathLength = kWanted};
    if (!WinHttpCrackUrl(url.c_str(), 0, 0, &parts)) return false;
    session_.reset(WinHttpOpen(L"Stallscope", WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY, nullptr, nullptr,
                               WINHTTP_FLAG_ASYNC));
    if (!session_ || !WinHttpSetTimeouts(session_.get(), kConnectMs, kConnectMs, kSilenceMs, kSilenceMs))
      return false;
    const std::wstring host(parts.lpszHostName, parts.dwHostNameLength);
    connection_.reset(WinHttpConnect(session_.get(), host.c_str(), parts.nPort, 0));
    if (!connection_) return false;
    request_.reset(WinHttpOpenRequest(connection_.get(), nullptr, parts.lpszUrlPath, nullptr, nullptr,
                                      nullptr,
                                      parts.nScheme == INTERNET_SCHEME_HTTPS ? WINHTTP_FLAG_SECURE : 0));
    auto self = reinterpret_cast<DWORD_PTR>(this);
    if (!request_ || !WinHttpSetOption(request_.get(), WINHTTP_OPTION_CONTEXT_VALUE, &self, sizeof self))
      return false;
    gets_callbacks_ =
        WinHttpSetStatusCallback(request_.get(), OnStatus,
                                 WINHTTP_CALLBACK_FLAG_ALL_COMPLETIONS | WINHTTP_CALLBACK_FLAG_HANDLES,
                                 0) != WINHTTP_INVALID_STATUS_CALLBACK;
    if (!gets_callbacks_ || parts.dwUserNameLength == 0) return gets_callbacks_;
    return WinHttpSetCredentials(request_.get(), WINHTTP_AUTH_TARGET_SERVER, WINHTTP_AUTH_SCHEME_BASIC,
                                 Unescaped({parts.lpszUserName, parts.dwUserNameLength}).c_str(),
                                 Unescaped({parts.lpszPassword, parts.dwPasswordLength}).c_str(),
                                 nullptr) != 0;
  }

  static void CALLBACK OnStatus(HINTERNET /*handle*/, DWORD_PTR context, DWORD status, void* details,
                                DWORD size) {
    Request& self = *std::bit_cast<Request*>(context);
    const std::lock_guard lock(self.mutex_);
    if (status == WINHTTP_CALLBACK_STATUS_HANDLE_CLOSING) {
      self.gets_callbacks_ = false;
    } else if (status == WINHTTP_CALLBACK_STATUS_REQUEST_ERROR) {
      self.outcome_ = static_cast<const WINHTTP_ASYNC_RESULT*>(details)->dwError;
    } else if (status != WINHTTP_CALLBACK_STATUS_HANDLE_CREATED) {
      self.outcome_ = ERROR_SUCCESS;
      self.bytes_read_ = size;
    }
    self.changed_.notify_all();
  }

  Status Await(BOOL has_started) {
    if (!has_started) return Failure(GetLastError());
    while (keep_going_()) {
      std::unique_lock lock(mutex_);
      if (!changed_.wait_for(lock, std::chrono::milliseconds(200), [this] { return outcome_.has_value(); }))
        continue;
      const DWORD code = *std::exchange(outcome_, std::nullopt);
      return code == ERROR_SUCCESS ? Status(Done{}) : Failure(code);
    }
    return Error{"it was cancelled"};
  }

  const std::function<bool()>& keep_going_;
  Internet session_{nullptr, WinHttpCloseHandle};
  Internet connection_{nullptr, WinHttpCloseHandle};
  Internet request_{nullptr, WinHttpCloseHandle};
  std::vector<char> buffer_ = std::vector<char>(size_t{1} << 16);
  std::mutex mutex_;
  std::condition_variable changed_;
  bool gets_callbacks_ = false;
  std::optional<DWORD> outcome_;  // Of the call in progress.
  DWORD bytes_read_ = 0;
};

}  // namespace

Download DownloadTo(const std::filesystem::path& file, const std::string& url,
                    const std::function<bool()>& keep_going) {
  std::ofstream out(file, std::ios::binary);
  if (!out) return CannotWrite(file);
  Request request(keep_going);
  if (const Status sent = request.Send(url); !sent) return {Outcome::kUnreachable, sent.error().message};
  if (const uint64_t status = request.Number(WINHTTP_QUERY_STATUS_CODE).value_or(0); status != HTTP_STATUS_OK)
    return Refused(status);
  uint64_t bytes = 0;
  while (out) {
    const Result<std::string_view> piece = request.Read();
    if (!piece) return {Outcome::kFailed, piece.error().message};
    if (piece->empty()) break;
    bytes += piece->size();
    if (bytes > kLargestDownload) return TooLarge();
    out << *piece;
  }
  out.close();
  if (!out) return CannotWrite(file);
  if (bytes < request.Number(WINHTTP_QUERY_CONTENT_LENGTH).value_or(0))
    return {Outcome::kFailed, "the server sent a partial file"};
  return {};
}

}  // namespace stallscope::symbols
