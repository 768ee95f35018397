// A Perfetto trace is a run of packets, some of which hold more packets, compressed.
#pragma once

#include <functional>

#include "base/mapped_file.h"
#include "base/problems.h"

namespace stallscope::perfetto {

inline constexpr uint64_t kMaxExpandedPacket = 256 << 20;

// The format has no signature, so this asks whether the first packets make sense. 16 KiB are enough.
bool IsPerfetto(Bytes bytes);

struct File {
  // In file order. A packet that is cut short comes as far as it goes; a null one stands for damage.
  void ForEachPacket(const std::function<void(Bytes, bool is_cut)>& visit) const;

  std::vector<Bytes> runs;  // Of packets, in the file or in `expanded`.
  InputFile input;
  InputFile expanded;
  Problems problems;
  bool is_cut = false;
};

// Compressed packets are expanded into a temporary file.
Result<File> Open(const InputFile& input);

}  // namespace stallscope::perfetto
