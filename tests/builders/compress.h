// Encoders for the three algorithms of [MS-XCA]. They aim to use every form of the format, not to be small.
#pragma once

#include <string>
#include <string_view>

namespace stallscope::builders {

std::string CompressXpress(std::string_view plain);
std::string CompressXpressHuffman(std::string_view plain);
std::string CompressLznt1(std::string_view plain);

}  // namespace stallscope::builders
