// A whole file, mapped read-only for as long as the object lives.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/result.h"

namespace stallscope {

class MappedFile {
 public:
  static Result<std::shared_ptr<const MappedFile>> Open(const std::string& path);
  // Maps what has been written to `file`, which the caller may then close.
  static Result<std::shared_ptr<const MappedFile>> Map(std::FILE* file);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  Bytes bytes() const { return {static_cast<const uint8_t*>(address_), size_}; }

 private:
  MappedFile(void* address, size_t size) : address_(address), size_(size) {}
  static Result<std::shared_ptr<const MappedFile>> MapDescriptor(int descriptor);

  void* address_;
  size_t size_;
};

// The bytes of one trace file, and what keeps them in memory.
struct InputFile {
  std::string name;
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

}  // namespace stallscope
