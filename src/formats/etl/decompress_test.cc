#include "formats/etl/decompress.h"

#include <gmock/gmock.h>
#include <libfwnt.h>

#include <random>

#include "builders/compress.h"

namespace stallscope::etl {
namespace {

struct Algorithm {
  std::string (*compress)(std::string_view);
  size_t (*ours)(Bytes, std::span<uint8_t>);
  int (*theirs)(const uint8_t*, size_t, uint8_t*, size_t*, libfwnt_error_t**);
};

// Noise, and repeats of every length from three bytes to thousands.
std::string MakeText(unsigned seed, size_t longest_repeat) {
  std::mt19937 random(seed);
  std::string text(1, 'x');
  for (const size_t size = random() % 150'000; text.size() < size;) {
    for (size_t left = random() % 20; left > 0; --left) text += static_cast<char>(random());
    const size_t distance = 1 + random() % std::min<size_t>(text.size(), size_t{1} << (random() % 15));
    for (size_t left = random() % (random() % 20 == 0 ? longest_repeat : 40); left > 0; --left)
      text += text[text.size() - distance];
  }
  return text;
}

class Decompress : public ::testing::TestWithParam<Algorithm> {};

TEST_P(Decompress, AgreesWithLibfwnt) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const std::string plain = MakeText(seed, 2000);
    const std::string packed = GetParam().compress(plain);
    std::vector<uint8_t> theirs(plain.size());
    size_t size = theirs.size();
    ASSERT_EQ(GetParam().theirs(AsBytes(packed).data(), packed.size(), theirs.data(), &size, nullptr), 1)
        << seed;
    ASSERT_TRUE(AsText(theirs) == plain) << "the test's encoder is wrong for seed " << seed;
    std::vector<uint8_t> ours(plain.size());
    EXPECT_EQ(GetParam().ours(AsBytes(packed), ours), plain.size());
    EXPECT_TRUE(ours == theirs) << seed;
  }
}

TEST_P(Decompress, GivesATruePrefixOfCutInput) {
  const std::string plain = MakeText(3, 2000).substr(0, 3000);
  const std::string packed = GetParam().compress(plain);
  for (size_t cut = 0; cut < packed.size(); ++cut) {
    const std::vector<uint8_t> in(packed.begin(), packed.begin() + static_cast<std::ptrdiff_t>(cut));
    std::vector<uint8_t> out(plain.size());
    const size_t size = GetParam().ours(in, out);
    ASSERT_TRUE(plain.starts_with(AsText(Bytes(out).first(size)))) << cut;
  }
}

TEST_P(Decompress, ExpandsARunOfMoreThan16Bits) {
  const std::string plain(200'000, 'a');
  std::vector<uint8_t> out(plain.size());
  EXPECT_EQ(GetParam().ours(AsBytes(GetParam().compress(plain)), out), plain.size());
  EXPECT_TRUE(AsText(out) == plain);
}

constexpr const char* kNames[] = {"Xpress", "XpressHuffman", "Lznt1"};
INSTANTIATE_TEST_SUITE_P(
    MsXca, Decompress,
    ::testing::Values(Algorithm{builders::CompressXpress, DecompressXpress, libfwnt_lzxpress_decompress},
                      Algorithm{builders::CompressXpressHuffman, DecompressXpressHuffman,
                                libfwnt_lzxpress_huffman_decompress},
                      Algorithm{builders::CompressLznt1, DecompressLznt1, libfwnt_lznt1_decompress}),
    [](const auto& algorithm) { return std::string(kNames[algorithm.index]); });

}  // namespace
}  // namespace stallscope::etl
