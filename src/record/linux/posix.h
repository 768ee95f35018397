// Descriptors, /proc and Unix sockets, as both the recorder and its helper use them.
#pragma once

#include <sys/socket.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace stallscope::record {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_ = -1;
};

// "WHAT: the text of errno".
Error SystemError(std::string_view what);

// On CLOCK_MONOTONIC, which all of a recording's sources share.
Time Now();

// Empty if it cannot be read.
std::string ReadText(const std::filesystem::path& path);
// Sorted. Empty if it cannot be read.
std::vector<std::string> NamesIn(const std::filesystem::path& folder);
std::vector<int32_t> NumbersIn(const std::filesystem::path& folder);
std::filesystem::path ProcFolder(int32_t pid);
std::string CommandLineOf(int32_t pid);
std::string LinkTarget(const std::filesystem::path& link);

// False, with errno set, unless all of it went through.
bool WriteAll(int descriptor, std::string_view bytes);
bool ReadAll(int descriptor, void* into, size_t size);
bool IsReadable(int descriptor, int milliseconds = 0);

// Readable once the process has ended.
Descriptor WatchProcess(int32_t pid);

// Abstract sockets of whole messages: they leave nothing behind, however their owner ends.
Descriptor Listen(std::string_view name);
Descriptor Connect(std::string_view name);
// Nothing if nobody is waiting.
Descriptor Accept(const Descriptor& listener);
ucred PeerOf(const Descriptor& socket);
bool Send(const Descriptor& socket, std::string_view message, int attached = -1);
struct Received {
  std::string message;
  Descriptor attached;
};
std::optional<Received> Receive(const Descriptor& socket);

// The user who ran sudo or pkexec, if this process is root through one of them.
std::optional<uid_t> ElevatedFrom();

}  // namespace stallscope::record
