// What each system does its own way, in base/linux and base/windows. Names and paths are UTF-8 on Windows
// too: cmake/windows/program.manifest makes that the code page of the arguments, the environment and fopen.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

namespace stallscope {

using OwnedFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Makes standard input and output carry bytes unchanged, and gives a program with windows its starter's
// console.
void SetUpStandardStreams();
// Whether a window can be opened.
bool HasDisplay();

bool IsPipe(std::FILE* stream);
// Never waits, not even for a pipe that has no writer.
Result<OwnedFile> OpenToMap(const std::string& path);
// To write and then map. It leaves nothing behind, however the program ends.
Result<OwnedFile> OpenTemporaryFile();

std::filesystem::path AbsolutePath(const std::filesystem::path& path);
// Replaces each name that has * or ? with the files that it matches, where the shell leaves that to the
// program.
std::vector<std::string> ExpandWildcards(const std::vector<std::string>& names);

// For MappedFile and Column.
inline constexpr const char* kIsFolder = "it is a folder, not a file";
inline constexpr const char* kIsNoPlainFile = "it is a pipe or a device; save the trace to a file first";
inline constexpr const char* kIsEmptyFile = "the file is empty";
Result<Bytes> MapIntoMemory(int descriptor);
void Unmap(Bytes mapping);
void DropMappedPages(Bytes part);
void PreferHugePages(void* block, size_t bytes);

// Two hints about memory from the heap. The first may replace the bytes with zeros, to take back their pages.
void DiscardPages(void* start, size_t bytes);
// Takes the page faults now, and leaves the bytes as they are. Any address will do.
void PreparePages(uintptr_t start, size_t bytes);

}  // namespace stallscope
