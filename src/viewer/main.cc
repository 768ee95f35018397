// stallscope-viewer. `stallscope view` and `stallscope render` check their arguments and start it.
#include <fmt/core.h>

#include <QApplication>
#include <QBuffer>
#include <QCommandLineParser>
#include <QIcon>
#include <QImageWriter>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLoggingCategory>

#include "base/process.h"
#include "base/system.h"
#include "base/text.h"
#include "import/load.h"
#include "viewer/widgets/appearance.h"
#include "viewer/window/main_window.h"

namespace stallscope::viewer {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

int Fail(const std::string& message, int status = kFailed) {
  fmt::print(stderr, "stallscope: {}\n", Printable(message));
  return status;
}

// File names need not be UTF-8, so Qt parses each byte as one Latin-1 character.
std::string BytesOf(const QString& argument) { return argument.toLatin1().toStdString(); }

timeline::ViewRequest RequestOf(const QCommandLineParser& parser) {
  return {ParseDuration(BytesOf(parser.value("from"))),
          ParseDuration(BytesOf(parser.value("to"))),
          parser.isSet("zone") ? std::optional(BytesOf(parser.value("zone"))) : std::nullopt,
          ParseNumber<size_t>(BytesOf(parser.value("nth"))),
          ParseNumber<int>(BytesOf(parser.value("level"))),
          {parser.isSet("frames") ? std::optional(BytesOf(parser.value("frames"))) : std::nullopt,
           ParseDuration(BytesOf(parser.value("budget"))), parser.isSet("requests")},
          ParseNumber<size_t>(BytesOf(parser.value("frame")))};
}

int Render(const QCommandLineParser& parser, const std::vector<std::string>& files) {
  const timeline::ViewRequest request = RequestOf(parser);
  const LoadResult trace = LoadTrace(files, ProgressLine(), {request.from, request.to, true});
  if (!trace) return Fail(trace.error().message);
  for (const Problem& problem : (*trace)->problems.all())
    fmt::print(stderr, "warning: {}\n", Printable(problem.Text()));
  Rasterizer rasterizer;
  const auto picture = timeline::DrawPicture(
      *trace,
      {request, parser.value("width").toInt(), ParseNumber<int>(BytesOf(parser.value("height"))),
       parser.value("theme") == "dark"},
      rasterizer.metrics());
  if (!picture) return Fail(files.front() + ": " + picture.error().message);
  QBuffer png;
  const QImage& image = rasterizer.Paint(*picture, 1);
  QImageWriter writer(&png, "PNG");
  writer.setText("Software", "Stallscope");  // By this a later picture knows that it may replace this one.
  if (!writer.write(image)) return Fail("the picture cannot be encoded");
  const std::string output = BytesOf(parser.value("render"));
  if (const Status written = WriteWholeFile(output, png.data().toStdString(), files); !written)
    return Fail(written.error().message);
  const QJsonObject report{
      {"output", QString::fromStdString(output)}, {"width", image.width()}, {"height", image.height()}};
  if (parser.isSet("json"))
    fmt::print("{}\n", QJsonDocument(report).toJson(QJsonDocument::Compact).toStdString());
  return 0;
}

int Run(int count, char** words) {
  QStringList arguments;
  for (int i = 0; i < count; ++i) arguments.append(QString::fromLatin1(words[i]));
  QCommandLineParser parser;
  for (const char* name :
       {"from", "to", "zone", "nth", "level", "frames", "budget", "frame", "theme", "render", "height"})
    parser.addOption({name, "", "value"});
  parser.addOptions({{"width", "", "value", "1600"},
                     QCommandLineOption("json"),
                     QCommandLineOption("requests"),
                     QCommandLineOption(QStringList{"h", "help"}),
                     QCommandLineOption("version")});
  if (!parser.parse(arguments)) return Fail(BytesOf(parser.errorText()), kWrongUsage);
  if (parser.isSet("version") || parser.isSet("help")) {
    fmt::print("stallscope-viewer {}\n{}", STALLSCOPE_VERSION,
               parser.isSet("help") ? "Usage: stallscope-viewer [OPTIONS] [FILE...]\n\nIts options are those "
                                      "of \"stallscope view --help\".\n\n"
                                      "Example:\n  stallscope-viewer --zone MainLoop game.etl\n"
                                    : "");
    return 0;
  }
  std::vector<std::string> files;
  for (const QString& file : parser.positionalArguments()) files.push_back(BytesOf(file));

  if (parser.isSet("render")) {
    qputenv("QT_QPA_PLATFORM", STALLSCOPE_PLATFORM_TO_RENDER);
    QLoggingCategory::setFilterRules("default.warning=false");  // Qt misses a desktop's folders on a server.
  }
  if (!HasDisplay() && qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
    return Fail(
        "there is no display to open the viewer on; \"stallscope render\" draws the timeline without one");
  }
  int only_the_name = 1;
  const QApplication application(only_the_name, words);
  QApplication::setOrganizationName("stallscope");
  QApplication::setApplicationName("stallscope");
  QApplication::setDesktopFileName("stallscope");  // Wayland takes the icon from there.
  QApplication::setWindowIcon(QIcon(":/stallscope.png"));
  SetUpAppearance();
  if (parser.isSet("render")) return Render(parser, files);
  MainWindow window(parser.isSet("theme") ? std::optional(parser.value("theme") == "dark") : std::nullopt);
  window.ShowAsLeft();
  if (!files.empty()) window.Open(files, RequestOf(parser));
  return QApplication::exec();
}

}  // namespace
}  // namespace stallscope::viewer

int main(int count, char** words) {
  stallscope::SetUpStandardStreams();
  try {
    return stallscope::viewer::Run(count, words);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "stallscope: %s\n", error.what());
    return stallscope::viewer::kFailed;
  }
}
