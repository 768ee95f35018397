// Adds mapped files to the trace's images. A mapping unloads whatever its process had at those addresses.
#pragma once

#include <map>

#include "model/trace.h"

namespace stallscope::linux_import {

class Mappings {
 public:
  explicit Mappings(std::vector<Image>& images) : images_(images) {}

  // In time order for each process.
  void Add(const Image& image) {
    for (auto old = by_end_.upper_bound({image.process, image.base});
         old != by_end_.end() && old->first.first == image.process &&
         images_[old->second].base < image.base + image.size;
         old = by_end_.erase(old)) {
      images_[old->second].unloaded = image.loaded;
    }
    by_end_[{image.process, image.base + image.size}] = images_.size();
    images_.push_back(image);
  }

 private:
  std::vector<Image>& images_;
  std::map<std::pair<ProcessId, uint64_t>, size_t> by_end_;
};

}  // namespace stallscope::linux_import
