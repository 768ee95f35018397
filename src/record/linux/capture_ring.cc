#include "record/linux/capture_ring.h"

#include <linux/bpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

namespace stallscope::record {
namespace {

std::shared_ptr<uint8_t> MapPart(const Descriptor& map, size_t offset, size_t size, int access) {
  void* memory = mmap(nullptr, size, access, MAP_SHARED, map.get(), static_cast<off_t>(offset));
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, size, MADV_DONTFORK);
  return {static_cast<uint8_t*>(memory), [size](uint8_t* at) { munmap(at, size); }};
}

template <typename T>
std::atomic_ref<T> SharedAt(uint8_t* at) {
  return std::atomic_ref(*reinterpret_cast<T*>(at));
}

}  // namespace

std::unique_ptr<CaptureRing> CaptureRing::Open(const Descriptor& map, uint64_t size) {
  const size_t page = getpagesize();
  auto ring = std::make_unique<CaptureRing>();
  ring->read_end_ = MapPart(map, 0, page, PROT_READ | PROT_WRITE);
  ring->written_ = MapPart(map, page, page + 2 * size, PROT_READ);
  ring->size_ = size;
  // The ring itself is readable whenever it holds anything.
  ring->bell_ = Descriptor(epoll_create1(EPOLL_CLOEXEC));
  epoll_event wanted{.events = EPOLLIN | EPOLLET};
  epoll_ctl(ring->bell_.get(), EPOLL_CTL_ADD, map.get(), &wanted);
  return ring->read_end_ && ring->written_ ? std::move(ring) : nullptr;
}

void CaptureRing::Hush() const {
  epoll_event rung{};
  epoll_wait(bell_.get(), &rung, 1, 0);
}

std::optional<CaptureRing::Capture> CaptureRing::Next() {
  while (next_ < SharedAt<unsigned long>(written_.get()).load(std::memory_order_acquire)) {
    uint8_t* header = written_.get() + getpagesize() + next_ % size_;
    const uint32_t word = SharedAt<uint32_t>(header).load(std::memory_order_acquire);
    if ((word & BPF_RINGBUF_BUSY_BIT) != 0) break;
    const uint64_t size = word & ~BPF_RINGBUF_DISCARD_BIT;
    next_ += (BPF_RINGBUF_HDR_SZ + size + 7) / 8 * 8;
    if ((word & BPF_RINGBUF_DISCARD_BIT) == 0) return Capture{{header + BPF_RINGBUF_HDR_SZ, size}, next_};
  }
  return std::nullopt;
}

void CaptureRing::FreeUpTo(const Capture& capture) {
  SharedAt<unsigned long>(read_end_.get()).store(capture.end, std::memory_order_release);
}

}  // namespace stallscope::record
