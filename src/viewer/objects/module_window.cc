// Module Info: the kernel's modules in alphabetical order, or every process's too.
#include <fmt/core.h>

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>

#include "analysis/objects/modules.h"
#include "base/text.h"
#include "viewer/objects/table_widgets.h"
#include "viewer/objects/windows.h"

namespace stallscope::viewer {
namespace {

constexpr std::pair<const char*, int> kModuleColumns[] = {
    {"Module", 150}, {"Version", 150}, {"Description", 220}, {"Company", 160}, {"Process", 130},
    {"Base", 150},   {"Size", 80},     {"Build id", 120},    {"Path", 360}};

class ModuleModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void Set(std::shared_ptr<const Trace> trace, std::vector<Module> modules) {
    beginResetModel();
    trace_ = std::move(trace);
    modules_ = std::move(modules);
    endResetModel();
  }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(modules_.size());
  }
  int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(std::size(kModuleColumns));
  }
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? kModuleColumns[section].first
                                                                    : QVariant();
  }
  QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid() || role != Qt::DisplayRole) return {};
    const Module& module = modules_[index.row()];
    const Image& image = *module.image;
    const std::string process =
        image.process == ProcessId::kIdle ? "kernel" : NameOf(*trace_, RefOf(image.process));
    const std::string base = fmt::format("{:#x}", image.base);
    const std::string size = FormatBytes(image.size);
    const std::string_view cells[] = {module.name,
                                      module.version,
                                      module.description,
                                      module.company,
                                      process,
                                      base,
                                      size,
                                      trace_->strings[image.debug_id],
                                      trace_->strings[image.path]};
    return CellText(cells[index.column()]);
  }

 private:
  std::shared_ptr<const Trace> trace_;
  std::vector<Module> modules_;
};

class ModuleWindow : public QWidget {
 public:
  explicit ModuleWindow(Workspace& workspace) : workspace_(workspace) {
    filter_->setObjectName("modules: filter");
    filter_->setPlaceholderText("Filter by path, description or company");
    filter_->setClearButtonEnabled(true);
    all_->setObjectName("modules: all");
    table_->setModel(model_);
    for (int column = 0; const auto& [title, width] : kModuleColumns) table_->setColumnWidth(column++, width);
    auto* top = new QHBoxLayout;
    filter_->setMaximumWidth(420);
    top->addWidget(filter_, 1);
    top->addWidget(all_);
    top->addStretch(1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 8, 4);
    layout->setSpacing(4);
    layout->addLayout(top);
    layout->addWidget(table_);
    setFocusProxy(table_);
    connect(filter_, &QLineEdit::textChanged, this, [this] { Fill(); });
    connect(all_, &QCheckBox::toggled, this, [this] { Fill(); });
    workspace.Listen(this, Workspace::kTrace, [this](unsigned) {
      model_->Set(nullptr, {});
      table_->SetHint("No trace is open.");
      Fill();
    });
  }

 protected:
  void showEvent(QShowEvent* /*event*/) override { Fill(); }

 private:
  void Fill() {
    if (!isVisible() || workspace_.view() == nullptr) return;
    const auto work = [this, trace = workspace_.trace(), kernel_only = !all_->isChecked(),
                       text = filter_->text()](const BackgroundJob::Handle& job) {
      std::vector<Module> modules = ListModules(*trace, kernel_only);
      const char* hint = modules.empty() ? WhyNoModules(*trace) : "No module matches the filter.";
      const auto holds = [&](std::string_view cell) {
        return CellText(cell).contains(text, Qt::CaseInsensitive);
      };
      std::erase_if(modules, [&](const Module& module) {
        return !holds(trace->strings[module.image->path]) && !holds(module.description) &&
               !holds(module.company);
      });
      job.Post([=, this] {
        model_->Set(trace, modules);
        table_->SetHint(hint);
      });
    };
    workspace_.Run(job_, "Listing the modules", work, this, [this] { table_->SetHint("Cancelled."); });
  }

  Workspace& workspace_;
  ModuleModel* model_ = new ModuleModel(this);
  QLineEdit* filter_ = new QLineEdit;
  QCheckBox* all_ = new QCheckBox("Modules of processes too");
  FlatTable* table_ = new FlatTable("modules");
  BackgroundJob job_;
};

}  // namespace

void AddModuleInfo(Workspace& workspace) {
  auto* modules = new ModuleWindow(workspace);
  workspace.AddPane("Module Info", modules, PaneSize::kWide);
  workspace.AddCommand("Tools", "&Module Info", {{"Ctrl+M"}},
                       [=, &workspace] { workspace.FocusPane(*modules); });
}

}  // namespace stallscope::viewer
