// An HTTP server on 127.0.0.1 that serves given files, and an environment in which no other is named.
#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace stallscope::testing {

inline void IsolateSymbolSearch(const std::string& cache_home) {
  for (const char* name : {"_NT_SYMBOL_PATH", "_NT_ALT_SYMBOL_PATH", "DEBUGINFOD_URLS"}) unsetenv(name);
  setenv("XDG_CACHE_HOME", cache_home.c_str(), 1);
  setenv("no_proxy", "*", 1);
}

class LocalServer {
 public:
  LocalServer() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_, any, size) != 0 || listen(socket_, 8) != 0 || getsockname(socket_, any, &size) != 0)
      throw std::runtime_error("cannot listen on 127.0.0.1");
    url_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::thread([this] {
      for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) Answer(client);
    });
  }
  LocalServer(const LocalServer&) = delete;
  ~LocalServer() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  const std::string& url() const { return url_; }
  static std::string Reply(const std::string& status_and_headers, const std::string& body = {}) {
    return "HTTP/1.1 " + status_and_headers +
           "\r\nConnection: close\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
  }
  void Serve(const std::string& path, const std::string& content) {
    ServeRaw(path, Reply("200 OK", content));
  }
  void ServeRaw(const std::string& path, const std::string& reply) {
    const std::lock_guard lock(mutex_);
    replies_[path] = reply;
  }
  // The paths asked for since the last call.
  std::vector<std::string> TakeRequests() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, {});
  }

 private:
  void Answer(int client) {
    std::string request;
    for (char c = 0; !request.ends_with("\r\n\r\n") && read(client, &c, 1) == 1;) request += c;
    const size_t start = request.find(' ') + 1;
    const std::lock_guard lock(mutex_);
    const auto found =
        replies_.find(requests_.emplace_back(request, start, request.find(' ', start) - start));
    const std::string reply = found == replies_.end() ? Reply("404 Not Found") : found->second;
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::string url_;
  std::mutex mutex_;
  std::map<std::string, std::string> replies_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

}  // namespace stallscope::testing
