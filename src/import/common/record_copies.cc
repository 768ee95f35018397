// A copy is the number of the first record of its kind and size. Then, for each eight words, comes a byte
// that says which of them differ from that record's, and those words. A last part of a word follows as it is.
#include "import/common/record_copies.h"

#include <bit>

#include "base/system.h"

namespace stallscope {
namespace {

constexpr size_t kCopiedWord = sizeof(uint64_t);
constexpr size_t kWordsInGroup = 8;

}  // namespace

Bytes RecordCopies::Add(Time ts, Bytes record, uint16_t kind) {
  const uint32_t number = kinds_and_sizes_.Intern(kind, std::ssize(record));
  if (number == firsts_.size()) firsts_.emplace_back(record.begin(), record.end());
  const uint8_t* const first = firsts_[number].data();
  const size_t words = record.size() / kCopiedWord;
  scratch_.resize(std::max(scratch_.size(), sizeof number + record.size() + words + 1));
  std::memcpy(scratch_.data(), &number, sizeof number);
  uint8_t* end = scratch_.data() + sizeof number;
  for (size_t group = 0; group < words; group += kWordsInGroup) {
    uint8_t* const differing = end++;
    unsigned bits = 0;
    for (size_t word = group; word < std::min(words, group + kWordsInGroup); ++word) {
      const auto own = Load<uint64_t>(&record[word * kCopiedWord]);
      const unsigned differs = own != Load<uint64_t>(first + word * kCopiedWord) ? 1 : 0;
      std::memcpy(end, &own, kCopiedWord);
      end += differs * kCopiedWord;
      bits |= differs << (word - group);
    }
    *differing = static_cast<uint8_t>(bits);
  }
  end = std::ranges::copy(record.subspan(words * kCopiedWord), end).out;

  const auto size = static_cast<size_t>(end - scratch_.data());
  if (chunks_.empty() || chunks_.back().bytes.capacity() - chunks_.back().bytes.size() < size)
    chunks_.emplace_back().bytes.reserve(std::max<size_t>(size, 64 << 10));
  Chunk& chunk = chunks_.back();
  chunk.latest = std::max(chunk.latest, ts);
  return {&*chunk.bytes.insert(chunk.bytes.end(), scratch_.data(), end), size};
}

void RecordCopies::Restore(Bytes copy, std::vector<uint8_t>& out) const {
  const std::vector<uint8_t>& first = firsts_[Load<uint32_t>(copy.data())];
  uint8_t* const record = std::to_address(out.insert(out.end(), first.begin(), first.end()));
  const size_t words = first.size() / kCopiedWord;
  const uint8_t* at = copy.data() + sizeof(uint32_t);
  for (size_t group = 0; group < words; group += kWordsInGroup) {
    for (unsigned bits = *at++; bits != 0; bits &= bits - 1, at += kCopiedWord)
      std::memcpy(record + (group + std::countr_zero(bits)) * kCopiedWord, at, kCopiedWord);
  }
  std::copy(at, copy.data() + copy.size(), record + words * kCopiedWord);
}

void RecordCopies::DropBefore(Time ts) {
  for (; !chunks_.empty() && chunks_.front().latest < ts; chunks_.pop_front())
    DiscardPages(chunks_.front().bytes.data(), chunks_.front().bytes.size());
}

}  // namespace stallscope
