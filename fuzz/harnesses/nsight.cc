// The database that Nsight Systems exports.
#include "formats/nsight/database.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  using namespace stallscope::nsight;
  Problems problems;
  const auto database = IsSqlite({data, size}) ? Database::Open({"input", {data, size}}, problems) : Error{};
  if (!database) return 0;
  for (const char* table : {"StringIds", "CUPTI_ACTIVITY_KIND_KERNEL"}) {
    int64_t last = 0;
    (*database)->ForEachRow(table, {"start", "value"}, problems, [&](const Row& row) {
      last = row.id();
      return row.Number("start") || row.Text("value");
    });
    (*database)->CellsOf(table, last);
  }
  return 0;
}
