// A symbol server's pointer to a file, which may lead only into the user's folders.
#include "symbols/pointer.h"

#include <cassert>

#include "base/bytes.h"
#include "base/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  const symbols::Place folders[] = {{.location = "/builds"}, {.location = R"(\\host\share)"}};
  const auto path = symbols::FollowPointer(AsText({data, size}), "game.pdb",
                                           {symbols::Place::Kind::kSymbolServer, "http://store"}, folders);
  if (!path) return 0;
  assert(path->starts_with("/builds/") || LowerCase(*path).starts_with("//host/share/"));
  assert(path->find("/../") == std::string::npos);
  return 0;
}
