#include "record/etw/image_identity.h"

#include "base/text.h"

namespace stallscope::record {
namespace {

template <typename T>
T NumberAt(Bytes bytes, uint64_t offset) {
  return ByteReader(Slice(bytes, offset)).Read<T>();
}

// The file's bytes that are loaded at this distance from the image's base.
Bytes AtAddress(Bytes file, Bytes sections, uint32_t address) {
  constexpr size_t kSectionSize = 40;
  for (; sections.size() >= kSectionSize; sections = sections.subspan(kSectionSize)) {
    const auto start = NumberAt<uint32_t>(sections, 12);
    if (address >= start && address - start < NumberAt<uint32_t>(sections, 16))
      return Slice(file, uint64_t{NumberAt<uint32_t>(sections, 20)} + (address - start));
  }
  return {};
}

// A native image of managed code has two such entries, its own first.
void ReadPdbReference(Bytes file, Bytes entries, ImageIdentity& identity) {
  constexpr size_t kEntrySize = 28;
  constexpr uint32_t kCodeView = 2;
  constexpr size_t kLongestReference = 4096;
  for (; entries.size() >= kEntrySize; entries = entries.subspan(kEntrySize)) {
    ByteReader reader(Slice(file, NumberAt<uint32_t>(entries, 24),
                            std::min<size_t>(NumberAt<uint32_t>(entries, 16), kLongestReference)));
    if (NumberAt<uint32_t>(entries, 12) != kCodeView || AsText(reader.Take(4)) != "RSDS") continue;
    identity.pdb_guid = reader.Read<etl::Guid>();
    identity.pdb_age = reader.U32();
    identity.pdb_path = reader.Text();
    return;
  }
}

bool IsImageRecord(const etl::Record& record) {
  constexpr uint16_t kLoad = 10;
  if (record.provider == etl::kGuidOfGroup[etl::kProcessGroup]) return record.id == kLoad;
  return record.provider == etl::kGuidOfGroup[etl::kImageGroup] &&
         (record.id == kLoad || (record.id >= 2 && record.id <= 4));
}

void AppendWide(std::string& bytes, std::u16string_view text) {
  constexpr size_t kLongestText = 512;
  for (const char16_t unit : text.substr(0, kLongestText)) Append(bytes, unit);
  Append(bytes, u'\0');
}

// A classic record with the time and the pointer size of `image`.
std::string IdentityRecord(const etl::Record& image, uint8_t opcode, uint16_t version,
                           const std::string& payload) {
  constexpr size_t kHeaderSize = 48;
  std::string record;
  Append(record, static_cast<uint16_t>(kHeaderSize + payload.size()));
  Append(record,
         std::array<uint8_t, 4>{image.pointer_size == 8 ? uint8_t{20} : uint8_t{10}, 0xC0, opcode, 0});
  Append(record, version);
  Append(record, image.tid);
  Append(record, image.pid);
  Append(record, image.ticks);
  Append(record, etl::kImageIdClass);
  record.resize(kHeaderSize);
  return record + payload;
}

}  // namespace

std::optional<ImageIdentity> ReadImageIdentity(Bytes file) {
  constexpr uint16_t kMagicOf64Bits = 0x20B;
  constexpr size_t kDebugDirectory = 6;
  const Bytes header = Slice(file, NumberAt<uint32_t>(file, 0x3C));
  if (!AsText(file).starts_with("MZ") || AsText(Slice(header, 0, 4)) != std::string_view("PE\0\0", 4))
    return std::nullopt;
  const Bytes optional = Slice(header, 24, NumberAt<uint16_t>(header, 20));
  const Bytes sections = Slice(header, 24 + optional.size(), uint64_t{40} * NumberAt<uint16_t>(header, 6));
  ImageIdentity identity{.size = NumberAt<uint32_t>(optional, 56),
                         .checksum = NumberAt<uint32_t>(optional, 64),
                         .link_time = NumberAt<uint32_t>(header, 8)};
  if (identity.size == 0) return std::nullopt;
  const Bytes directories = Slice(optional, NumberAt<uint16_t>(optional, 0) == kMagicOf64Bits ? 108 : 92);
  if (NumberAt<uint32_t>(directories, 0) > kDebugDirectory) {
    const auto [address, size] = NumberAt<std::array<uint32_t, 2>>(directories, 4 + 8 * kDebugDirectory);
    ReadPdbReference(file, Slice(AtAddress(file, sections, address), 0, size), identity);
  }
  return identity;
}

std::vector<std::string> ImageIdentities::RecordsFor(const etl::Record& record) {
  if (!IsImageRecord(record)) return {};
  ByteReader reader(record.payload);
  const std::string base(AsText(reader.Take(record.pointer_size)));
  const uint64_t mapped = reader.Word(record.pointer_size);
  const auto [pid, checksum, link_time] = reader.Read<std::array<uint32_t, 3>>();
  reader.Skip(4 + record.pointer_size + 16);
  const auto [entry, is_new] = by_path_.try_emplace(Utf16ToUtf8(reader.WideText()));
  if (!reader.ok()) return {};
  if (is_new) entry->second = lookup_(entry->first);
  const std::optional<ImageIdentity>& identity = entry->second;
  // Another build's symbols would be worse than none. A rundown mostly leaves the link time zero.
  const auto pages = [](uint64_t bytes) { return (bytes + 4095) / 4096; };
  if (!identity || identity->checksum != checksum || (link_time != 0 && identity->link_time != link_time) ||
      (checksum == 0 && pages(identity->size) != pages(mapped))) {
    return {};
  }

  std::vector<std::string> records;
  std::string size;  // The file's, by which symbol servers know it. Less may be mapped.
  Append(size, uint64_t{identity->size});
  size.resize(record.pointer_size);
  if (identity->version != decltype(identity->version){} &&
      builds_with_version_.emplace(identity->size, identity->link_time).second) {
    std::string version = size.substr(0, 4);
    Append(version, identity->link_time);
    for (const std::u16string& text : identity->version) AppendWide(version, text);
    records.push_back(IdentityRecord(record, 64, 0, version));
  }
  std::string build = base + size;
  Append(build, pid);
  Append(build, identity->link_time);
  AppendWide(build, identity->version.front());
  records.push_back(IdentityRecord(record, 0, 2, build));
  if (identity->pdb_path.empty()) return records;
  std::string pdb = base;
  Append(pdb, pid);
  Append(pdb, identity->pdb_guid);
  Append(pdb, identity->pdb_age);
  AppendText(pdb, identity->pdb_path);
  records.push_back(IdentityRecord(record, 36, 2, pdb));
  return records;
}

}  // namespace stallscope::record
