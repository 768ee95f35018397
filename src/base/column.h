// A growing array of plain values, for tables with a row for each event. Unlike std::vector it grows
// through realloc, which moves a large block's pages instead of copying them, and it never
// initialises what it has not been given.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <type_traits>
#include <utility>

namespace stallscope {

// realloc that throws std::bad_alloc, and asks for huge pages where a block is large enough to gain.
void* ResizeColumnBlock(void* block, size_t bytes);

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

  void push_back(T value) {
    if (size_ == capacity_) [[unlikely]] {
      reserve(std::max<size_t>(16, capacity_ * 2));
    }
    data_[size_++] = value;
  }
  void reserve(size_t capacity) {
    if (capacity <= capacity_) return;
    data_ = static_cast<T*>(ResizeColumnBlock(data_, capacity * sizeof(T)));
    capacity_ = capacity;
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
