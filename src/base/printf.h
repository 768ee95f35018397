// printf over arguments that a trace stored in binary, as trace_printk and PIX do.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stallscope {

// Gives the stored arguments in order. Each recorder packs them in its own way.
class PrintfArguments {
 public:
  virtual ~PrintfArguments() = default;
  virtual uint64_t NextNumber(size_t size) = 0;
  virtual std::string NextText() = 0;
  // Takes from `format` whatever extends the %p that came just before it.
  virtual std::string NextPointer(std::string_view& format) = 0;
};

// `long_size` is sizeof(long) and `pointer_size` sizeof(size_t) where the trace was recorded.
std::string FormatPrintf(std::string_view format, size_t long_size, size_t pointer_size,
                         PrintfArguments& arguments);

}  // namespace stallscope
