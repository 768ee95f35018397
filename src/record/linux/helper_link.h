// Starts the helper as root, and reads what it sends.
#pragma once

#include <memory>

#include "record/linux/posix.h"
#include "record/linux/protocol.h"

namespace stallscope::record {

class HelperLink {
 public:
  // May ask for a password. An error says what to run instead.
  static Result<std::unique_ptr<HelperLink>> Start(const Options& options, const Controls& controls);

  HelperLink(Descriptor socket, Descriptor pipe) : socket_(std::move(socket)), pipe_(std::move(pipe)) {}
  // Waits until the helper has put the system back.
  ~HelperLink();

  int messages() const { return pipe_.get(); }  // Readable when there is one.
  // Nothing once the helper has ended.
  std::optional<MessageHeader> Read();
  std::string_view content() const { return content_; }

  struct Reply {
    int error = 0;  // EPIPE if the helper has stopped, or does not answer.
    uint64_t value = 0;
    Descriptor opened;
  };
  Reply Ask(const Question& question, std::span<const Placement> placements = {}, int file = -1);

  // One last round follows.
  void Stop() const;

 private:
  Descriptor socket_;
  Descriptor pipe_;
  std::string content_;
  uint64_t questions_ = 0;
  uint64_t answers_ = 0;
};

}  // namespace stallscope::record
