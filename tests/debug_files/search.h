// A fixture that looks for the debug files of a trace's images in a scratch folder and on a local server.
#pragma once

#include <regex>

#include "debug_files/local_server.h"
#include "support/traces.h"
#include "symbols/resolve.h"

namespace stallscope::symbols {

class Search : public ::testing::Test {
 protected:
  Search() { testing::IsolateSymbolSearch(scratch.PathOf("home")); }

  std::string Put(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(scratch.PathOf(name)).parent_path());
    return scratch.Write(name, content);
  }
  std::vector<std::string> FilesIn(const char* folder) const {
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.PathOf(folder))) {
      if (!entry.is_directory())
        files.push_back(entry.path().lexically_relative(scratch.PathOf(folder)).generic_string());
    }
    return files;
  }
  // "$" in the path is the scratch folder.
  std::vector<ModuleReport> RunAll(const std::string& path, bool download = false) {
    std::vector<CodeSite> sites;
    for (const Image& image : trace.images) {
      for (const uint64_t offset : offsets) sites.push_back({&image, offset});
    }
    const std::string full = std::regex_replace(path, std::regex("\\$"), scratch.PathOf(""));
    return Resolve(trace, sites, {PlacesToSearch(full, scratch.PathOf("traces/t")), download, [&](double) {
                                    return !cancelled;
                                  }});
  }
  ModuleReport Run(const std::string& path, bool download = false) { return RunAll(path, download).at(0); }
  std::string FirstName() const {
    const Image& image = trace.images.front();
    return trace.DescribeAddress(image.process, image.base + offsets.front() - image.file_offset, 0);
  }

  testing::ScratchFolder scratch;
  testing::LocalServer server;
  Trace trace;
  std::vector<uint64_t> offsets;
  bool cancelled = false;
};

}  // namespace stallscope::symbols
