#include "viewer/stacks/symbol_search.h"

#include <QElapsedTimer>
#include <QFile>
#include <QSettings>
#include <algorithm>

namespace stallscope::viewer {
namespace {

constexpr const char* kSetting = "symbols/path";

}  // namespace

SymbolSearch::SymbolSearch(Workspace& workspace) : workspace_(workspace) {
  workspace.Listen(this, Workspace::kTrace, [this](unsigned) { OnTrace(); });
}

QString SymbolSearch::path() { return QSettings().value(kSetting).toString(); }
void SymbolSearch::SetPath(const QString& path) { QSettings().setValue(kSetting, path); }

std::vector<symbols::Place> SymbolSearch::Places() const {
  return symbols::PlacesToSearch(QFile::encodeName(path()).toStdString(),
                                 QFile::encodeName(workspace_.trace_path()).toStdString());
}

void SymbolSearch::OnTrace() {
  const std::shared_ptr<const Trace> trace = workspace_.trace();
  cache_ = trace ? std::make_shared<StackCache>(trace) : nullptr;
  state_ = State::kNotStarted;
  reports_.clear();
  announced_version_ = 0;
  const auto has_id = [](const Image& image) { return image.debug_id != StringId::kEmpty; };
  if (trace && std::ranges::any_of(trace->images, has_id)) return Start(false);
  on_changed();
}

void SymbolSearch::Start(bool may_download) {
  if (!cache_) return;
  const auto work = [=, this, cache = cache_, places = Places()](const BackgroundJob::Handle& job) {
    constexpr int kMillisecondsBetweenNews = 1000;
    const auto progress = [&](double share) { return job.Report(share); };
    const std::shared_ptr<const stacks::StackIndex> index = cache->Indexed(progress);
    if (!index) return;
    QElapsedTimer since_news;
    since_news.start();
    const auto on_names = [&] {
      if (!since_news.hasExpired(kMillisecondsBetweenNews)) return;
      since_news.restart();
      job.Post([this] { workspace_.Announce(Workspace::kSymbols); });
    };
    job.Post([this, reports = symbols::Resolve(*index->trace, index->CodeSites(),
                                               {places, may_download, progress, on_names})] {
      reports_ = reports;
      End(State::kDone);
    });
  };
  workspace_.Run(job_, may_download ? "Downloading symbols" : "Looking for symbols", work, this,
                 [this] { End(State::kCancelled); });
  state_ = State::kSearching;
  on_changed();
}

void SymbolSearch::End(State state) {
  state_ = state;
  on_changed();
  if (!workspace_.trace()) return;
  const uint64_t version = FoundSymbols::Of(*workspace_.trace()).version();
  if (std::exchange(announced_version_, version) != version) workspace_.Announce(Workspace::kSymbols);
}

}  // namespace stallscope::viewer
