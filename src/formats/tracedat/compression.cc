#include "formats/tracedat/compression.h"

#include <zlib.h>
#include <zstd.h>

#include <list>
#include <memory>
#include <mutex>

namespace stallscope::tracedat {
namespace {

// Lends a T that no other thread is using. Not thread_local: mingw frees those before it runs their
// destructors.
template <typename T>
class Borrowed {
 public:
  Borrowed() {
    const std::lock_guard lock(Spares().mutex);
    if (Spares().all.empty()) Spares().all.emplace_back();
    mine_.splice(mine_.end(), Spares().all, Spares().all.begin());
  }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() {
    const std::lock_guard lock(Spares().mutex);
    Spares().all.splice(Spares().all.begin(), mine_);
  }
  T* operator->() { return &mine_.front(); }

 private:
  struct Pool {
    std::mutex mutex;
    std::list<T> all;
  };
  static Pool& Spares() {
    static auto* const pool = new Pool;  // Outlives any thread.
    return *pool;
  }

  std::list<T> mine_;
};

struct Expander {
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

struct Compressor {
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string scratch;
};

}  // namespace

Bytes Expand(const Stored& stored, std::vector<uint8_t>& scratch) {
  if (stored.compression == Compression::kNone) return stored.bytes;
  scratch.resize(stored.plain_size);
  if (stored.compression == Compression::kZlib) {
    uLongf size = scratch.size();
    const bool whole = uncompress(scratch.data(), &size, stored.bytes.data(), stored.bytes.size()) == Z_OK;
    return {scratch.data(), whole ? size : 0};
  }
  Borrowed<Expander> expander;
  const size_t size = ZSTD_decompressDCtx(expander->context.get(), scratch.data(), scratch.size(),
                                          stored.bytes.data(), stored.bytes.size());
  return {scratch.data(), ZSTD_isError(size) != 0 ? 0 : size};
}

std::optional<Stored> TakeCompressed(ByteReader& reader, Compression compression, uint32_t limit) {
  const uint32_t stored_size = reader.U32();
  const uint32_t plain_size = reader.U32();
  const Bytes bytes = reader.Take(stored_size);
  if (!reader.ok() || stored_size == 0 || plain_size > limit) return std::nullopt;
  return Stored{bytes, compression, plain_size};
}

std::string Compress(std::string_view plain) {
  Borrowed<Compressor> compressor;
  const auto& context = compressor->context;
  std::string& scratch = compressor->scratch;
  scratch.resize(std::max(scratch.size(), ZSTD_compressBound(plain.size())));
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const size_t size =
      ZSTD_compress2(context.get(), scratch.data(), scratch.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // With room for the bound, nothing else can fail.
  std::string bytes;
  Append(bytes, static_cast<uint32_t>(size));
  Append(bytes, static_cast<uint32_t>(plain.size()));
  return bytes.append(scratch, 0, size);
}

}  // namespace stallscope::tracedat
