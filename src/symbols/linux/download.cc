#include <curl/curl.h>

#include <cctype>
#include <fstream>
#include <memory>

#include "symbols/http.h"

namespace stallscope::symbols {
namespace {

using Outcome = Download::Outcome;

struct Transfer {
  std::ofstream file;
  const std::function<bool()>& keep_going;
  uint64_t bytes = 0;
};

size_t Receive(char* data, size_t /*always_one*/, size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  transfer.bytes += size;
  return transfer.bytes <= kLargestDownload && transfer.file.write(data, static_cast<std::streamsize>(size))
             ? size
             : 0;
}

int CheckOn(void* context, curl_off_t /*to_receive*/, curl_off_t /*received*/, curl_off_t /*to_send*/,
            curl_off_t /*sent*/) {
  return static_cast<Transfer*>(context)->keep_going() ? 0 : 1;
}

}  // namespace

Download DownloadTo(const std::filesystem::path& file, const std::string& url,
                    const std::function<bool()>& keep_going) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(started == CURLE_OK ? curl_easy_init() : nullptr,
                                                     curl_easy_cleanup);
  CURL* curl = owner.get();
  if (curl == nullptr) return {Outcome::kUnreachable, "libcurl did not start"};
  Transfer transfer{std::ofstream(file, std::ios::binary), keep_going};
  if (!transfer.file) return CannotWrite(file);
  const bool is_secure = url.size() > 4 && std::tolower(static_cast<uint8_t>(url[4])) == 's';
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");  // Redirects too.
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 8L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "Stallscope");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 15L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 90L);  // debuginfod may first have to unpack a package.
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, CheckOn);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  const CURLcode code = curl_easy_perform(curl);
  transfer.file.close();
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (transfer.bytes > kLargestDownload) return TooLarge();
  if (!transfer.file) return CannotWrite(file);
  if (code == CURLE_OK) return {};
  if (code == CURLE_HTTP_RETURNED_ERROR) return Refused(status);
  return {status == 0 ? Outcome::kUnreachable : Outcome::kFailed, curl_easy_strerror(code)};
}

}  // namespace stallscope::symbols
