// An HTTP server on 127.0.0.1 that serves given files, and an environment in which no other is named.
#pragma once

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace stallscope::testing {

#ifdef _WIN32
using Socket = SOCKET;
inline constexpr int kQuietly = 0;
inline Socket NewSocket() {
  WSADATA started;
  WSAStartup(MAKEWORD(2, 2), &started);
  return socket(AF_INET, SOCK_STREAM, 0);
}
inline void CloseSocket(Socket socket) { closesocket(socket); }
inline void SetVariable(const char* name, const std::string& value) { _putenv_s(name, value.c_str()); }
#else
using Socket = int;
inline constexpr int kQuietly = MSG_NOSIGNAL;
inline Socket NewSocket() { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }
inline void CloseSocket(Socket socket) { close(socket); }
inline void SetVariable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }
#endif

inline void IsolateSymbolSearch(const std::string& cache_home) {
  for (const char* name : {"_NT_SYMBOL_PATH", "_NT_ALT_SYMBOL_PATH", "DEBUGINFOD_URLS"})
    SetVariable(name, "");
  SetVariable("XDG_CACHE_HOME", cache_home);
  SetVariable("no_proxy", "*");
}

class LocalServer {
 public:
  LocalServer() {
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address_;
    auto* any = reinterpret_cast<sockaddr*>(&address_);
    if (bind(socket_, any, size) != 0 || listen(socket_, 8) != 0 || getsockname(socket_, any, &size) != 0)
      throw std::runtime_error("cannot listen on 127.0.0.1");
    url_ = "http://127.0.0.1:" + std::to_string(ntohs(address_.sin_port));
    thread_ = std::thread([this] {
      while (!is_stopping_) {
        const Socket client = accept(socket_, nullptr, nullptr);
        if (!is_stopping_) Answer(client);
        CloseSocket(client);
      }
    });
  }
  LocalServer(const LocalServer&) = delete;
  ~LocalServer() {
    is_stopping_ = true;
    const Socket waker = NewSocket();
    std::ignore = connect(waker, reinterpret_cast<sockaddr*>(&address_), sizeof address_);
    thread_.join();
    CloseSocket(waker);
    CloseSocket(socket_);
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
  void Answer(Socket client) {
    std::string request;
    for (char c = 0; !request.ends_with("\r\n\r\n") && recv(client, &c, 1, 0) == 1;) request += c;
    const size_t start = request.find(' ') + 1;
    const std::lock_guard lock(mutex_);
    const auto found =
        replies_.find(requests_.emplace_back(request, start, request.find(' ', start) - start));
    const std::string reply = found == replies_.end() ? Reply("404 Not Found") : found->second;
    send(client, reply.data(), reply.size(), kQuietly);
  }

  Socket socket_ = NewSocket();
  sockaddr_in address_{.sin_family = AF_INET};
  std::atomic<bool> is_stopping_ = false;
  std::string url_;
  std::mutex mutex_;
  std::map<std::string, std::string> replies_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

}  // namespace stallscope::testing
