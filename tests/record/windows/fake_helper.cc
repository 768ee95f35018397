// stallscope-helper.exe over the fake ETW, whose state it keeps in the file that STALLSCOPE_FAKE_STATE names.
// The call that STALLSCOPE_FAKE_REFUSES names is refused.
#include <fstream>

#include "record/windows/fake_etw.h"
#include "record/windows/helper/serve.h"

int main(int count, char** words) {
  stallscope::testing::FakeEtw fake;
  fake.state_file = std::getenv("STALLSCOPE_FAKE_STATE");
  if (const char* call = std::getenv("STALLSCOPE_FAKE_REFUSES")) fake.failures[call] = ERROR_ACCESS_DENIED;
  std::ofstream(std::filesystem::path(fake.state_file) += ".pid") << GetCurrentProcessId();
  return stallscope::record::Serve(fake.calls, {words + 1, words + count});
}
