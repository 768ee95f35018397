#include "formats/tracedat/compression.h"

#include <zlib.h>
#include <zstd.h>

#include <memory>

namespace stallscope::tracedat {

Bytes Expand(const Stored& stored, std::vector<uint8_t>& scratch) {
  if (stored.compression == Compression::kNone) return stored.bytes;
  scratch.resize(stored.plain_size);
  if (stored.compression == Compression::kZlib) {
    uLongf size = scratch.size();
    const bool whole = uncompress(scratch.data(), &size, stored.bytes.data(), stored.bytes.size()) == Z_OK;
    return {scratch.data(), whole ? size : 0};
  }
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  const size_t size = ZSTD_decompressDCtx(context.get(), scratch.data(), scratch.size(), stored.bytes.data(),
                                          stored.bytes.size());
  return {scratch.data(), ZSTD_isError(size) != 0 ? 0 : size};
}

}  // namespace stallscope::tracedat
