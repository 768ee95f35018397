#include "base/system.h"
#include "base/windows/win32.h"

namespace stallscope {

Result<Bytes> MapIntoMemory(int descriptor) {
  HANDLE file = win32::HandleOf(descriptor);
  if (GetFileType(file) != FILE_TYPE_DISK) return Error{kIsNoPlainFile};
  LARGE_INTEGER size{};
  if (!GetFileSizeEx(file, &size)) return win32::ErrorOf();
  if (size.QuadPart == 0) return Error{kIsEmptyFile};
  const win32::Handle section(
      CreateFileMappingW(file, nullptr, PAGE_READONLY, size.HighPart, size.LowPart, nullptr));
  const void* const address = section ? MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
  if (address == nullptr) return win32::ErrorOf();
  return Bytes(static_cast<const uint8_t*>(address), static_cast<size_t>(size.QuadPart));
}

void Unmap(Bytes mapping) { UnmapViewOfFile(mapping.data()); }

// Unlocking pages that are not locked takes them out of the working set.
void DropMappedPages(Bytes part) { VirtualUnlock(const_cast<uint8_t*>(part.data()), part.size()); }

// Windows gives large pages only to those who hold a privilege, and only when they allocate.
void PreferHugePages(void* /*block*/, size_t /*bytes*/) {}

void DiscardPages(void* start, size_t bytes) {
  constexpr size_t kPage = 4096;
  if (std::align(kPage, kPage, start, bytes) != nullptr)
    VirtualAlloc(start, bytes / kPage * kPage, MEM_RESET, PAGE_READWRITE);
}

// Windows has no such call for pages that were never used.
void PreparePages(uintptr_t /*start*/, size_t /*bytes*/) {}

}  // namespace stallscope
