// A program database of Microsoft's linker or of lld-link. Any bytes are safe to read.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/found_symbols.h"
#include "symbols/pdb/msf.h"

namespace stallscope::symbols {

class Pdb {
 public:
  // `file` must outlive it.
  static Result<Pdb> Open(Bytes file);

  // The GUID and age, as Image::debug_id has them.
  const std::string& id() const { return id_; }

  // The frames at each offset from the image's base. Names from public symbols are still mangled. Reads only
  // the object files that hold an offset.
  std::vector<SourceFrames> Find(const std::vector<uint64_t>& offsets,
                                 const std::function<bool()>& keep_going) const;

 private:
  Pdb(Msf msf, std::string id) : msf_(std::move(msf)), id_(std::move(id)) {}

  Msf msf_;
  std::string id_;
};

}  // namespace stallscope::symbols
