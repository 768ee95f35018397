// The helper's one output: the descriptor that the user's recorder opened.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>

#include <functional>

#include "record/linux/posix.h"
#include "record/linux/protocol.h"

namespace stallscope::record {

class Outbox {
 public:
  explicit Outbox(Descriptor pipe) : pipe_(std::move(pipe)) {}

  void Send(Message kind, std::string_view content, int32_t id = 0) {
    constexpr size_t kMostHeld = 256 << 10;
    Append(held_, MessageHeader{kind, id, static_cast<uint32_t>(content.size())});
    held_ += content;
    if (held_.size() > kMostHeld) Flush();
  }
  template <typename T>
  void SendValue(Message kind, T value, int32_t id = 0) {
    std::string bytes;
    Append(bytes, value);
    Send(kind, bytes, id);
  }
  void SendMissing(std::string_view what, std::string_view why, std::string_view fix) {
    std::string bytes;
    for (const std::string_view text : {what, why, fix}) AppendText(bytes, text);
    Send(Message::kMissing, bytes);
  }

  // False once the recorder is gone.
  bool Flush() {
    // A pipe holds whole pages, so it can be full before it has its size in bytes.
    if (before_blocking && std::ssize(held_) + Unread() > fcntl(pipe_.get(), F_GETPIPE_SZ) / 2)
      before_blocking();
    is_open_ = is_open_ && WriteAll(pipe_.get(), held_);
    written_ += held_.size();
    held_.clear();
    return is_open_;
  }

  uint64_t written() const { return written_; }
  // How many of those bytes are still in the pipe.
  int Unread() const {
    int bytes = 0;
    ioctl(pipe_.get(), FIONREAD, &bytes);
    return bytes;
  }

  std::function<void()> before_blocking;  // Called when a write may have to wait for the recorder.

 private:
  Descriptor pipe_;
  std::string held_;
  uint64_t written_ = 0;
  bool is_open_ = true;
};

}  // namespace stallscope::record
