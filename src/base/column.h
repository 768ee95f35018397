// A growing array of plain values, for tables with a row for each event. Unlike std::vector it grows
// through realloc, which moves a large block's pages instead of copying them, and it never
// initialises what it has not been given.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <type_traits>
#include <utility>
#include <vector>

namespace stallscope {

// realloc that throws std::bad_alloc.
void* ResizeColumnBlock(void* block, size_t bytes);

// Asks for huge pages where a block is large enough to gain.
void AdviseOnBlock(void* block, size_t bytes);

// Spares the copies that growing would make, with both in memory, and most of the page faults. It leaves room
// for a few more than expected.
template <typename T>
void ReserveMore(std::vector<T>& rows, size_t more) {
  rows.reserve(rows.size() + more + more / 64);
  AdviseOnBlock(rows.data(), rows.capacity() * sizeof(T));
}

template <typename T>
class Column {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Column() = default;
  Column(Column&& other) noexcept { Swap(other); }
  Column& operator=(Column&& other) noexcept {
    Swap(other);
    return *this;
  }
  ~Column() { std::free(data_); }

  void push_back(T value) { Append() = value; }
  // A value that is undefined until written.
  T& Append() {
    if (size_ == capacity_) [[unlikely]] {
      reserve(std::max<size_t>(16, capacity_ * 2));
    }
    return data_[size_++];
  }
  void reserve(size_t capacity) {
    if (capacity <= capacity_) return;
    data_ = static_cast<T*>(ResizeColumnBlock(data_, capacity * sizeof(T)));
    capacity_ = capacity;
  }
  // Gives back what is left of a huge page too.
  void shrink_to_fit() {
    if (size_ == 0 || size_ == capacity_) return;
    data_ = static_cast<T*>(ResizeColumnBlock(data_, size_ * sizeof(T)));
    capacity_ = size_;
  }
  // New values are undefined until written.
  void resize(size_t size) {
    reserve(size);
    size_ = size;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  const T& back() const { return data_[size_ - 1]; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }

 private:
  void Swap(Column& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace stallscope
