#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/output_file.h"
#include "cli/report.h"
#include "timeline/picture.h"
#include "timeline/svg.h"

namespace stallscope::cli {

Status RunRender(const Arguments& arguments) {
  const std::filesystem::path extension = std::filesystem::path(arguments.output).extension();
  const OutputKind kind = extension == ".png" || extension == ".PNG" ? OutputKind::kPng : OutputKind::kSvg;
  if (Status free = CheckOutput(arguments.output, kind, arguments); !free) return free;
  if (kind == OutputKind::kPng) {
    std::vector<std::string> options{"--render=" + arguments.output,
                                     fmt::format("--width={}", arguments.width)};
    if (arguments.height) options.push_back(fmt::format("--height={}", *arguments.height));
    if (arguments.json) options.emplace_back("--json");
    return StartViewer(arguments, std::move(options));
  }
  const auto trace = OpenTrace(arguments);
  if (!trace) return trace.error();
  WarnOfProblems(**trace);
  const auto picture =
      timeline::DrawPicture(*trace, {{arguments.from, arguments.to, arguments.zone, arguments.nth,
                                      arguments.level, arguments.frames, arguments.frame},
                                     arguments.width,
                                     arguments.height,
                                     arguments.theme == "dark"});
  if (!picture) return Error{arguments.files.front() + ": " + picture.error().message};
  if (Status written = WriteWholeFile(arguments.output, timeline::ToSvg(*picture), arguments.files); !written)
    return written;
  if (arguments.json)
    fmt::print("{}\n", JsonText({{"output", arguments.output},
                                 {"width", static_cast<int>(picture->width)},
                                 {"height", static_cast<int>(picture->height)}}));
  return Done{};
}

}  // namespace stallscope::cli
