#include "viewer/stacks/symbols_dialog.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QVBoxLayout>
#include <algorithm>

#include "base/text.h"
#include "symbols/http.h"
#include "viewer/stacks/stack_pane.h"

namespace stallscope::viewer {

SymbolsDialog::SymbolsDialog(SymbolSearch& search, QWidget* parent) : QDialog(parent), search_(search) {
  setWindowTitle("Symbols");
  setObjectName("symbols");
  path_->setObjectName("symbol_path");
  path_->setPlaceholderText("FOLDER;srv*CACHE*https://msdl.microsoft.com/download/symbols;debuginfod*URL");
  auto* label = new QLabel("Symbol &path");
  label->setBuddy(path_);
  auto* add = new QPushButton("Add &Folder…");
  resolve_->setObjectName("resolve_symbols");
  resolve_->setDefault(true);
  download_->setObjectName("download_symbols");
  servers_->setObjectName("hint");
  servers_->setWordWrap(true);
  status_->setObjectName("status");
  for (QLabel* text : {servers_, status_}) text->setTextFormat(Qt::PlainText);
  modules_->setObjectName("symbol_modules");
  modules_->setHeaderLabels({"Module", "Addresses named", "From", "File, or why there is none"});
  modules_->setRootIsDecorated(false);
  modules_->setUniformRowHeights(true);
  modules_->setTextElideMode(Qt::ElideMiddle);
  modules_->header()->resizeSection(0, 190);
  modules_->header()->resizeSection(1, 140);
  details_->setObjectName("symbol_details");
  details_->setReadOnly(true);
  details_->setPlaceholderText("Choose a module to see where its debug file was looked for.");
  auto* close = new QDialogButtonBox(QDialogButtonBox::Close);

  auto* top = new QHBoxLayout;
  for (QWidget* part : std::initializer_list<QWidget*>{label, path_, add}) top->addWidget(part);
  auto* buttons = new QHBoxLayout;
  buttons->addWidget(resolve_);
  buttons->addWidget(download_);
  buttons->addWidget(servers_, 1);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(top);
  layout->addLayout(buttons);
  layout->addSpacing(6);
  layout->addWidget(status_);
  layout->addWidget(modules_, 3);
  layout->addWidget(details_, 1);
  layout->addWidget(close);
  resize(940, 600);

  connect(path_, &QLineEdit::textChanged, this, [this](const QString& text) {
    SymbolSearch::SetPath(text);
    ShowServers();
  });
  connect(add, &QPushButton::clicked, this, &SymbolsDialog::AddFolder);
  connect(resolve_, &QPushButton::clicked, this, [this] { search_.Start(false); });
  connect(download_, &QPushButton::clicked, this, [this] { search_.Start(true); });
  connect(modules_, &QTreeWidget::currentItemChanged, this, &SymbolsDialog::ShowModule);
  connect(close, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

void SymbolsDialog::AddFolder() {
  const QString folder = QFileDialog::getExistingDirectory(this, "Add a Folder of Debug Files");
  if (folder.isEmpty()) return;
  path_->setText(path_->text().isEmpty() ? folder : folder + ";" + path_->text());
  search_.Start(false);
}

void SymbolsDialog::ShowServers() {
  QStringList servers;
  for (const symbols::Place& place : search_.Places()) {
    if (place.kind != symbols::Place::Kind::kFolder)
      servers.append(PlainText(symbols::WithoutCredentials(place.location)));
  }
  download_->setEnabled(search_.cache() != nullptr && !servers.empty());
  servers_->setText(servers.empty()
                        ? "No server is named here, in _NT_SYMBOL_PATH or in DEBUGINFOD_URLS."
                        : "Downloading sends the modules' names and ids to " + servers.join(", "));
}

void SymbolsDialog::Refresh() {
  using State = SymbolSearch::State;
  constexpr const char* kSources[] = {"", "Recording", "ELF", "DWARF", "PDB"};
  const std::vector<symbols::ModuleReport>& reports = search_.reports();
  resolve_->setEnabled(search_.cache() != nullptr);
  ShowServers();
  const auto named = std::ranges::count_if(reports, [](const auto& report) { return report.named > 0; });
  status_->setText(!search_.cache()                       ? "No trace is open."
                   : search_.state() == State::kSearching ? "Searching…"
                   : search_.state() != State::kDone      ? "The search was not finished."
                   : reports.empty() ? "No address in this trace lies in a module that it describes."
                                     : QString("%1 of %2 modules have names").arg(named).arg(reports.size()));
  const int current = modules_->currentIndex().row();
  modules_->clear();
  for (const symbols::ModuleReport& report : reports) {
    modules_->addTopLevelItem(
        new QTreeWidgetItem({PlainText(report.module),
                             PlainText(FormatCount(report.named) + " of " + FormatCount(report.addresses)),
                             kSources[static_cast<size_t>(report.source)], PlainText(report.status)}));
  }
  modules_->setCurrentItem(modules_->topLevelItem(std::max(current, 0)));
}

void SymbolsDialog::ShowModule() {
  const auto row = static_cast<size_t>(modules_->indexOfTopLevelItem(modules_->currentItem()));
  if (row >= search_.reports().size()) return details_->clear();
  const symbols::ModuleReport& report = search_.reports()[row];
  QStringList lines{PlainText(report.path)};
  if (!report.debug_id.empty())
    lines.append(PlainText(report.debug_file.empty()
                               ? "Build id " + report.debug_id
                               : report.debug_file + ", GUID and age " + report.debug_id));
  for (const symbols::Attempt& attempt : report.attempts)
    lines.append("    " + PlainText(attempt.where + ": " + attempt.outcome));
  details_->setPlainText(lines.join('\n'));
}

}  // namespace stallscope::viewer
