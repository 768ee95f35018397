// One tracefs buffer's files, through libtracefs.
#pragma once

#include <memory>

#include "record/helper/outbox.h"

struct tracefs_instance;

namespace stallscope::record {

// Enters a mount namespace of its own first, so that a mount made here ends with this process.
Result<std::filesystem::path> FindOrMountTracefs();

class TraceBuffer {
 public:
  TraceBuffer() = default;  // The top-level buffer.
  // Opens the instance of this name, and makes it if need be.
  static Result<TraceBuffer> Instance(const std::string& name);

  std::filesystem::path Folder() const;
  bool Has(const std::string& file) const;
  std::string Read(const std::string& file) const;
  bool Write(const std::string& file, const std::string& text) const;
  Descriptor OpenPages(uint32_t cpu) const;
  bool Destroy() const;

 private:
  std::shared_ptr<tracefs_instance> instance_;
};

// Sends pages until none is left that began before `until`.
void SendPages(const Descriptor& pages, uint32_t cpu, Time until, Message kind, Outbox& outbox);

}  // namespace stallscope::record
