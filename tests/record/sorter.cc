// Sorts with the C library for as many milliseconds of CPU time as its argument says. No frame pointers.
#include <cstdlib>
#include <ctime>

constexpr unsigned kCount = 100'000;
static int numbers[kCount];

extern "C" int Compare(const void* a, const void* b) {
  return *static_cast<const int*>(a) - *static_cast<const int*>(b);
}

extern "C" [[gnu::noinline]] int SortOnce() {
  for (unsigned i = 0; i < kCount; ++i) numbers[i] = static_cast<int>(i * 2654435761U >> 8);
  std::qsort(numbers, kCount, sizeof(int), Compare);
  return numbers[0];
}

int main(int count, char** words) {
  int smallest = 0;
  while (count > 1 && std::clock() < std::atol(words[1]) * (CLOCKS_PER_SEC / 1000)) smallest += SortOnce();
  return smallest;
}
