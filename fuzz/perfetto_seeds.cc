#include <sstream>

#include "builders/game.h"
#include "builders/perfetto_writer.h"
#include "exercise.h"
#include "export/export.h"

namespace stallscope::fuzz {
namespace {

// An export has the rows that Perfetto has no packets for.
std::string ExportOf(const std::string& content) {
  std::ostringstream out;
  exporting::WritePerfetto({*ImportTrace({{"seed", AsBytes(content)}})}, out);
  return out.str();
}

}  // namespace

std::vector<std::string> PerfettoSeeds() {
  using namespace builders;
  using namespace builders::packets;
  const Game game = SimulateGame(
      {.shape = Shape::kDisk, .frames = 2, .plant_every = 0, .inner_zones = false, .decoys = false});
  return {FileOf(CompactScheduling()),
          FileOf(ChromeSequence()),
          FileOf(Samples()),
          FileOf(GpuStages()),
          FileOf(FrameTimeline()),
          FileOf({Deflated(Samples()), SynchronizationMarker(), ZstdCompressed(CompactScheduling())}),
          ExportOf(FileOf(ChromeSequence())),
          ExportOf(game.scenario.Write(System::kWindows))};
}

}  // namespace stallscope::fuzz
