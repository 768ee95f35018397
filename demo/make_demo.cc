// make-demo FOLDER: writes the demo as demo.etl and as demo.dat.
#include <cstdio>

#include "base/process.h"
#include "demo.h"

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a build step may simply abort.
  using stallscope::builders::System;
  const std::filesystem::path folder = count > 1 ? words[1] : ".";
  for (const auto& [name, system] : {std::pair("demo.etl", System::kWindows), {"demo.dat", System::kLinux}}) {
    const stallscope::Status written =
        stallscope::WriteWholeFile(folder / name, stallscope::demo::MakeDemo().Write(system));
    if (!written) return std::fprintf(stderr, "%s\n", written.error().message.c_str()), 1;
  }
  return 0;
}
