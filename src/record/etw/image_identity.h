// What names a program's or DLL's build, and so its PDB. ETW records only the path; xperf and WPR add these
// records when they merge.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "formats/etl/record.h"

namespace stallscope::record {

struct ImageIdentity {
  // The texts of its version resource, in the order of their record.
  static constexpr std::array kVersionKeys{
      u"OriginalFilename", u"FileDescription", u"FileVersion",    u"", u"",
      u"ProductName",      u"CompanyName",     u"ProductVersion", u"", u""};

  uint32_t size = 0;
  uint32_t checksum = 0;
  uint32_t link_time = 0;
  etl::Guid pdb_guid;
  uint32_t pdb_age = 0;
  std::string pdb_path;  // Empty if it names no PDB.
  std::array<std::u16string, kVersionKeys.size()> version;
};

// From a PE file's headers; without the version.
std::optional<ImageIdentity> ReadImageIdentity(Bytes file);

class ImageIdentities {
 public:
  using Lookup = std::function<std::optional<ImageIdentity>(const std::string& nt_path)>;

  explicit ImageIdentities(Lookup lookup) : lookup_(std::move(lookup)) {}

  // The records that belong before `record`. None unless it is an image's, and its file is still that build.
  std::vector<std::string> RecordsFor(const etl::Record& record);

 private:
  Lookup lookup_;
  std::map<std::string, std::optional<ImageIdentity>> by_path_;
  std::set<std::pair<uint32_t, uint32_t>> builds_with_version_;
};

}  // namespace stallscope::record
